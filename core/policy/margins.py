"""Close calls, and the sensitivity of a suggestion to the cost of a miss."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from ..arrays import BoolArray, FloatArray, IntArray
from ..i18n import message
from ..ml.metrics import predict_min_cost_tier
from .rules import apply_rule_floor

CLOSE_CALL_FACTOR = 1.25
"""A close call changes when every miss costs this many times more, or less."""

_CROSSING_MARGIN = 1 + 1e-6


class CloseCallReason(IntEnum):
    NONE = 0
    COSTS = 1
    FOLD_MODELS = 2
    LOW_AGREEMENT = 3


CLOSE_CALL_DESCRIPTIONS = {
    CloseCallReason.COSTS: message(
        "A close call: slightly different costs would give another tier."
    ),
    CloseCallReason.FOLD_MODELS: message(
        "A close call: a model trained on slightly different past students gives another tier."
    ),
    CloseCallReason.LOW_AGREEMENT: message(
        "A close call: past decisions do not show that such suggestions are reliable enough."
    ),
}


@dataclass(frozen=True)
class CostBreakpoint:
    factor: float  # on the cost of every miss
    tier: int  # the suggestion beyond it


def scale_miss_costs(cost_matrix: FloatArray, factor: float) -> FloatArray:
    """Return `cost_matrix` with its lower triangle multiplied by `factor`."""
    return np.triu(cost_matrix) + factor * np.tril(cost_matrix, -1)


def find_close_calls(
    probabilities: FloatArray, cost_matrix: FloatArray, min_tiers: IntArray
) -> BoolArray:
    """Mark the rows (n,) whose tier after rules changes within `CLOSE_CALL_FACTOR`."""
    lower, higher = (
        apply_rule_floor(
            predict_min_cost_tier(probabilities, scale_miss_costs(cost_matrix, factor)), min_tiers
        )
        for factor in (1 / CLOSE_CALL_FACTOR, CLOSE_CALL_FACTOR)
    )
    return np.asarray(lower != higher)


def find_cost_breakpoints(
    probabilities: FloatArray, cost_matrix: FloatArray
) -> list[CostBreakpoint]:
    """Return the nearest factors below and above 1 that change the tier of `probabilities` (K,)."""
    current_tier = predict_min_cost_tier(probabilities[None], cost_matrix)[0]
    misses = probabilities @ np.tril(cost_matrix, -1)
    excesses = probabilities @ np.triu(cost_matrix)
    # Each tier's expected cost is linear in the factor; the suggestion changes where two cross.
    with np.errstate(divide="ignore", invalid="ignore"):
        crossings = (excesses - excesses[current_tier]) / (misses[current_tier] - misses)
    crossings = crossings[np.isfinite(crossings) & (crossings > 0)]
    breakpoints = []
    for factors, step in (
        (np.sort(crossings[crossings <= _CROSSING_MARGIN])[::-1], 1 / _CROSSING_MARGIN),
        (np.sort(crossings[crossings >= 1 / _CROSSING_MARGIN]), _CROSSING_MARGIN),
    ):
        for factor in factors:
            tier = predict_min_cost_tier(
                probabilities[None], scale_miss_costs(cost_matrix, factor * step)
            )[0]
            if tier != current_tier:
                breakpoints.append(CostBreakpoint(float(factor), int(tier)))
                break
    return breakpoints
