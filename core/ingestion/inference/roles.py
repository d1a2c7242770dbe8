"""Inferring each column's role, and the college and class columns."""

import re
from collections.abc import Collection

import numpy as np
import pandas as pd

from ...dataset import vocabulary
from ...dataset.name_columns import holds_names, is_name_part
from ...dataset.table import ColumnKind, ColumnRole, format_category
from ...i18n import Message, message
from ..parsing.columns import is_identifier_header
from .protected_attributes import is_protected
from .year_column import describe_year_column, holds_years

_CLASS_NAME = re.compile(r"[A-Za-z]{1,5}[- ]?\d+(-\d+)?|\d+[A-Za-z]|(19|20)\d\d-\d+")
_MAX_SOCIAL_CLASSES = 9
_SAMPLE_SIZE = 300


def guess_role(name: str, kind: ColumnKind, values: pd.Series) -> tuple[ColumnRole, Message | None]:
    """The role, and the reason if the column will not predict.

    Several columns may get `ColumnRole.NAME`; `Table.name_parts` selects among them.
    """
    known = values.dropna()
    distinct_count = known.nunique()
    sample = (
        known.iloc[:: max(1, len(known) // _SAMPLE_SIZE)].tolist()
        if kind is ColumnKind.TEXT
        else []
    )
    if vocabulary.matches_header(vocabulary.STUDENT_NAME, name) or (sample and is_name_part(name)):
        return ColumnRole.NAME, None
    # These may be a parent's, which must not appear as the student's on a public notice.
    if holds_names(name, sample, distinct_count):
        return ColumnRole.IGNORED, describe_name_column(name)
    if is_protected(name, sample):
        return ColumnRole.GROUP, describe_group_column(name)
    if _is_class(name, known):
        return ColumnRole.IGNORED, message(
            "Column {column} names the student's class, which is shown on the public notice and "
            "does not predict.",
            column=name,
        )
    if not distinct_count:
        return ColumnRole.IGNORED, message(
            "Column {column} is empty, so it is not used.", column=name
        )
    if holds_years(name, known):
        return ColumnRole.IGNORED, describe_year_column(name)
    if distinct_count == 1 and len(known) == len(values):
        return ColumnRole.IGNORED, message(
            "Column {column} is the same for every student, so it is not used.", column=name
        )
    if kind is ColumnKind.DATE:
        return ColumnRole.IGNORED, message(
            "Column {column} holds dates, which will all differ next year, so it is not used. "
            "If it should predict, replace it with an age or a duration.",
            column=name,
        )
    if is_identifier_header(name) or _is_row_counter(name, kind, known, distinct_count):
        return ColumnRole.IGNORED, message(
            "Column {column} only numbers or identifies the rows, so it does not predict.",
            column=name,
        )
    if (
        kind is ColumnKind.TEXT
        and distinct_count > 2
        and (distinct_count == len(known) or distinct_count > max(10, len(known) / 3))
    ):
        return ColumnRole.IGNORED, message(
            "Column {column} is different for most students, so it does not predict.", column=name
        )
    has_code_header = vocabulary.matches_header(vocabulary.CODE, name) or vocabulary.matches_header(
        vocabulary.COLLEGE, name
    )
    if kind is ColumnKind.TEXT or (
        has_code_header and kind is ColumnKind.NUMBER and (known % 1 == 0).all()
    ):
        return ColumnRole.CATEGORY, None
    return ColumnRole.NUMBER, None


def describe_name_column(name: str) -> Message:
    return message("Column {column} holds names, which never predict.", column=name)


def describe_group_column(name: str) -> Message:
    return message(
        "Column {column} is used only to check fairness, and does not predict.", column=name
    )


def is_college_column(name: str, role: ColumnRole) -> bool:
    return role is ColumnRole.CATEGORY and _has_college_header(name)


def _has_college_header(name: str) -> bool:
    """Whether a header names or codes the college, as opposed to its verdict or its points."""
    return vocabulary.matches_header(vocabulary.COLLEGE, name) and not any(
        vocabulary.matches_header(pattern, name)
        for pattern in (vocabulary.VERDICT, vocabulary.POINTS)
    )


def guess_class_column(frame: pd.DataFrame, tiers: Collection[str]) -> str | None:
    """The first column of classes. One that holds only `tiers` is a class panel's proposal."""
    for name in frame.columns:
        values = frame[name]
        if _is_class(name, values) and not {*map(format_category, values.dropna().unique())} <= {
            *tiers
        }:
            return name
    return None


def _is_class(name: str, values: pd.Series) -> bool:
    """Whether a column is the class that a student sits in.

    "Class" alone may be the family's social class, which must not be published. So it needs
    many names such as CS-2 or 3B.
    """
    if vocabulary.normalize_text(name) != "class":
        return vocabulary.matches_header(vocabulary.CLASS, name)
    names = values.dropna().unique()
    match_count = sum(bool(_CLASS_NAME.fullmatch(str(value))) for value in names)
    return match_count > max(_MAX_SOCIAL_CLASSES, 0.8 * len(names))


def guess_college(frame: pd.DataFrame) -> str | None:
    """Return a column with a college header and few values, unlike "rank in college"."""
    return next(
        (
            name
            for name in frame.columns
            if _has_college_header(name) and 0 < frame[name].nunique() <= 200
        ),
        None,
    )


def _is_row_counter(name: str, kind: ColumnKind, known: pd.Series, distinct_count: int) -> bool:
    if kind is not ColumnKind.NUMBER:
        return False
    numbers = known.to_numpy()
    if (numbers % 1 != 0).any():
        return False
    if vocabulary.matches_header(vocabulary.COUNTER, name):
        return True
    if len(numbers) < 8:
        return False
    steps = np.diff(numbers)
    unique = distinct_count == len(numbers)
    if unique and name == "column_1":  # a data frame's index is written with no header
        return True
    # A counter may restart on each sheet, skip deleted rows, or be a long serial number.
    return bool(
        np.mean(steps == 1) > 0.9
        or (unique and (steps > 0).all() and np.median(steps) <= 5)
        or (unique and numbers.min() >= 1e6 and numbers.max() < 1.5 * numbers.min())
    )
