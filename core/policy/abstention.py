"""Abstention: the students of whom too little is known, or who are unlike every past student.

Each student is compared with the past alone, so nobody's result depends on who else applied.
"""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from ..arrays import BoolArray, FloatArray, IntArray

MAX_UNKNOWN_WEIGHT = 0.5
_TAIL_PROBABILITY = 0.001
_RANGE_MARGIN = 0.5
_DISTANCE_MARGIN = 1.25
_MAGNITUDE_MARGIN = 20
_RIDGE = 0.004
_IMPUTATION_PASSES = 3


class AbstentionReason(IntEnum):
    NONE = 0
    TOO_LITTLE_DATA = 1
    OUT_OF_DISTRIBUTION = 2


@dataclass(frozen=True, eq=False)
class ReferenceDistribution:
    """The past students' distribution over the model's p encoded columns. It holds no row."""

    weights: FloatArray  # (p,): each column's importance; they sum to 1
    is_numeric: BoolArray  # (p,): q of them are true
    low: FloatArray  # (q,): the usual range, without its tails
    high: FloatArray
    lower_bound: FloatArray  # (q,): 0 for a column that was never negative
    center: FloatArray  # (q,): with the usual range as the unit
    precision: FloatArray  # (q, q): the inverse covariance, and zero for yes/no columns
    max_distance: float  # the largest usual distance from the center
    min_magnitude: FloatArray | None = None  # (q,): of a plausible value other than zero

    @classmethod
    def fit(
        cls, x: FloatArray, categorical: BoolArray, importance: FloatArray
    ) -> ReferenceDistribution:
        """Fit to past students `x` (n, p), given each column's mean effect on the result (p,)."""
        known_share = np.isfinite(x).mean(axis=0)
        # Where most past students had a blank, a blank is ordinary and nothing is missing.
        candidates = (importance * (known_share >= 0.5), importance, np.ones(len(known_share)))
        weights = next(candidate for candidate in candidates if candidate.any())
        is_numeric = ~categorical & (known_share > 0)
        numbers = x[:, is_numeric]
        low, high = np.array([_get_usual_range(column) for column in numbers.T]).reshape(-1, 2).T
        scaled = _scale_to_range(numbers, low, high)
        center = np.nanmean(scaled, axis=0)
        precision = _fit_precision(scaled, center)
        distances = _compute_distances(scaled - center, precision)
        return cls(
            weights=weights / weights.sum(),
            is_numeric=is_numeric,
            low=low,
            high=high,
            lower_bound=np.where(np.nanmin(numbers, axis=0) >= 0, 0, -np.inf),
            center=center,
            precision=precision,
            max_distance=float(np.quantile(distances, 1 - _TAIL_PROBABILITY)),
            min_magnitude=np.array([_get_min_magnitude(column) for column in numbers.T]),
        )

    def find_outliers(self, x: FloatArray) -> BoolArray:
        """Mark the values of `x` (n, p) that are well beyond the usual range, or far too small.

        An income of 8.5 is within a range that starts at zero, but is surely in another unit.
        """
        margin = _RANGE_MARGIN * (self.high - self.low)
        # A column that never varied taught the model nothing, so no value of it can mislead.
        margin[margin == 0] = np.inf
        min_magnitude = self.min_magnitude
        if min_magnitude is None:
            min_magnitude = self.low / _MAGNITUDE_MARGIN
        numbers = x[:, self.is_numeric]
        is_outside = np.zeros(x.shape, dtype=bool)
        is_outside[:, self.is_numeric] = (
            (numbers < np.maximum(self.low - margin, self.lower_bound))
            | (numbers > self.high + margin)
            | ((numbers > 0) & (numbers < min_magnitude) & np.isfinite(margin))
        )
        return is_outside

    def get_abstention_reasons(self, x: FloatArray) -> IntArray:
        """Return the `AbstentionReason` (n,) of each row of `x` (n, p).

        A row is out of distribution if a value is an outlier or its Mahalanobis distance is large.
        """
        deviations = _scale_to_range(x[:, self.is_numeric], self.low, self.high) - self.center
        distances = _compute_distances(deviations, self.precision)
        is_far = self.find_outliers(x).any(axis=1) | (
            distances > _DISTANCE_MARGIN * self.max_distance
        )
        return np.select(
            [np.isnan(x) @ self.weights > MAX_UNKNOWN_WEIGHT, is_far],
            [AbstentionReason.TOO_LITTLE_DATA, AbstentionReason.OUT_OF_DISTRIBUTION],
            AbstentionReason.NONE,
        )


def _fit_precision(scaled: FloatArray, center: FloatArray) -> FloatArray:
    # A rare yes would be so distant that nothing else could ever be an outlier beside it.
    is_continuous = ((scaled > 0) & (scaled < 1)).any(axis=0)
    deviations = np.nan_to_num(scaled - center)[:, is_continuous]
    covariance = deviations.T @ deviations / len(scaled) + _RIDGE * np.eye(is_continuous.sum())
    precision = np.zeros((len(center), len(center)))
    precision[np.ix_(is_continuous, is_continuous)] = np.linalg.inv(covariance)
    return precision


def _compute_distances(deviations: FloatArray, precision: FloatArray) -> FloatArray:
    """Return Mahalanobis distances, with each blank imputed by its conditional mean."""
    is_blank, imputed = np.isnan(deviations), np.nan_to_num(deviations)
    blank_columns = np.flatnonzero(is_blank.any(axis=0) & precision.any(axis=0))
    for column in np.tile(blank_columns, _IMPUTATION_PASSES):
        rows = np.flatnonzero(is_blank[:, column])
        imputed[rows, column] -= imputed[rows] @ precision[column] / precision[column, column]
    return np.asarray(np.sqrt(np.abs((imputed @ precision * imputed).sum(axis=1))))


def _get_usual_range(values: FloatArray) -> FloatArray:
    """Return (low, high) without the tails, so that one typing error cannot widen the range."""
    low, high = np.nanquantile(values, [_TAIL_PROBABILITY, 1 - _TAIL_PROBABILITY])
    return np.array([low, high] if low < high else [np.nanmin(values), np.nanmax(values)])


def _get_min_magnitude(values: FloatArray) -> float:
    """Return a bound far below the positive values, or 0 if the column runs through zero."""
    positive_values = values[values > 0]
    if not len(positive_values) or np.mean(values < 0) > 0.01:
        return 0
    first_percentile, median = np.quantile(positive_values, [0.01, 0.5])
    return float(min(first_percentile / _MAGNITUDE_MARGIN, median / 100))


def _scale_to_range(numbers: FloatArray, low: FloatArray, high: FloatArray) -> FloatArray:
    return np.asarray((numbers.clip(low, high) - low) / np.where(high > low, high - low, 1))
