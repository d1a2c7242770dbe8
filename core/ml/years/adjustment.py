"""Forward validation of whether each amount predicts better on one price level.

An additive ordinal model is fitted to each year and tested on the later years, with their amounts
as typed and restated at that year's prices. The model is smooth, so it detects a shift of a few
percent, and additive, so every subset of amounts is scored without another fit.
"""

from collections.abc import Callable, Sequence

import numpy as np
lazy from sklearn.linear_model import LogisticRegression

from ...arrays import BoolArray, FloatArray, IntArray
from ..encoding import EncodedDataset
from .growth import is_amount, measure_levels
from .price_levels import PriceLevels

_MIN_YEAR_ROWS = 50
_MAX_YEAR_ROWS = 4000
_MAX_YEAR_COUNT = 5
_KNOT_COUNT = 6
_MAX_CATEGORY_COUNT = 12
_MIN_Z_TO_ADJUST = 0.5  # below this, adjusting all amounts ties with adjusting none
_MIN_Z_FOR_EXCEPTION = 2.0


def fit_price_levels(
    dataset: EncodedDataset,
    names: Sequence[str],
    years: IntArray,
    students: IntArray,
    *,
    holdout_year: int | None = None,
) -> PriceLevels:
    """Measure the level of each amount, and learn which amounts to adjust.

    Args:
        dataset: The n rows, with amounts as typed.
        names: The names of its p columns.
        years: (n,) the year of each row.
        students: (n,) equal for the rows of one student.
        holdout_year: The latest year, if it is the hold-out. It never affects its own test.
    """
    is_training = years != holdout_year
    if len(np.unique(years[is_training])) == 1:
        # One year has no trend, so the hold-out is tested as typed whatever is learned here.
        is_training[:] = True
    columns = np.flatnonzero(
        [
            not is_categorical and is_amount(name, values[is_training])
            for name, values, is_categorical in zip(
                names, dataset.x.T, dataset.categorical, strict=True
            )
        ]
    )
    distinct_years, year_indices = np.unique(years, return_inverse=True)
    levels, has_trend = measure_levels(
        dataset.x[:, columns],
        years,
        students,
        training_year_count=len(np.unique(years[is_training])),
    )
    adjustments = _select_adjustments(
        dataset.select_rows(is_training),
        years[is_training],
        columns[has_trend],
        levels[year_indices[is_training]][:, has_trend],
    )
    return PriceLevels(
        years=tuple(distinct_years.tolist()),
        default_year=int(distinct_years[-1]) + 1,
        holdout_year=holdout_year,
        measured_levels={
            names[column]: tuple(values)
            for column, values in zip(columns.tolist(), levels.T.tolist(), strict=True)
        },
        learned_adjustments={names[column]: value for column, value in adjustments.items()},
    )


