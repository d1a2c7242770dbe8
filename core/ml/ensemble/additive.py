"""The ensemble's additive member: logistic regression on a few basis functions per column.

Each basis function depends on one column's bin code, so the fitted member is a lookup table with
one row of scores for each code of each column.
"""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray

from ...arrays import BoolArray, FloatArray, IntArray
from ..trees.binning import MISSING_CODE, CodeArray
from .softmax import compute_log_loss, minimize_bounded
lazy from ..trees.monotone_boosting import BoostingDataset

_TOLERANCE = 1e-5
_INTERCEPT_SCALE = 30.0  # large, so that the intercept is almost unpenalized
_RAMP_SCALE = 0.5  # scale of the lower and upper halves of a directed column's rank
_HIGHER_ORDER_PENALTY = 4.0  # penalty factor for contrasts above the linear one
_QUADRATIC_SCALE = 0.5  # scale of the squared rank; a smaller scale is a larger penalty
_INDICATOR_SCALE = 0.35  # scale of the indicator of one value of a numeric column
_MAX_DISCRETE_CODES = 50  # a numeric column with at most this many codes gets indicators
_MIN_INDICATOR_ROWS = 30
_MAX_Z_SCORE = 4.0
_MAX_INDICATORS = 24  # per column


def compute_additive_scores(table: FloatArray, offsets: IntArray, codes: CodeArray) -> FloatArray:
    """Return (n, K) scores: the sum over columns of the `table` row for each code.

    `table` is (total code count, K), `offsets` is `Bins.offsets`, and `codes` is (n, p).
    """
    scores = np.zeros((len(codes), table.shape[1]))
    for column, offset in enumerate(offsets[:-1]):
        scores += table[offset:].take(codes[:, column], axis=0)
    return scores


def fit_score_tables(binned: BoostingDataset, penalties: Sequence[float]) -> FloatArray:
    """Return (penalties, total code count, K − 1) tables of adjacent log-odds, one per L2 penalty.

    The scores are relative to `binned.prior_log_odds`. Each fit is warm-started from the previous
    one, so `penalties` should be in descending order.
    """
    train, code_counts = binned.dataset, np.diff(binned.bins.offsets)
    bases, masks = zip(
        *map(
            _build_basis,
            train.x.T,
            binned.column_codes,
            code_counts,
            train.categorical,
            train.directions,
            strict=True,
        ),
        strict=True,
    )
    # The intercept is a constant basis function of the first column.
    bases = (np.vstack([np.full(code_counts[0], _INTERCEPT_SCALE), bases[0]]), *bases[1:])
    nonnegative = np.concatenate([[False], *masks])
    features = np.vstack(
        [
            basis.astype(np.float32)[:, codes]
            for basis, codes in zip(bases, binned.column_codes, strict=True)
        ]
    )
    boundaries = np.cumsum([len(basis) for basis in bases])[:-1]
    return np.array(
        [
            np.vstack(
                [
                    basis.T @ block
                    for basis, block in zip(bases, np.split(weights.T, boundaries), strict=True)
                ]
            )
            for weights in _iter_weights(features, nonnegative, binned, penalties)
        ]
    )


def _iter_weights(
    features: NDArray[np.float32],
    nonnegative: BoolArray,
    binned: BoostingDataset,
    penalties: Sequence[float],
) -> Iterator[FloatArray]:
    """Yield the (K − 1, d) weights of (d, n) `features` on the adjacent log-odds for each penalty.

    The penalty is on orthonormal polynomial contrasts of the tiers, and is least on the linear one,
    so that a small tier borrows from its neighbors. A free feature is also optimized in contrasts,
    which converges faster. The sign constraints need the log-odds themselves.
    """
    y, tier_count = binned.dataset.y, binned.dataset.tier_count
    contrasts = np.linalg.qr(np.vander(np.linspace(-1, 1, tier_count), increasing=True)).Q[:, 1:]
    to_log_odds = np.diff(contrasts, axis=0)
    to_contrasts = np.linalg.inv(to_log_odds)
    factors = np.where(np.arange(tier_count - 1), _HIGHER_ORDER_PENALTY, 1)[:, None]
    offset = binned.prior_log_odds[:, None]

    def evaluate(parameters: FloatArray, penalty: float) -> tuple[float, FloatArray]:
        weights = np.where(nonnegative, parameters, to_log_odds @ parameters)
        # For so few rows, a product for each is twice as fast as one matrix product.
        scores = (weights.astype(np.float32)[:, None] @ features)[:, 0]
        loss, score_gradient = compute_log_loss(offset + scores, y)
        penalty_gradient = penalty * to_contrasts.T @ (factors * (to_contrasts @ weights))
        gradient = np.matvec(features, score_gradient.astype(np.float32)) + penalty_gradient
        return (
            loss + float(np.sum(penalty_gradient * weights)) / 2,
            np.where(nonnegative, gradient, to_log_odds.T @ gradient),
        )

    parameters = np.zeros((tier_count - 1, len(features)))
    data_curvature = 0.1 * np.einsum("dn,dn->d", features, features)
    for penalty in penalties:
        parameters = minimize_bounded(
            partial(evaluate, penalty=penalty),
            parameters,
            curvature=penalty * factors + data_curvature,
            nonnegative=nonnegative,
            tolerance=_TOLERANCE,
        )
        yield np.where(nonnegative, parameters, to_log_odds @ parameters)


