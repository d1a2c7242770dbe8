"""CSV in which a spreadsheet finds no formula, and which reads back equal."""

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from .table import ROW_NUMBER_COLUMN, ColumnKind, Table

_FORMULA = r"^\s*[=+\-@＝＋－＠]"
_EMBEDDED_FORMULA = r'([;\t\r\n])([ "]*[=+\-@＝＋－＠])'
_SIGNED_NUMBER = r"^[+-](\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"
_AMBIGUOUS_DECIMAL = r"^(-?[1-9]\d{0,2}\.\d{3})$"
_BATCH_ROW_COUNT = 50_000


def encode_csv(frame: pd.DataFrame) -> bytes:
    """UTF-8 CSV with an apostrophe before any text that a spreadsheet would run.

    A download should start with `codecs.BOM_UTF8`, without which Excel misreads Chinese.
    """
    lines = [_join_lines([_escape_text(pa.array([str(name)])) for name in frame.columns])]
    for start in range(0, len(frame), _BATCH_ROW_COUNT):
        batch = frame.iloc[start : start + _BATCH_ROW_COUNT]
        lines.append(_join_lines([_format_column(column) for _, column in batch.items()]))
    return b"".join(lines)


def build_export_frame(table: Table) -> pd.DataFrame:
    """The parsed table: plain numbers, yes and no as 1 and 0, unknown as empty."""
    dates = {
        column.name: format_dates(table.frame[column.name])
        for column in table.columns
        if column.kind is ColumnKind.DATE
    }
    # Generated row numbers are not a column of the source file.
    frame = table.frame.drop(
        columns=[ROW_NUMBER_COLUMN] if table.identifier == ROW_NUMBER_COLUMN else []
    )
    for name, text in dates.items():
        frame[name] = text
    return frame


def format_dates(days: pd.Series[float]) -> pd.Series[str]:
    timestamps = pd.to_datetime((days * 86_400).round(), unit="s")
    return timestamps.dt.strftime("%Y-%m-%d %H:%M:%S").str.removesuffix(" 00:00:00")


def format_numbers(numbers: pa.Array) -> pa.Array:
    """The shortest exact text, except that 1.234 is 1.2340, which cannot be parsed as 1234."""
    is_integer = pc.and_(pc.equal(pc.floor(numbers), numbers), pc.less(pc.abs(numbers), 1e15))
    text = pc.if_else(is_integer, numbers, None).cast(pa.int64()).cast(pa.string())
    if text.null_count == numbers.null_count:
        return text
    fractions = pc.if_else(is_integer, None, numbers).cast(pa.string())
    return pc.coalesce(text, pc.replace_substring_regex(fractions, _AMBIGUOUS_DECIMAL, r"\10"))


def _format_column(column: pd.Series) -> pa.Array:
    if pd.api.types.is_float_dtype(column):
        return format_numbers(pa.array(column.to_numpy(float), from_pandas=True))
    return _escape_text(pa.chunked_array(pa.array(column.astype("str"))).combine_chunks())


def _escape_text(cells: pa.Array) -> pa.Array:
    cells = cells.cast(pa.string())
    is_formula = pc.and_not(
        pc.match_substring_regex(cells, _FORMULA), pc.match_substring_regex(cells, _SIGNED_NUMBER)
    )
    cells = pc.if_else(is_formula, pc.binary_join_element_wise("'", cells, ""), cells)
    # Where the list separator is a semicolon or tab, a quote after a comma does not open a field,
    # so each such character or line break inside a cell can start a formula.
    cells = pc.replace_substring_regex(cells, _EMBEDDED_FORMULA, r"\1'\2")
    needs_quotes = pc.match_substring_regex(cells, r'[",;\t\r\n]')
    quoted = pc.binary_join_element_wise('"', pc.replace_substring(cells, '"', '""'), '"', "")
    return pc.if_else(needs_quotes, quoted, cells)


def _join_lines(columns: list[pa.Array]) -> bytes:
    lines = pc.binary_join_element_wise(*columns, ",", null_handling="replace")
    return ("\n".join(lines.to_pylist()) + "\n").encode()