def _select_adjustments(
    dataset: EncodedDataset, years: IntArray, columns: IntArray, levels: FloatArray
) -> dict[int, bool]:
    """Return whether to adjust each of (q,) `columns`, or {} if no year can be tested.

    `levels` is (n, q). Most offices treat all amounts alike, and one column alone gives little
    evidence. So the choice is between all and none, and an exception needs stronger evidence.
    """
    rng = np.random.default_rng(0)
    year_rows = [
        rng.permutation(np.flatnonzero(years == year))[:_MAX_YEAR_ROWS] for year in np.unique(years)
    ]
    year_rows = [rows for rows in year_rows if len(rows) >= _MIN_YEAR_ROWS][-_MAX_YEAR_COUNT:]
    results = []
    for index, train_rows in enumerate(year_rows[:-1] if len(columns) else []):
        if np.ptp(dataset.y[train_rows]):
            rows = np.concatenate(year_rows[index + 1 :])
            factors = levels[train_rows[0]] / levels[rows]
            train = dataset.select_rows(train_rows)
            results.append((rows, *_predict_logits(train, dataset.x[rows], columns, factors)))
    if not results:
        return {}
    rows, logits, logit_changes = map(np.concatenate, zip(*results, strict=True))
    signs = np.where(dataset.y[rows, None] > np.arange(dataset.tier_count - 1), 1, -1)
    groups = np.unique(dataset.groups[rows], return_inverse=True)[1]

    def compute_losses(is_adjusted: BoolArray) -> FloatArray:
        margins = signs * (logits + (logit_changes @ is_adjusted)[:, None])
        return np.bincount(groups, np.logaddexp(0, -margins).sum(axis=1)).astype(float)

    def compute_z_score(current: BoolArray, candidate: BoolArray) -> float:
        gains = compute_losses(current) - compute_losses(candidate)
        return float(gains.mean() * np.sqrt(len(gains)) / (gains.std() + 1e-12))

    is_adjusted = np.zeros(len(columns), dtype=bool)
    is_adjusted |= compute_z_score(is_adjusted, ~is_adjusted) > _MIN_Z_TO_ADJUST
    for _ in columns:
        candidates = is_adjusted ^ np.eye(len(columns), dtype=bool)
        significant = [
            candidate
            for candidate in candidates
            if compute_z_score(is_adjusted, candidate) > _MIN_Z_FOR_EXCEPTION
        ]
        if not significant:
            break
        is_adjusted = min(significant, key=lambda candidate: compute_losses(candidate).sum())
    return dict(zip(columns.tolist(), is_adjusted.tolist(), strict=True))


def _predict_logits(
    train: EncodedDataset, x: FloatArray, columns: IntArray, factors: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """Fit cumulative logits to `train`, and apply them to (m, p) `x`.

    Returns the (m, K - 1) logits of exceeding each tier, and the (m, q) changes in them when each
    of `columns` is multiplied by its (m, q) `factors`.
    """
    bases = list(map(_fit_basis, train.x.T, train.categorical, strict=True))
    blocks = [basis(values) for basis, values in zip(bases, train.x.T, strict=True)]
    boundary_count = train.tier_count - 1
    # Scaled up, so that the penalty hardly affects the thresholds.
    thresholds = 10 * np.eye(boundary_count)
    features = np.hstack(
        [np.tile(np.hstack(blocks), (boundary_count, 1)), thresholds.repeat(len(train), axis=0)]
    )
    targets = (train.y > np.arange(boundary_count)[:, None]).ravel()
    model = LogisticRegression(solver="newton-cholesky", fit_intercept=False).fit(features, targets)
    *weights, threshold_weights = np.split(
        model.coef_[0], np.cumsum([block.shape[1] for block in blocks])
    )
    scores = np.column_stack([bases[j](x[:, j]) @ weights[j] for j in range(len(bases))])
    restated_scores = np.column_stack(
        [
            bases[j](x[:, j] * factor) @ weights[j]
            for j, factor in zip(columns, factors.T, strict=True)
        ]
    )
    logits = scores.sum(axis=1, keepdims=True) + thresholds @ threshold_weights
    return logits, restated_scores - scores[:, columns]


def _fit_basis(values: FloatArray, is_categorical: bool) -> Callable[[FloatArray], FloatArray]:
    """Return the map from (n,) values to (n, d) features: indicators, or ramps between knots."""
    known_values = values[~np.isnan(values)]
    if is_categorical or not len(known_values):
        return lambda x: (x[:, None] == np.arange(_MAX_CATEGORY_COUNT)).astype(float)
    # The minimum is often a zero that most rows share, which would absorb every quantile.
    minimum = known_values.min()
    upper_values = np.append(known_values[known_values > minimum], known_values.max())
    knots = np.unique([minimum, *np.quantile(upper_values, np.linspace(0.05, 0.95, _KNOT_COUNT))])
    return lambda x: np.column_stack(
        [
            np.nan_to_num(((x[:, None] - knots[:-1]) / np.diff(knots)).clip(0, 1), nan=0.5),
            np.isnan(x),
        ]
    )
