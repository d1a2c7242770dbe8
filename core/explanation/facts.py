"""A student's values in words, each beside those of past students."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from ..arrays import FloatArray
from ..dataset.cells import CellValue, format_value
from ..dataset.table import Column, ColumnKind, ColumnRole
from ..i18n import Message, message

_TOLERANCE = 1e-12


@dataclass(frozen=True)
class Fact:
    column: Column
    value: Message
    comparison: Message  # "lower than 94% of past students"
    # The sign that the column's direction gives this value's effect, relative to past students.
    # It is 0 for a value in their middle, and None for a blank or a column with no direction.
    expected_sign: int | None = None

    def allows_effect(self, effect: float) -> bool:
        """Whether stating `effect` beside this fact agrees with the column's direction."""
        return self.expected_sign is None or self.expected_sign * effect > 0

    @property
    def text(self) -> Message:
        return message(
            "{column}: {value}, {standing}",
            column=self.column.display_name,
            value=self.value,
            standing=self.comparison,
        )


@dataclass(frozen=True, eq=False)
class ColumnDistribution:
    """One column's values among past students."""

    column: Column
    cells: pd.Series

    @cached_property
    def counts(self) -> pd.Series[int]:
        """The count of each non-blank value, in ascending order of value."""
        return self.cells.value_counts().sort_index()

    @cached_property
    def is_yes_no(self) -> bool:
        return self.column.kind is ColumnKind.YES_NO

    @property
    def is_ordered(self) -> bool:
        return self.column.role is ColumnRole.NUMBER and not self.is_yes_no

    @cached_property
    def numbers(self) -> FloatArray:
        return self.counts.index.to_numpy(dtype=float)

    @cached_property
    def _cumulative(self) -> FloatArray:
        return np.append(0, self.counts.to_numpy(dtype=float).cumsum() / max(self._known_count, 1))

    def get_percentile_ranks(self, values: FloatArray) -> FloatArray:
        """The share of known values below each, counting half of those equal to it."""
        below = self._cumulative[np.searchsorted(self.numbers, values, "left")]
        at_most = self._cumulative[np.searchsorted(self.numbers, values, "right")]
        return np.asarray((below + at_most) / 2)

    def get_rank(self, value: CellValue) -> float:
        """A number that rises with `value` in a directed column. NaN if it is not in the order."""
        order = self.column.order
        if self.column.role is ColumnRole.CATEGORY and order:
            return order.index(value) if value in order else np.nan
        return np.nan if isinstance(value, str) else value

    @cached_property
    def _ranks(self) -> FloatArray:
        return np.array([self.get_rank(value) for value in self.counts.index], dtype=float)

    def describe_value(self, value: CellValue) -> Fact:
        text = format_value(self.column, value)
        if pd.isna(value):
            blank_count = len(self.cells) - self._known_count
            return Fact(self.column, text, self._describe_frequency(blank_count))
        frequency = self._describe_frequency(self.counts.get(value, 0))
        if not (self.is_ordered or self.column.direction) or np.isnan(self.get_rank(value)):
            return Fact(self.column, text, frequency)
        below, above = self._get_tail_shares(value)
        is_typical = self.is_yes_no or max(below, above) < 1 - below - above
        # "Like 60% of past students" names no side, so only an extreme value then has a sign.
        side = 0 if is_typical and min(below, above) > _TOLERANCE else int(np.sign(below - above))
        return Fact(
            self.column,
            text,
            frequency if is_typical else self._describe_percentile(below, above),
            side * self.column.direction if self.column.direction else None,
        )

    def _get_tail_shares(self, value: CellValue) -> tuple[float, float]:
        """The shares of the known values that are smaller than `value`, and larger."""
        if self.is_ordered:
            return (
                self._cumulative[np.searchsorted(self.numbers, value, "left")],
                1 - self._cumulative[np.searchsorted(self.numbers, value, "right")],
            )
        shares, rank = np.diff(self._cumulative), self.get_rank(value)
        return shares[self._ranks < rank].sum(), shares[self._ranks > rank].sum()

    def _describe_percentile(self, below: float, above: float) -> Message:
        share, is_date = _round_percent(max(below, above)), self.column.kind is ColumnKind.DATE
        if above > below and is_date:
            return message("earlier than {share}% of past students", share=share)
        if above > below:
            return message("lower than {share}% of past students", share=share)
        if is_date:
            return message("later than {share}% of past students", share=share)
        return message("higher than {share}% of past students", share=share)

    @cached_property
    def _known_count(self) -> int:
        return int(self.counts.sum())

    def _describe_frequency(self, student_count: int) -> Message:
        if student_count == 0:
            return message("unlike any past student")
        return message(
            "like {share}% of past students", share=_round_percent(student_count / len(self.cells))
        )


def _round_percent(share: float) -> int:
    """Round to a percentage from 1 to 99, or to 100 only if `share` is 1."""
    return 100 if share >= 1 else min(max(round(100 * share), 1), 99)