def _build_basis(
    values: FloatArray, codes: CodeArray, code_count: int, categorical: bool, direction: int
) -> tuple[FloatArray, BoolArray]:
    """Return one column's (features, code_count) basis, and which weights must be non-negative."""
    counts = np.bincount(codes, minlength=code_count)
    most_frequent = np.argsort(-counts, kind="stable")[:_MAX_INDICATORS]
    if categorical and not direction:
        indicators = _build_indicators(counts, most_frequent)
        return indicators, np.zeros(len(indicators), dtype=bool)
    numeric = _build_numeric_features(values, codes, counts, direction)
    features = [*numeric, *_build_indicators(counts, np.array([MISSING_CODE]))]
    if not direction and 3 < code_count <= _MAX_DISCRETE_CODES:
        # Low-cardinality numbers are often nominal codes, such as a course or a district.
        frequent = most_frequent[counts[most_frequent] >= _MIN_INDICATOR_ROWS]
        features.extend(_INDICATOR_SCALE * _build_indicators(counts, frequent))
    nonnegative = np.arange(len(features)) < len(numeric) * abs(direction)
    return np.array(features).reshape(-1, code_count), nonnegative


def _build_indicators(counts: IntArray, selected_codes: IntArray) -> FloatArray:
    """Return (indicators, codes): a centered indicator for each non-constant selected code."""
    frequencies = counts / counts.sum()
    selected_codes = selected_codes[
        (frequencies[selected_codes] > 0) & (frequencies[selected_codes] < 1)
    ]
    indicators: FloatArray = 2 * (
        np.eye(len(counts))[selected_codes] - frequencies[selected_codes, None]
    )
    return indicators


def _build_numeric_features(
    values: FloatArray, codes: CodeArray, counts: IntArray, direction: int
) -> list[FloatArray]:
    """Return the standardized rank, mean value and curvature terms of each code; 0 for missing.

    With a `direction`, every feature is monotone in that direction.
    """
    known_counts = np.where(np.arange(len(counts)) == MISSING_CODE, 0, counts)
    if np.count_nonzero(known_counts) < 2:
        return []
    rank = _standardize_values(np.cumsum(known_counts) - known_counts / 2, known_counts)
    if np.count_nonzero(known_counts) == 2:
        return [(direction or 1) * rank]
    present = ~np.isnan(values)
    sums = np.bincount(codes[present], weights=values[present], minlength=len(counts))
    means = sums / np.maximum(np.bincount(codes[present], minlength=len(counts)), 1)
    # Twice, because an outlier inflates the deviation by which it is first clipped.
    value = _standardize_values(_standardize_values(means, known_counts), known_counts)
    if not direction:
        return [rank, value, _QUADRATIC_SCALE * _standardize_values(rank**2, known_counts)]
    ramps = (_standardize_values(clip(rank, 0), known_counts) for clip in (np.minimum, np.maximum))
    return [
        direction * feature for feature in (rank, value, *(_RAMP_SCALE * ramp for ramp in ramps))
    ]


def _standardize_values(values: FloatArray, counts: IntArray) -> FloatArray:
    """Return clipped z-scores weighted by `counts`; 0 for codes with no rows."""
    centered = np.where(counts > 0, values - np.average(values, weights=counts), 0)
    deviation = np.sqrt(np.average(centered**2, weights=counts))
    return np.asarray(
        np.clip(centered / (deviation or 1), -_MAX_Z_SCORE, _MAX_Z_SCORE), dtype=np.float64
    )
