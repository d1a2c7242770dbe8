"""Sentences about the applicants' shifts, with amounts as typed."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..dataset.cells import CellValue, format_value
from ..dataset.table import Column, ColumnKind, ColumnRole
from ..evaluation.drift import ColumnShift, ShiftType
from ..i18n import Message, message, plural_message


@dataclass(frozen=True, eq=False)
class Comparison:
    """One column's values among past students and among applicants."""

    column: Column
    past_values: pd.Series
    values: pd.Series
    year: int | None  # of `past_values`; None in a study with no year
    price_ratio: float | None  # the applicants' level over that year's, if the column is adjusted


def describe_shift(shift: ColumnShift, comparison: Comparison) -> Message:
    column, year = comparison.column, comparison.year
    period = message("in {year}", year=year) if year else message("among past students")
    if shift.shift_type is ShiftType.MISSING:
        fractions = comparison.values.isna().mean(), comparison.past_values.isna().mean()
        change = _describe_fractions(column, np.nan, *fractions, period)
    elif column.role is ColumnRole.CATEGORY or column.kind is ColumnKind.YES_NO:
        now, before = comparison.values.value_counts(normalize=True).align(
            comparison.past_values.value_counts(normalize=True), fill_value=0
        )
        value = (
            1.0
            if column.kind is ColumnKind.YES_NO
            else now.index[int((now - before).abs().argmax())]
        )
        change = _describe_fractions(column, value, now.get(value, 0), before.get(value, 0), period)
    else:
        change = _describe_typical_values(comparison, period)
    if not shift.moved_count:
        return message("{change} That moves no suggestion.", change=change)
    return plural_message(
        "{change} That moves about {count:,} suggestion: {raised:,} up and {lowered:,} down.",
        "{change} That moves about {count:,} suggestions: {raised:,} up and {lowered:,} down.",
        shift.moved_count,
        change=change,
        raised=shift.raised_count,
        lowered=shift.lowered_count,
    )


def _describe_fractions(
    column: Column, value: CellValue, now: float, before: float, period: Message
) -> Message:
    return message(
        "{column} is “{value}” for {now:.0%} of these students, against {before:.0%} {period}.",
        column=column.display_name,
        value=format_value(column, value),
        now=now,
        before=before,
        period=period,
    )


def _describe_typical_values(comparison: Comparison, period: Message) -> Message:
    column, sides = comparison.column, (comparison.values, comparison.past_values)
    now, before = (float(values.median()) for values in sides)
    if now == before:  # as for a count, or an amount that is mostly zero
        now, before = (float(values.mean()) for values in sides)
    change = message(
        "{column} is typically {now}, against {before} {period}.",
        column=column.display_name,
        now=format_value(column, now),
        before=format_value(column, before),
        period=period,
    )
    if comparison.price_ratio is None:
        return change
    return message(
        "{change} At the stored price level, {expected} was expected.",
        change=change,
        expected=format_value(column, float(f"{before * comparison.price_ratio:.3g}")),
    )
