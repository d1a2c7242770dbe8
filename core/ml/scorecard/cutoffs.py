"""Cut-offs on a total: of least cost, or closest to given head counts."""

import numpy as np

from ...arrays import FloatArray, IntArray
from ..ensemble.calibration import Calibrator
from ..ensemble.softmax import compute_softmax

_SMOOTHING = 0.8  # the weight of fitted probabilities against the labels themselves
_INITIAL_SLOPE = 1.5  # adjacent log-odds per standard deviation of the total


def fit_cutoffs(totals: FloatArray, y: IntArray, cost_matrix: FloatArray) -> tuple[float, ...]:
    """Return the K − 1 increasing cut-offs of least cost for (n,) `totals` and tiers `y`.

    The observed cost is noisy near its minimum, so it is averaged with the expected cost under an
    ordinal logistic regression on the total.
    """
    tier_count = len(cost_matrix)
    scores = _INITIAL_SLOPE * (totals - totals.mean()) / (totals.std() or 1)
    calibrator = Calibrator.fit(np.tile(scores, (1, tier_count - 1, 1)), y, np.ones(1))
    log_odds = scores[:, None] * calibrator.weights[0] + calibrator.intercept
    fitted = compute_softmax(np.cumulative_sum(log_odds, axis=1, include_initial=True))
    outcomes = _SMOOTHING * fitted + (1 - _SMOOTHING) * np.eye(tier_count)[y]
    values, value_indices = np.unique(totals, return_inverse=True)
    costs = np.array([np.bincount(value_indices, cost) for cost in (outcomes @ cost_matrix).T])
    # least[i] is the least cost of the i lowest values with the tiers considered so far.
    cumulative = np.cumulative_sum(costs, axis=1, include_initial=True)
    least, start_costs = cumulative[0], []
    for tier_costs in cumulative[1:]:
        start_costs.append(least - tier_costs)
        least = np.minimum.accumulate(start_costs[-1]) + tier_costs
    starts = [len(values)]
    for start_cost in reversed(start_costs):
        starts.append(int(start_cost[: starts[-1] + 1].argmin()))
    return _convert_to_cutoffs(values, starts[:0:-1])


def solve_cutoffs(
    totals: FloatArray, min_tiers: IntArray, target_counts: IntArray
) -> tuple[float, ...]:
    """Return cut-offs whose counts at or above each tier are nearest to those of `target_counts`.

    `totals` and the rules' `min_tiers` are (n,), and `target_counts` is (K,). Equal totals always
    share a tier, so a count may be out of reach. A tie resolves to the lower cut-off.
    """
    values, starts = np.unique(totals), []
    for tier in range(1, len(target_counts)):
        free_totals = np.sort(totals[min_tiers < tier])
        counts = len(totals) - free_totals.searchsorted(np.append(values, np.inf))
        starts.append(int(np.abs(counts - target_counts[tier:].sum()).argmin()))
    return _convert_to_cutoffs(values, np.maximum.accumulate(starts).tolist())


def _convert_to_cutoffs(values: FloatArray, starts: list[int]) -> tuple[float, ...]:
    """Return the first value of each tier. An empty tier gets a cut-off that no value is in."""
    step = min(1.0, float(np.diff(values).min(initial=1)))
    cutoffs = np.append(values, values[-1] + 1)[starts].astype(float)
    for index in reversed(range(len(starts) - 1)):
        if starts[index] == starts[index + 1]:
            cutoffs[index] = cutoffs[index + 1] - step / 10
    return tuple(cutoffs.round(6).tolist())
