"""Shifts in the applicants' columns, ranked by the number of suggestions that they move.

A column's effect is measured by giving it the reference distribution, with the fewest changes to
its values and their order, and scoring the applicants again.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import Enum, auto

import numpy as np

from ..arrays import BoolArray, FloatArray, IntArray

MIN_ROW_COUNT = 30
# The Kolmogorov–Smirnov statistic at a level of 0.005, since every column is tested.
_CRITICAL_VALUE = 1.73
_MIN_DIFFERENCE = 0.03


class ShiftType(Enum):
    MISSING = auto()  # in the fraction of unknown values
    VALUES = auto()  # in the known values


@dataclass(frozen=True)
class ColumnShift:
    column_index: int
    shift_type: ShiftType
    raised_count: int  # the suggestions that are higher than without the shift
    lowered_count: int

    @property
    def moved_count(self) -> int:
        return self.raised_count + self.lowered_count

    def scale(self, factor: float) -> ColumnShift:
        """Return the shift of a cohort that is `factor` times the size of the measured sample."""
        raised_count, lowered_count = (
            round(factor * self.raised_count),
            round(factor * self.lowered_count),
        )
        return replace(self, raised_count=raised_count, lowered_count=lowered_count)


def find_shifts(
    reference: FloatArray,
    x: FloatArray,
    categorical: BoolArray,
    predict_tiers: Callable[[FloatArray], IntArray],
) -> list[ColumnShift]:
    """Return the significant shifts of (n, p) `x` from (m, p) `reference`, by effect."""
    if min(len(reference), len(x)) < MIN_ROW_COUNT:
        return []
    tiers, shifts = predict_tiers(x), []
    for index, is_categorical in enumerate(categorical):
        expected, values = reference[:, index], x[:, index]
        for shift_type, restored in (
            (ShiftType.MISSING, _restore_missing_fraction(expected, values)),
            (ShiftType.VALUES, _restore_values(expected, values, is_categorical)),
        ):
            if restored is not None:
                variant = x.copy()
                variant[:, index] = restored
                changes = tiers - predict_tiers(variant)
                counts = int(np.sum(changes > 0)), int(np.sum(changes < 0))
                shifts.append(ColumnShift(index, shift_type, *counts))
    return sorted(shifts, key=lambda shift: -shift.moved_count)


def _is_significant(difference: float, first_count: int, second_count: int) -> bool:
    threshold = _CRITICAL_VALUE * np.sqrt(1 / first_count + 1 / second_count)
    return bool(difference > max(threshold, _MIN_DIFFERENCE))


def _restore_missing_fraction(expected: FloatArray, values: FloatArray) -> FloatArray | None:
    """Return `values` with the missing fraction of `expected`, or None if they already have it."""
    excess = np.isnan(values).mean() - np.isnan(expected).mean()
    if not _is_significant(abs(excess), len(expected), len(values)):
        return None
    rng, restored = np.random.default_rng(0), values.copy()
    candidates = np.flatnonzero(np.isnan(values) == (excess > 0))
    rows = rng.permutation(candidates)[: round(abs(excess) * len(values))]
    restored[rows] = rng.choice(expected[~np.isnan(expected)], len(rows)) if excess > 0 else np.nan
    return restored


def _restore_values(
    expected: FloatArray, values: FloatArray, is_categorical: bool
) -> FloatArray | None:
    """Return `values` distributed as the known `expected`, or None if they already are."""
    expected = np.sort(expected[~np.isnan(expected)])
    rows = np.random.default_rng(0).permutation(np.flatnonzero(~np.isnan(values)))
    if min(len(expected), len(rows)) < MIN_ROW_COUNT:
        return None
    rows = rows[np.argsort(values[rows], kind="stable")]
    points = np.union1d(expected, values[rows])
    differences = values[rows].searchsorted(points, "right") / len(rows)
    differences -= expected.searchsorted(points, "right") / len(expected)
    if is_categorical:
        differences = np.diff(differences, prepend=0)
    if not _is_significant(np.abs(differences).max(), len(expected), len(rows)):
        return None
    targets = np.quantile(expected, (np.arange(len(rows)) + 0.5) / len(rows), method="inverted_cdf")
    if is_categorical:
        # Only the surplus of each category is reassigned.
        rows, targets = (
            rows[_is_surplus(values[rows], targets)],
            targets[_is_surplus(targets, values[rows])],
        )
    restored = values.copy()
    restored[rows] = targets
    return restored


def _is_surplus(values: FloatArray, others: FloatArray) -> BoolArray:
    """Mark the occurrences in sorted `values` beyond each value's count in sorted `others`."""
    occurrences = np.arange(len(values)) - values.searchsorted(values)
    return np.asarray(
        occurrences >= others.searchsorted(values, "right") - others.searchsorted(values)
    )
