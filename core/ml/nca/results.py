"""Stored NCA results, and inexpensive queries on them."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from ...arrays import BoolArray, FloatArray, IntArray
from ..metrics import Estimate
from ..preprocessing import FeatureScaler

WEIGHT_DECIMALS = 2
"""Weights and thresholds are rounded to this, so the displayed values decide the selection."""


@dataclass(frozen=True, eq=False)
class PenaltySearch:
    """The five-fold loss for each λ."""

    penalties: FloatArray  # (m,), ascending
    losses: FloatArray  # (folds, m): the log loss, with the tiers balanced
    row_count: int  # the row count of one fold's fit
    is_subsampled: bool

    @property
    def best_index(self) -> int:
        """The index of the λ with the minimum mean loss."""
        return int(self.losses.mean(axis=0).argmin())


@dataclass(frozen=True)
class ThresholdResult:
    """The cross-validated result of selecting the columns whose weight reaches `threshold`."""

    threshold: float
    column_count: int
    cost: float
    extra_cost: Estimate  # paired difference from selecting all columns
    is_safe: bool


@dataclass(frozen=True, eq=False)
class CostCurve:
    """The cross-validated cost as a function of the selected column count."""

    results: tuple[ThresholdResult, ...]  # from the fewest columns to all of them
    cost_matrix: FloatArray  # (K, K): the cost matrix of the measurement
    row_count: int
    is_subsampled: bool


@dataclass(frozen=True, eq=False)
class FeatureSelection:
    """NCA column weights, with the penalty search and cost curve that produced them."""

    weights: FloatArray  # (p,)
    scaler: FeatureScaler  # the scale on which the weights apply
    penalty: float  # the λ of `weights`
    row_count: int  # the row count of the fit of `weights`
    is_subsampled: bool
    penalty_search: PenaltySearch
    cost_curve: CostCurve

    @property
    def suggested_result(self) -> ThresholdResult:
        """The safe threshold with the fewest columns. Selecting all columns is always safe."""
        return next(result for result in self.cost_curve.results if result.is_safe)

    def get_suggested_threshold(self, forced_out: Collection[int] = ()) -> float:
        """Return the suggested threshold, or 0 if `forced_out` has a column that it selects.

        The remaining columns may become informative once a selected column is excluded.
        """
        threshold = self.suggested_result.threshold
        return 0.0 if (self.weights[list(forced_out)] >= threshold).any() else threshold

    def get_support(
        self,
        threshold: float | None = None,
        *,
        forced_in: Collection[int] = (),
        forced_out: Collection[int] = (),
    ) -> BoolArray:
        """Return the (p,) mask of weights that reach `threshold`, by default the suggested one.

        `forced_in` and `forced_out` are column indices. An empty selection is replaced by the
        column of largest weight, preferably one that is not in `forced_out`.
        """
        positions = np.arange(len(self.weights))
        allowed = ~np.isin(positions, list(forced_out))
        if threshold is None:
            threshold = self.get_suggested_threshold(forced_out)
        support: BoolArray = (self.weights >= threshold) & allowed | np.isin(
            positions, list(forced_in)
        )
        if not support.any():
            support[np.lexsort((-self.weights, ~allowed))[0]] = True
        return support

    def restrict_weights(self, support: BoolArray) -> FeatureSelection:
        """Zero the weights outside the (p,) mask `support`; use equal weights if none remains."""
        weights = self.weights * support
        return replace(self, weights=weights if weights.any() else support.astype(float))

    def compute_distances(self, row: FloatArray, others: FloatArray) -> FloatArray:
        """Return (m,) NCA distances from the (p,) encoded `row` to each of (m, p) `others`."""
        differences = np.abs(
            self.scaler.scale_numeric(others) - self.scaler.scale_numeric(row[None])
        )
        categorical = self.scaler.categorical
        differences[:, categorical] = differences[:, categorical] > 0
        return differences @ self.weights**2


@dataclass(frozen=True, eq=False)
class Embedding:
    """A two-dimensional NCA embedding of a subset of the rows."""

    row_indices: IntArray  # (m,): row indices in the dataset
    coordinates: FloatArray  # (m, 2)
