"""Inference of each row's year, from a column or from the name of its file or sheet."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa

from ...arrays import BoolArray, FloatArray, IntArray
from ...dataset import vocabulary
from ...dataset.table import SOURCE_YEAR_COLUMN
from ...dataset.years import find_year_in_name, parse_year, parse_years
from ...errors import InvalidInputError
from ...i18n import Message, message
from ..config import NO_COLUMN, ImportConfig
from ..parsing.encoded_column import sample_cells
from ..readers.sheet import Sheet
from ..report_builder import ImportReportBuilder, get_source_index
from ..sheets.rows import RawColumn, RawTable, get_valid_mask

# The whole header must match, since a year of birth or of enrollment looks the same.
_YEAR_HEADER = re.compile(
    r"^(困难|贫困)?(认定|资助|评定|评审|申请|申报|数据|统计|所属|所在|当前)?"
    r"(学年度?|學年度?|学年学期|年度|年份|年)( |$)"
    r"|^((academic|acad|school|aid|award|application|assessment|fiscal|financial|calendar|survey"
    r"|data|decision|grant|funding|reporting|round) ?)?(year|yr)$"
    r"|^year of (application|assessment|award|decision)$"
    r"|^(xn|nd|ay|fy|round|cycle|session|period|wave|(studien|schul)?jahr|année|año|ano|anno)$"
)
_OTHER_YEAR_HEADER = re.compile(
    r"入学|入校|毕业|出生|级|届|班|\b(birth|born|entry|enrol|admi|intake|cohort|grad|class|start|since)"
)
_MIN_READABLE_FRACTION = 0.8


def holds_years(name: str, values: pd.Series) -> bool:
    """Whether a column has the header and the values of a year."""
    has_year_header = vocabulary.matches_header(_YEAR_HEADER, name)
    return has_year_header and bool(
        np.isfinite(parse_years(values)).mean() > _MIN_READABLE_FRACTION
    )


def guess_year_column(block: RawTable, config: ImportConfig) -> str | None:
    """Return the column whose header, or whose notation such as 2025-2026, says it is the year."""
    other_uses = (config.identifier, config.label, config.group_column, config.college)
    scores = {}
    for name, cells in block.items():
        if name in other_uses or vocabulary.matches_header(_OTHER_YEAR_HEADER, name):
            continue
        values = sample_cells(cells.text)
        has_year_header = vocabulary.matches_header(_YEAR_HEADER, name)
        # Without such a header, 2011-12 may be a month and 18-19 an age.
        readable = [
            value
            for value in values
            if (has_year_header or re.search(r"\d{4}\D+\d{4}|\d{4}.*[学學]年|\d{4}[-/]\d\d", value))
            and parse_year(value)
        ]
        if len(readable) > _MIN_READABLE_FRACTION * len(values):
            scores[name] = (has_year_header, len({*map(parse_year, readable)}))
    return max(scores, key=scores.__getitem__, default=None)


def describe_year_column(name: str) -> Message:
    if name == SOURCE_YEAR_COLUMN:
        return message("Each student's year is taken from the name of their file or sheet.")
    return message("Column {column} holds the year, which never predicts.", column=name)


def get_source_years(sheets: Sequence[Sheet]) -> FloatArray:
    """Return the year in each sheet's name, or else in its file's name, or NaN."""
    years = [find_year_in_name(sheet.name) or find_year_in_name(sheet.file) for sheet in sheets]
    return np.array(years, dtype=float)


def get_row_years(block: RawTable, config: ImportConfig, source_years: FloatArray) -> FloatArray:
    """Return (n,) years of the rows of `block`, from its year column or else from their sources."""
    name = guess_year_column(block, config) if config.year_column is None else config.year_column
    if name and name in block:
        return parse_years(block[name].text.to_pandas())
    return source_years[get_source_index(_get_row_locations(block, config))]


def resolve_year_column(
    block: RawTable, config: ImportConfig, source_years: FloatArray
) -> tuple[RawTable, str]:
    """Return `block` and the name of its year column, which is `NO_COLUMN` if it has none.

    `SOURCE_YEAR_COLUMN` is added if it is chosen, or if the labeled rows have no year column and
    come from files or sheets of several years.
    """
    name = config.year_column
    if name and name in (config.identifier, config.label, config.group_column):
        raise make_conflicting_roles_error(name)
    if name is None and config.label and config.label in block:
        name = guess_year_column(block, config)
        years = source_years[get_source_index(_get_row_locations(block, config))]
        years = years[get_valid_mask(block[config.label].text)]
        if name is None and not np.isnan(years).any() and len(np.unique(years)) > 1:
            name = SOURCE_YEAR_COLUMN
    if name == SOURCE_YEAR_COLUMN and name not in block:
        years = get_row_years(block, config, source_years)
        text = pa.array(years, from_pandas=True).cast(pa.int64()).cast(pa.string())
        block = block | {name: RawColumn(text, _get_row_locations(block, config))}
    return block, name or NO_COLUMN


def find_invalid_year(values: pd.Series, is_labeled: BoolArray) -> int | None:
    """Return the first row whose year is unreadable, or is blank although the row is labeled."""
    is_invalid = np.isnan(parse_years(values)) & (is_labeled | values.notna().to_numpy())
    return int(is_invalid.argmax()) if is_invalid.any() else None


def make_invalid_year_error(location: Message, values: pd.Series, row: int) -> InvalidInputError:
    if pd.isna(values.iloc[row]):
        text = message(
            "{place} has a tier but no year in {column}. Fill it in, or choose no year column "
            '(on the command line, with --year "").',
            place=location,
            column=values.name,
        )
        return InvalidInputError("blank_year", text)
    text = message(
        "{place}: {column} is {value}, which cannot be read as a year. Write it as 2025, "
        "2025-2026, 2025/26 or 2025学年.",
        place=location,
        column=values.name,
        value=values.iloc[row],
    )
    return InvalidInputError("unreadable_year", text)


def make_conflicting_roles_error(name: str) -> InvalidInputError:
    text = message("Column {column} is given two roles. Choose one.", column=name)
    return InvalidInputError("conflicting_roles", text)


def check_years(
    values: pd.Series, is_labeled: BoolArray, block: RawTable, report: ImportReportBuilder
) -> None:
    """Raise `InvalidInputError` at the row that `find_invalid_year` returns."""
    if (row := find_invalid_year(values, is_labeled)) is not None:
        cells = block[str(values.name)]
        typed_values = cells.text.to_pandas().rename(values.name)
        location = report.describe_location(cells.locations[row])
        raise make_invalid_year_error(location, typed_values, row)


def _get_row_locations(block: RawTable, config: ImportConfig) -> IntArray:
    return (block.get(config.identifier or "") or next(iter(block.values()))).locations
