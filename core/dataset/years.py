"""Parsing of academic years. A year is identified by the calendar year in which it starts."""

import re
import unicodedata

import numpy as np
import pandas as pd

from ..arrays import FloatArray

_YEAR = r"(?:19[5-9]\d|20\d\d)"
_SEPARATOR = r"(?:[-/_–—~至到]|to)"
_CELL = re.compile(
    rf"(?:ay|fy|sy)?(?P<start>{_YEAR}|\d\d(?={_SEPARATOR}))(?:\.0+)?年?"
    rf"(?:{_SEPARATOR}+(?P<end>{_YEAR}|\d\d)(?:-[123])?)?"
    r"(?:学年|學年|年)?度?(?:第?[一二12上下春秋]季?(?:学期|學期))?"
)
_NAME = re.compile(rf"(?<!\d){_YEAR}(?:{_SEPARATOR}\d+)*(?!\d)")
_ENROLLMENT = re.compile(r"\d\s*[级級届屆]|入学|入學|毕业|class.?of|cohort|intake|entry")


def parse_year(value: object) -> int | None:
    """Return 2025 for 2025, 2025-2026, 2025/26 or 2025学年, and None for anything but a year."""
    match = _CELL.fullmatch("".join(unicodedata.normalize("NFKC", str(value)).casefold().split()))
    if match is None:
        return None
    start = int(match["start"])
    if match["end"] and (start + 1 - int(match["end"])) % 10 ** len(match["end"]):
        return None
    return start if start >= 100 else 2000 + start


def parse_years(values: pd.Series) -> FloatArray:
    """Return (n,) years, with NaN for a blank or unreadable value."""
    codes, distinct_values = pd.factorize(values)
    return np.array([*map(parse_year, distinct_values), None], dtype=float)[codes]


def find_year_in_name(name: str) -> int | None:
    """Return the one year in a file or sheet name. A date or a year of enrollment is not one."""
    name = unicodedata.normalize("NFKC", name).casefold()
    if _ENROLLMENT.search(name):
        return None
    years = {*map(parse_year, _NAME.findall(name))}
    return years.pop() if len(years) == 1 else None


def format_year_range(first_year: int, last_year: int) -> str:
    """Return 2023–24 for the two years 2023 and 2024."""
    if first_year == last_year:
        return str(first_year)
    is_same_century = first_year // 100 == last_year // 100
    return f"{first_year}–{str(last_year)[2:] if is_same_century else last_year}"
