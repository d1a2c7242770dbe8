import numpy as np
import pytest
from scipy.stats import binomtest

from core.policy.agreement import fit_probability_thresholds, measure_agreement
from core.policy.cohort import Cohort
from core.policy.costs import make_cost_matrix
from core.reporting.clear_cases import describe_batch
from tests.support.rosters import make_roster

COSTS = make_cost_matrix(3)
CONFIDENT = [0.97, 0.02, 0.01]


def make_past(probabilities, labels, groups=None):
    rows = np.arange(len(labels))
    table = make_roster(probabilities).cohort.table
    past = Cohort(
        table, np.array(probabilities), rows % 5, rows < 0, rows if groups is None else groups
    )
    vars(past)["labels"] = np.array(labels)
    return past


@pytest.mark.parametrize(
    ("agreed_count", "case_count"),
    [(12, 12), (16, 16), (27, 30), (87, 100), (88, 100), (810, 1000)],
)
def test_tier_has_clear_cases_only_if_the_lower_bound_reaches_the_rate(agreed_count, case_count):
    past = make_past([CONFIDENT] * case_count, (np.arange(case_count) >= agreed_count) * 1)
    lower_bound = binomtest(agreed_count, case_count).proportion_ci(method="wilson").low
    thresholds = fit_probability_thresholds(past, COSTS)
    assert np.isfinite(thresholds).tolist() == [lower_bound >= 0.8, False, False]


def test_rows_of_few_households_earn_no_clear_cases():
    past = make_past([CONFIDENT] * 100, [0] * 100, groups=np.arange(100) % 10)
    assert np.isinf(fit_probability_thresholds(past, COSTS)).all()


def test_threshold_rises_above_probabilities_that_were_unreliable():
    past = make_past([CONFIDENT] * 100 + [[0.89, 0.1, 0.01]] * 100, [0] * 150 + [1] * 50)
    assert fit_probability_thresholds(past, COSTS)[0] == 0.9


def test_rule_supports_its_tier_only_if_a_higher_one_is_improbable():
    agreement = measure_agreement(make_past([CONFIDENT], [0]), COSTS, np.full(3, np.inf))
    probabilities = np.array([[0.5, 0.45, 0.05], [0.4, 0.35, 0.25], [0.4, 0.35, 0.25], CONFIDENT])
    is_supported = agreement.find_supported_rows(
        probabilities, np.array([1, 1, 1, 0]), np.array([1, 1, 2, -1])
    )
    assert is_supported.tolist() == [True, False, True, False]


def test_batch_states_the_past_rate_and_the_expected_disagreements():
    past = make_past([CONFIDENT] * 200, [0] * 185 + [1] * 15)
    agreement = measure_agreement(past, COSTS, fit_probability_thresholds(past, COSTS))
    rate, expectation = describe_batch(make_roster([CONFIDENT] * 100), agreement)
    assert [rate.arguments[name] for name in ("agreed", "cases", "rate")] == [185, 200, 0.92]
    assert expectation.arguments == {"disagreements": 8, "students": 100}
