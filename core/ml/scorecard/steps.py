"""Candidate steps of a points table: round thresholds of numbers, and values of categories."""

from dataclasses import dataclass
from enum import Enum, auto
from itertools import pairwise

import numpy as np

from ...arrays import FloatArray
from ..encoding import EncodedDataset

_QUANTILES = np.array([1, 3, 6, 10, 15, 20, 30, 40, 50, 60, 70, 80, 85, 90, 94, 97, 99]) / 100
_MIN_STEP_ROWS = 5
_MAX_CATEGORIES = 24
_ROUND_MULTIPLES = (5, 1)


class StepKind(Enum):
    AT_LEAST = auto()
    BELOW = auto()
    EQUAL = auto()
    DEDUCTION = auto()  # equal, with negative points


_COMPARISONS: dict[StepKind, np.ufunc] = {
    StepKind.AT_LEAST: np.greater_equal,
    StepKind.BELOW: np.less,
}


@dataclass(frozen=True)
class Step:
    """A feature of one encoded column that is 0 for a blank. Its weight is never negative."""

    column: int
    kind: StepKind
    value: float

    def evaluate(self, values: FloatArray) -> FloatArray:
        compare = _COMPARISONS.get(self.kind, np.equal)
        sign = -1.0 if self.kind is StepKind.DEDUCTION else 1.0
        return np.where(compare(values, self.value), sign, 0.0)


def list_steps(dataset: EncodedDataset, column: int) -> list[Step]:
    """Return the steps of `column` that keep its direction."""
    values, direction = dataset.x[:, column], dataset.monotonic_cst.get(column, 0)
    known = np.sort(values[~np.isnan(values)])
    distinct, counts = np.unique(known, return_counts=True)
    if dataset.categorical[column] and not direction:
        order = np.argsort(-counts, kind="stable")[:_MAX_CATEGORIES]
        return [
            Step(column, kind, value)
            for value in distinct[order[counts[order] >= _MIN_STEP_ROWS]].tolist()
            for kind in (StepKind.EQUAL, StepKind.DEDUCTION)
        ]
    if len(distinct) < 2:
        return []
    thresholds = distinct[1:] if dataset.categorical[column] else _find_round_thresholds(known)
    below_counts = known.searchsorted(thresholds)
    thresholds = thresholds[np.minimum(below_counts, len(known) - below_counts) >= _MIN_STEP_ROWS]
    kinds = {1: [StepKind.AT_LEAST], -1: [StepKind.BELOW], 0: [StepKind.AT_LEAST, StepKind.BELOW]}
    return [Step(column, kind, value) for value in thresholds.tolist() for kind in kinds[direction]]


def _find_round_thresholds(known: FloatArray) -> FloatArray:
    """Return the roundest number between each pair of adjacent quantiles of sorted `known`."""
    distinct = np.unique(known)
    edges = distinct
    if len(distinct) > len(_QUANTILES):
        edges = np.unique([known[0], *np.quantile(known, _QUANTILES, method="lower"), known[-1]])
    thresholds = np.array([_find_roundest(low, high) for low, high in pairwise(edges.tolist())])
    return thresholds[np.unique(known.searchsorted(thresholds), return_index=True)[1]]


def _find_roundest(low: float, high: float) -> float:
    """Return the number with the fewest significant digits for which `low` < number ≤ `high`."""
    largest = int(np.floor(np.log10(max(abs(low), abs(high)))))
    for exponent in range(largest, largest - 15, -1):
        for multiple in _ROUND_MULTIPLES:
            unit = multiple * 10.0**exponent
            number = round((low // unit + 1) * unit, -exponent)
            if low < number <= high:
                return number
    return high
