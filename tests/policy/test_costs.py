from fractions import Fraction

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from core.ml.metrics import predict_min_cost_tier
from core.policy.costs import get_cost_presets, get_miss_cost, make_cost_matrix


@st.composite
def draw_weights_and_costs(draw):
    """Small integers, so that exact ties are common."""
    tier_count = draw(st.integers(2, 6))
    row = st.lists(st.integers(0, 6), min_size=tier_count, max_size=tier_count)
    weights = np.array(draw(st.lists(row.filter(any), min_size=1, max_size=20)))
    cost_matrix = np.array(draw(st.lists(row, min_size=tier_count, max_size=tier_count)))
    np.fill_diagonal(cost_matrix, 0)
    assume(cost_matrix.any())
    return weights, cost_matrix


def normalize_rows(weights):
    return weights / weights.sum(axis=1, keepdims=True)


@given(draw_weights_and_costs(), st.sampled_from([1, 1e-7, 0.1, 3, 7e7]))
def test_suggestions_are_the_exact_minimum_at_any_scale(case, scale):
    weights, cost_matrix = case
    expected = [
        min(
            range(len(cost_matrix)),
            key=lambda tier: (Fraction(int(row @ cost_matrix[:, tier]), int(row.sum())), -tier),
        )
        for row in weights
    ]
    assert (
        predict_min_cost_tier(normalize_rows(weights), cost_matrix * float(scale)).tolist()
        == expected
    )


@pytest.mark.parametrize("tier_count", range(2, 7))
def test_tiers_are_monotonic_in_the_miss_cost(tier_count):
    rng = np.random.default_rng(tier_count)
    tied = normalize_rows(
        rng.integers(0, 4, (500, tier_count)) + np.eye(tier_count)[rng.choice(tier_count, 500)]
    )
    probabilities = np.vstack([rng.dirichlet(np.full(tier_count, 0.2), 1500), tied])
    miss_costs = sorted({*np.geomspace(0.001, 1e6, 80), *range(1, 21), 0.5, 1.5})
    predictions = [
        predict_min_cost_tier(probabilities, make_cost_matrix(tier_count, cost))
        for cost in miss_costs
    ]
    steps = np.diff(predictions, axis=0)
    assert steps.min() == 0 < steps.max()


def test_miss_cost_is_recovered_from_a_proportional_matrix():
    assert get_miss_cost(3 * make_cost_matrix(4, 7.5)) == 7.5
    assert [get_miss_cost(preset.cost_matrix) for preset in get_cost_presets(3)] == [
        5,
        None,
        None,
        None,
    ]
    assert [get_miss_cost(preset.cost_matrix) for preset in get_cost_presets(2)] == [5, 1, 20, 0.05]
    assert get_miss_cost(np.array([[0, 0], [1, 0.0]])) is None
