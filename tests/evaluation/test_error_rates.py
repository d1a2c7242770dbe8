import numpy as np
import pytest
from scipy.stats import binomtest

from core.evaluation.error_rates import (
    compute_error_rates,
    compute_group_rates,
    compute_trade_off_curve,
)
from core.ml.metrics import predict_min_cost_tier
from core.policy.costs import make_cost_matrix


def test_missed_and_wrongly_included_are_about_the_lowest_tier():
    labels, suggested = np.array([[0, 0, 0, 1, 1, 2, 2, 2], [0, 2, 0, 0, 2, 1, 0, 2]])
    rates = compute_error_rates(labels, suggested, np.arange(8), tier_count=3)
    assert (rates.missed.count, rates.missed.total) == (2, 5)
    assert (rates.wrongly_included.count, rates.wrongly_included.total) == (1, 3)
    assert rates.too_low_count == 1


@pytest.mark.parametrize(("count", "total"), [(0, 10), (3, 10), (10, 10), (120, 1000)])
@pytest.mark.parametrize("repeats", [1, 4])
def test_the_interval_is_wilsons_and_repeating_rows_does_not_narrow_it(count, total, repeats):
    households = np.repeat(np.arange(total), repeats)
    (rate,) = compute_group_rates(
        households < count, households, np.zeros_like(households), group_count=1
    )
    assert (rate.count, rate.total) == (count * repeats, total * repeats)
    wilson = binomtest(count, total).proportion_ci(method="wilson")
    assert (rate.low, rate.high) == pytest.approx(tuple(wilson), abs=1e-6)


def test_intervals_have_nominal_coverage_with_households_of_mixed_sizes():
    rng = np.random.default_rng(0)
    households = np.repeat(np.arange(120), rng.integers(1, 8, 120))
    rates = [
        compute_group_rates(
            (rng.random(120) < 0.15)[households], households, households * 0, group_count=1
        )[0]
        for _ in range(1000)
    ]
    assert 0.93 < np.mean([rate.low <= 0.15 <= rate.high for rate in rates]) < 0.98


@pytest.mark.parametrize("tier_count", [2, 5])
def test_trade_off_curve_matches_predictions_at_each_miss_cost(tier_count):
    rng = np.random.default_rng(1)
    probabilities, labels = rng.dirichlet(np.ones(tier_count), 400), rng.choice(tier_count, 400)
    curve = compute_trade_off_curve(probabilities, labels)
    for cost, missed, included in zip(*vars(curve).values(), strict=True):
        suggested = predict_min_cost_tier(probabilities, make_cost_matrix(tier_count, cost))
        assert missed == np.sum((labels > 0) & (suggested == 0))
        assert included == np.sum((labels == 0) & (suggested > 0))
