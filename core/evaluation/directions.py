"""Where past decisions run against a direction, and what the directions cost."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
lazy from scipy.stats import hypergeom

from ..arrays import FloatArray, IntArray
from ..dataset.ordering import get_ordered_values
from ..dataset.table import Column, Table
from ..ml.encoding import EncodedDataset
from ..ml.metrics import Estimate, bootstrap_mean, predict_min_cost_tier
from ..ml.splitting import HOLDOUT
lazy from ..ml.ensemble.fitting import fit_model

_MAX_BAND_COUNT = 8
_SIGNIFICANCE_LEVEL = 0.025
_MAX_COST_ROWS = 10_000


@dataclass(frozen=True)
class ValueBand:
    """The past students with a value from `low` to `high`, both included."""

    low: str | float
    high: str | float
    student_count: int
    at_least_count: int  # given the disagreement's tier or a higher one


@dataclass(frozen=True)
class DirectionDisagreement:
    """By the direction `worse_off` has more need, but it was given `tier` or more less often."""

    column: Column
    tier: str
    worse_off: ValueBand
    better_off: ValueBand


@dataclass(frozen=True)
class DirectionCost:
    """Mean out-of-fold costs per student, of untuned models on the same folds."""

    student_count: int
    with_directions: float
    without_directions: float
    increase: Estimate


def find_disagreements(training_rows: Table) -> tuple[DirectionDisagreement, ...]:
    """Return each directed column's strongest reversal, if chance does not explain it."""
    columns = (column for column in training_rows.predictors if column.direction)
    return tuple(filter(None, (_find_disagreement(training_rows, column) for column in columns)))


def _find_disagreement(table: Table, column: Column) -> DirectionDisagreement | None:
    values = get_ordered_values(table, column)
    rows = np.flatnonzero(~np.isnan(values))
    rows = rows[np.argsort(values[rows])]
    distinct_values, bands = np.unique(values[rows], return_inverse=True)
    if len(distinct_values) < 2:
        return None
    if len(distinct_values) > _MAX_BAND_COUNT:
        rows_below = np.searchsorted(values[rows], values[rows])
        bands = pd.factorize(rows_below * _MAX_BAND_COUNT // len(rows))[0]
    counts = np.zeros((bands.max() + 1, len(table.tiers)), dtype=np.int64)
    np.add.at(counts, (bands, table.labels[rows]), 1)
    at_least = counts[:, ::-1].cumsum(axis=1)[:, ::-1]
    better, worse = np.triu_indices(len(counts), 1)[:: column.direction]
    # Fisher's exact test of each pair of bands at each tier, with Bonferroni's correction.
    p_values = hypergeom.cdf(
        at_least[worse, 1:],
        at_least[worse, :1] + at_least[better, :1],
        at_least[worse, 1:] + at_least[better, 1:],
        at_least[worse, :1],
    )
    if not p_values.size or p_values.min() * p_values.size > _SIGNIFICANCE_LEVEL:
        return None
    pair, boundary = np.unravel_index(p_values.argmin(), p_values.shape)

    def build_band(index: int) -> ValueBand:
        low, high = table.frame[column.name].iloc[rows[bands == index][[0, -1]]].tolist()
        return ValueBand(low, high, int(at_least[index, 0]), int(at_least[index, boundary + 1]))

    return DirectionDisagreement(
        column,
        table.tiers[boundary + 1],
        build_band(int(worse[pair])),
        build_band(int(better[pair])),
    )


def measure_direction_cost(
    dataset: EncodedDataset, folds: IntArray, cost_matrix: FloatArray, *, seed: int
) -> DirectionCost:
    """Fit with and without the directions of `dataset`. The hold-out of (n,) `folds` is unused."""
    rows = np.flatnonzero(folds != HOLDOUT)
    rows = np.sort(np.random.default_rng(seed).permutation(rows)[:_MAX_COST_ROWS])
    directed = dataset.select_rows(rows)

    def compute_row_costs(variant: EncodedDataset) -> FloatArray:
        probabilities = fit_model(variant, folds[rows], seed=seed).probabilities
        return cost_matrix[variant.y, predict_min_cost_tier(probabilities, cost_matrix)]

    costs, free_costs = map(compute_row_costs, (directed, replace(directed, monotonic_cst={})))
    return DirectionCost(
        len(rows),
        float(costs.mean()),
        float(free_costs.mean()),
        bootstrap_mean(costs - free_costs, directed.groups),
    )
