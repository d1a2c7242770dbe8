import numpy as np
import pytest

from core.errors import InvalidInputError
from core.ml.metrics import predict_min_cost_tier
from core.policy.cost_solver import solve_costs_for_head_counts, solve_costs_for_miss_rate
from core.policy.costs import get_miss_cost, make_cost_matrix, validate_cost_matrix


def make_probabilities(tier_count, seed, student_count=600):
    """Probabilities that follow one underlying need, as a model's do, with some noise."""
    rng = np.random.default_rng(seed)
    logits = -((rng.normal(0.5, 1.2, (student_count, 1)) - np.arange(tier_count)) ** 2) / 2
    odds = np.exp(logits + rng.normal(0, 0.4, logits.shape))
    return odds / odds.sum(axis=1, keepdims=True), rng


def count_tiers(probabilities, cost_matrix, min_tiers):
    tier_count = len(cost_matrix)
    suggested = predict_min_cost_tier(probabilities, validate_cost_matrix(cost_matrix, tier_count))
    return np.bincount(np.maximum(suggested, min_tiers), minlength=tier_count).tolist()


@pytest.mark.parametrize("tier_count", range(2, 7))
@pytest.mark.parametrize("with_rules", [False, True])
def test_any_head_counts_are_reached_with_distinct_probabilities(tier_count, with_rules):
    for seed in range(6):
        probabilities, rng = make_probabilities(tier_count, seed)
        min_tiers = np.full(600, -1)
        if with_rules:
            min_tiers[:30] = rng.integers(1, tier_count, 30)
        unconstrained_counts = rng.multinomial(
            np.sum(min_tiers < 0), rng.dirichlet(np.ones(tier_count))
        )
        expected = (
            unconstrained_counts + np.bincount(min_tiers[min_tiers > 0], minlength=tier_count)
        ).tolist()
        solution = solve_costs_for_head_counts(probabilities, min_tiers, expected[1:])
        assert count_tiers(probabilities, solution.cost_matrix, min_tiers) == expected
        assert solution.is_target_met


@pytest.mark.parametrize("expected", [[600, 0, 0], [0, 0, 600], [0, 600, 0], [400, 0, 200]])
def test_a_tier_can_be_emptied(expected):
    probabilities, min_tiers = make_probabilities(3, 0)[0], np.full(600, -1)
    solution = solve_costs_for_head_counts(probabilities, min_tiers, expected[1:])
    assert count_tiers(probabilities, solution.cost_matrix, min_tiers) == expected


def test_single_miss_cost_is_preferred():
    probabilities, min_tiers = make_probabilities(2, 0)[0], np.full(600, -1)
    expected = count_tiers(probabilities, make_cost_matrix(2, 3), min_tiers)
    assert (
        get_miss_cost(
            solve_costs_for_head_counts(probabilities, min_tiers, expected[1:]).cost_matrix
        )
        == 3
    )


def test_tied_probabilities_give_the_nearest_head_counts():
    probabilities = np.repeat([[0.9, 0.05, 0.05], [0.3, 0.6, 0.1], [0.1, 0.2, 0.7]], 10, axis=0)
    min_tiers = np.full(30, -1)
    solution = solve_costs_for_head_counts(probabilities, min_tiers, [12, 9])
    assert not solution.is_target_met
    assert count_tiers(probabilities, solution.cost_matrix, min_tiers) == [10, 10, 10]


def test_head_counts_respect_rule_tiers():
    probabilities, min_tiers = make_probabilities(3, 0)[0], np.where(np.arange(600) < 50, 2, -1)
    solution = solve_costs_for_head_counts(probabilities, min_tiers, [130, 20])
    assert not solution.is_target_met
    assert count_tiers(probabilities, solution.cost_matrix, min_tiers) == [450, 100, 50]


def test_head_counts_above_the_student_count_are_rejected():
    with pytest.raises(InvalidInputError, match=r"601.*600") as error:
        solve_costs_for_head_counts(make_probabilities(3, 0)[0], np.full(600, -1), [600, 1])
    assert error.value.identifier == "head_counts_too_large"


@pytest.mark.parametrize("tier_count", [2, 4])
@pytest.mark.parametrize("percent", [0, 1, 7.5, 29, 60])
def test_solved_miss_cost_is_minimal_for_the_miss_rate(tier_count, percent):
    probabilities, rng = make_probabilities(tier_count, 3)
    labels = np.array([rng.choice(tier_count, p=row) for row in probabilities])

    def compute_miss_percent(cost_matrix):
        return 100 * np.mean(predict_min_cost_tier(probabilities[labels > 0], cost_matrix) == 0)

    solution = solve_costs_for_miss_rate(probabilities, labels, percent)
    assert solution.is_target_met
    assert (
        compute_miss_percent(solution.cost_matrix)
        <= percent
        < compute_miss_percent(
            make_cost_matrix(tier_count, get_miss_cost(solution.cost_matrix) * 0.9)
        )
    )


def test_zero_need_probability_is_missed_at_any_cost():
    probabilities = np.array([[1.0, 0.0], [0.5, 0.5]])
    assert not solve_costs_for_miss_rate(probabilities, np.array([1, 1]), 10).is_target_met
    assert solve_costs_for_miss_rate(probabilities, np.array([1, 1]), 50).is_target_met
