"""CSV, TSV and other separated text."""

import csv
import io
import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from ...errors import InvalidInputError
from ...i18n import message
from .sheet import Sheet, check_shape, trim_cells

_SEPARATORS = "\t;,|"
_SAMPLE_BYTES = 130_000  # under the csv module's limit for one cell
_SAMPLE_ROWS = 200


def read_delimited(file: str, text: bytes) -> Sheet:
    sample = text[:_SAMPLE_BYTES].decode(errors="ignore")
    try:
        separator = _detect_separator(sample)
        rows = _parse_rows(sample, separator, _SAMPLE_ROWS)
        if not any(rows):
            return Sheet(file, "", ())
        width = Counter(len(row) for row in rows if row).most_common(1)[0][0]
        check_shape(file, text.count(b"\n"), width)
        # Arrow takes a quote after a space as part of the value.
        has_padded_quote = re.search(f'[^"]{re.escape(separator)} +"[^"{separator}\r\n]', sample)
        if has_padded_quote or separator not in _SEPARATORS:
            columns, cell_counts = _transpose_rows(file, _parse_rows(text.decode(), separator))
        else:
            columns, cell_counts = _parse_with_arrow(file, text, separator, width)
    except (csv.Error, pa.ArrowInvalid, UnicodeError) as error:
        raise InvalidInputError(
            "unparsable_text",
            message(
                "{file} cannot be split into rows and columns; a quotation mark may be left open. "
                "Open it in a spreadsheet and save it as xlsx or CSV.",
                file=file,
            ),
        ) from error
    if b'"' in text:
        _check_quotes(file, columns, separator, width)
    return Sheet(file, "", tuple(columns), separator=separator, cell_counts=cell_counts)


def _parse_rows(text: str, separator: str, max_rows: int | None = None) -> list[list[str]]:
    lines = io.StringIO(text, newline="")
    return list(islice(csv.reader(lines, delimiter=separator, skipinitialspace=True), max_rows))


def _detect_separator(sample: str) -> str:
    best = max(
        _SEPARATORS,
        key=lambda candidate: _count_uniform_rows(_parse_rows(sample, candidate, _SAMPLE_ROWS)),
    )
    rows = [row for row in _parse_rows(sample, best, _SAMPLE_ROWS) if row]
    if _count_uniform_rows(rows) == len(rows):
        return best
    # These also occur within text, so every row must match. The last may be truncated.
    for candidate in "， ":
        candidate_rows = [row for row in _parse_rows(sample, candidate, _SAMPLE_ROWS) if row]
        widths = [len(row) for row in candidate_rows[: -1 if len(candidate_rows) > 10 else None]]
        if sample.startswith('"') and widths[1:2] == [widths[0] + 1]:
            widths[0] += 1  # R writes no header above its row names
        if len(widths) > 1 and min(widths) == max(widths) > np.median(list(map(len, rows))):
            return candidate
    return best


def _count_uniform_rows(rows: list[list[str]]) -> int:
    """The number of rows of the modal width. The header breaks ties with decimal commas."""
    return max(Counter(len(row) for row in rows if len(row) > 1).values(), default=0)


def _transpose_rows(file: str, rows: Sequence[list[str]]) -> tuple[list[pa.Array], np.ndarray]:
    cell_counts = np.array([len(row) for row in rows], dtype=np.int64)
    width = int(cell_counts.max(initial=0))
    check_shape(file, len(rows), width)
    return [
        trim_cells(
            pa.array([row[index] if index < len(row) else None for row in rows], pa.string())
        )
        for index in range(width)
    ], cell_counts


def _parse_with_arrow(
    file: str, text: bytes, separator: str, width: int
) -> tuple[list[pa.Array], np.ndarray]:
    """Arrow parses the rows of `width` cells. Other rows are parsed separately and reinserted."""
    irregular_rows: dict[int, str] = {}

    def collect_irregular_row(row: arrow_csv.InvalidRow) -> str:
        irregular_rows[row.number - 1] = row.text
        return "skip"

    names = [str(index) for index in range(width)]
    columns = arrow_csv.read_csv(
        pa.BufferReader(text),
        arrow_csv.ReadOptions(column_names=names, use_threads=False, block_size=1 << 22),
        arrow_csv.ParseOptions(
            delimiter=separator,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=collect_irregular_row,
        ),
        arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
    ).columns
    for index in range(width):
        columns[index] = trim_cells(columns[index])
    regular_row_count = len(columns[0])
    cell_counts = np.full(regular_row_count + len(irregular_rows), width)
    if not irregular_rows:
        return columns, cell_counts
    row_indices = np.fromiter(irregular_rows, dtype=np.int64)
    irregular_columns, cell_counts[row_indices] = _transpose_rows(
        file, [_parse_rows(line, separator)[0] for line in irregular_rows.values()]
    )
    check_shape(file, len(cell_counts), len(irregular_columns))
    order = np.argsort(
        np.concatenate([np.delete(np.arange(len(cell_counts)), row_indices), row_indices])
    )
    columns += [pa.nulls(regular_row_count, pa.string())] * (len(irregular_columns) - width)
    irregular_columns += [pa.nulls(len(irregular_rows), pa.string())] * (
        width - len(irregular_columns)
    )
    for index, cells in enumerate(irregular_columns):
        columns[index] = pa.concat_arrays([columns[index], cells]).take(order)
    return columns, cell_counts


def _check_quotes(file: str, columns: list[pa.Array], separator: str, width: int) -> None:
    """Raise InvalidInputError if an unclosed quote has joined several rows into one cell."""
    if width < 3:
        pattern = f"([\r\n][^\r\n]*{re.escape(separator)}[^\r\n]*){{2}}"
    else:
        pattern = f"[\r\n]([^\r\n{separator}]*{re.escape(separator)}){{{width - 1}}}"
    for cells in columns:
        row = pc.index(pc.match_substring_regex(cells, pattern), True).as_py()
        if row >= 0:
            raise InvalidInputError(
                "unclosed_quote",
                message(
                    "{file}, row {row}: a quotation mark is opened and not closed, so the rows "
                    "below it run together. Close or delete it.",
                    file=file,
                    row=row + 1,
                ),
            )
