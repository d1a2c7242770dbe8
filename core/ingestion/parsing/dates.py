"""Parsing of dates in their usual formats, as days since 1970."""

import re
import unicodedata
from dataclasses import replace
from datetime import datetime

import numpy as np
import pyarrow as pa

from ...arrays import FloatArray
from ...dataset import vocabulary
from ..column_format import ColumnFormat
from ..report import ChangeType
from .encoded_column import EncodedColumn, ParsedColumn

_MONTHS = "january february march april may june july august september october november december"
_MONTH_NUMBERS = {
    name[:length]: str(number)
    for number, name in enumerate(_MONTHS.split(), start=1)
    for length in (3, 4, 9)
}
_TIME = re.compile(
    r"(?:t| +|(?<=日))(\d{1,2})[:时](\d\d)(?:[:分](\d\d)(?:\.\d+)?秒?|分)?"
    r" ?(am|pm)?(?:z|[+-]\d\d:?\d\d)?$"
)
_YEAR_FIRST = re.compile(r"(\d{4}) ?[-/.年] ?(\d\d?) ?[-/.月] ?(\d\d?) ?[日号]?")
_MONTH_ONLY = re.compile(r"((?:19|20)\d\d)[-/年](\d\d?)月?()")
_COMPACT = re.compile(r"((?:19|20)\d\d)(\d\d)(\d\d)")
_YEAR_LAST = re.compile(r"(\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d)")
_WITH_MONTH_NAME = (
    re.compile(r"(?P<day>\d\d?)(?:st|nd|rd|th)?[- ](?P<month>[a-z]+)[-., ]+(?P<year>\d{4}|\d\d)"),
    re.compile(r"(?P<month>[a-z]+)\.? (?P<day>\d\d?)(?:st|nd|rd|th)?,? (?P<year>\d{4})"),
)
_ISO_FORMAT = r"^\d{4}-\d\d-\d\d( \d\d:\d\d:\d\d)?$"
_MAX_LENGTH = 60  # which also bounds the patterns' backtracking
_EPOCH = datetime(1970, 1, 1)
_SPREADSHEET_EPOCH = -25_569


def parse_dates(column: EncodedColumn, known_format: ColumnFormat | None) -> ParsedColumn:
    """Parse a column in the order of day and month under which more of its cells are dates."""
    changes: dict[int, ChangeType] = {}
    candidates: FloatArray = np.full((len(column.texts), 2), np.nan)
    for index, text in enumerate(column.texts.to_pylist()):
        if vocabulary.normalize_text(text) in vocabulary.UNKNOWN_NUMBER:
            changes[index] = ChangeType.UNKNOWN
        else:
            candidates[index] = parse_date(text, allow_bare_digits=True)
    column_format = known_format or ColumnFormat()
    day_first_count, month_first_count = column.counts @ ~np.isnan(candidates)
    if day_first_count != month_first_count:
        column_format = replace(column_format, day_first=bool(day_first_count > month_first_count))
    values = candidates[:, 0 if column_format.day_first else 1]
    for index in np.flatnonzero(~column.match_pattern(_ISO_FORMAT)).tolist():
        changes.setdefault(index, ChangeType.REWRITTEN)
    for index in np.flatnonzero(np.isnan(values)).tolist():
        if changes.get(index) is not ChangeType.UNKNOWN:
            changes[index] = ChangeType.UNREADABLE
    is_ambiguous = (np.abs(candidates[:, 0] - candidates[:, 1]) > 0) & (
        column_format.day_first is None
    )
    ambiguous_index = int(is_ambiguous.argmax()) if is_ambiguous.any() else None
    return ParsedColumn(pa.array(values, from_pandas=True), changes, column_format, ambiguous_index)


def parse_date(text: str, *, allow_bare_digits: bool = False) -> tuple[float | None, float | None]:
    """Return the days since 1970 if the day comes first, and if the month does; None if invalid.

    With `allow_bare_digits`, 20240102 and a spreadsheet's serial number 45293 are dates too.
    """
    text = unicodedata.normalize("NFKC", text[:_MAX_LENGTH]).casefold().lstrip("'")
    seconds = 0
    if time := _TIME.search(text):
        hour = int(time[1]) % 12 + 12 * (time[4] == "pm") if time[4] else int(time[1])
        seconds = 3600 * hour + 60 * int(time[2]) + int(time[3] or 0)
        text = text[: time.start()]
    if match := _YEAR_LAST.fullmatch(text):
        first, separator, second, year = match.groups()
        day_first = _count_days(year, second, first, seconds)
        # With points, the day always comes first.
        return day_first, (
            day_first if separator == "." else _count_days(year, first, second, seconds)
        )
    days = None
    if match := _YEAR_FIRST.fullmatch(text) or _MONTH_ONLY.fullmatch(text):
        days = _count_days(match[1], match[2], match[3] or "1", seconds)
    elif match := _WITH_MONTH_NAME[0].fullmatch(text) or _WITH_MONTH_NAME[1].fullmatch(text):
        month = _MONTH_NUMBERS.get(match["month"], "0")
        days = _count_days(match["year"], month, match["day"], seconds)
    elif allow_bare_digits and (match := _COMPACT.fullmatch(text)):
        days = _count_days(match[1], match[2], match[3], seconds)
    elif allow_bare_digits and re.fullmatch(r"[1-5]\d{4}(\.\d+)?", text):
        days = float(text) + _SPREADSHEET_EPOCH
    return days, days


def _count_days(year: str, month: str, day: str, seconds: int) -> float | None:
    # As in a spreadsheet, two digits mean 1930 to 2029.
    full_year = int(year) if len(year) == 4 else 1930 + (int(year) - 30) % 100
    try:
        date = datetime(full_year, int(month), int(day))
    except ValueError:
        return None
    return (date - _EPOCH).days + seconds / 86_400 if 1800 < full_year < 2200 else None
