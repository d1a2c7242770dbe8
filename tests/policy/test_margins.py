import numpy as np
import pytest

from core.ml.metrics import predict_min_cost_tier
from core.policy.costs import get_cost_presets, make_cost_matrix
from core.policy.margins import (
    CLOSE_CALL_FACTOR,
    find_close_calls,
    find_cost_breakpoints,
    scale_miss_costs,
)


def test_two_tier_breakpoint_equals_the_odds():
    (crossing,) = find_cost_breakpoints(np.array([0.9, 0.1]), make_cost_matrix(2))
    assert (5 * crossing.factor, crossing.tier) == (pytest.approx(9), 1)


@pytest.mark.parametrize("preset", get_cost_presets(4), ids=lambda preset: str(preset.title))
def test_breakpoints_match_a_grid_search(preset):
    factors = np.geomspace(1e-3, 1e3, 601)
    students = np.random.default_rng(0).dirichlet(np.ones(4), 60)
    scanned = np.array(
        [
            predict_min_cost_tier(students, scale_miss_costs(preset.cost_matrix, factor))
            for factor in factors
        ]
    )
    close = find_close_calls(students, preset.cost_matrix, np.full(60, -1))
    for probabilities, tiers, is_close in zip(students, scanned.T, close, strict=True):
        breakpoint_factors = [
            crossing.factor for crossing in find_cost_breakpoints(probabilities, preset.cost_matrix)
        ]
        low = max([factor for factor in breakpoint_factors if factor < 1], default=0)
        high = min([factor for factor in breakpoint_factors if factor > 1], default=np.inf)
        assert (tiers[(factors > low) & (factors < high)] == tiers[300]).all()
        for adjacent_tier in (*tiers[factors < low][-1:], *tiers[factors > high][:1]):
            assert adjacent_tier != tiers[300]
        assert is_close == (low > 1 / CLOSE_CALL_FACTOR or high < CLOSE_CALL_FACTOR)
