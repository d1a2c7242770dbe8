from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from core.evaluation.fairness import (
    FAMILY_WISE_ERROR_RATE,
    FairnessMetric,
    GroupColumn,
    PastOutcomes,
    compare_groups,
)


def simulate_fair_study(
    seed,
    *,
    household_count=2000,
    shares=(1, 1, 1, 1),
    max_household_size=1,
    mean_logit=-1.0,
    group_shift=0.0,
    logit_scale=1.0,
):
    """`group_shift` raises the need of group g0; a `logit_scale` below 1 is underconfident."""
    rng = np.random.default_rng(seed)
    group = rng.choice(len(shares), household_count, p=np.divide(shares, sum(shares)))
    logits = rng.normal(mean_logit, 1.5, household_count) + group_shift * (group == 0)
    recognized, expected = rng.random(household_count) < expit(logits), expit(logit_scale * logits)
    households = np.repeat(
        np.arange(household_count), rng.integers(1, max_household_size + 1, household_count)
    )
    names = pd.Series([f"g{index}" for index in range(len(shares))]).take(group[households])
    outcomes = PastOutcomes(households, recognized[households], expected[households] > 1 / 6)
    return outcomes, GroupColumn("column", names, expected[households])


def find_gap_groups(outcomes, column, metric=None):
    return [
        row.group
        for gap_metric, row in compare_groups(outcomes, [column])[0].gaps
        if metric in (None, gap_metric)
    ]


@pytest.mark.parametrize(
    "options",
    [
        {"shares": (1, 1)},
        {"shares": (1, 1, 1), "household_count": 200},
        {"shares": (100, 30, *[2] * 20), "mean_logit": -3.0},
        {"max_household_size": 6, "household_count": 600},
    ],
    ids=["two groups", "small study", "many small groups and rare need", "households"],
)
@pytest.mark.slow
def test_false_positive_rate_is_within_the_stated_rate(options):
    assert (
        np.mean(
            [bool(find_gap_groups(*simulate_fair_study(seed, **options))) for seed in range(300)]
        )
        <= FAMILY_WISE_ERROR_RATE
    )


@pytest.mark.slow
def test_needier_group_and_underconfident_model_are_not_reported_as_bias():
    studies = (
        simulate_fair_study(seed, household_count=5000, group_shift=1.0, logit_scale=0.6)
        for seed in range(100)
    )
    assert (
        np.mean([bool(find_gap_groups(*study, FairnessMetric.RECOGNIZED)) for study in studies])
        <= FAMILY_WISE_ERROR_RATE
    )


@pytest.mark.parametrize("shares", [(1, 1), (1, 1, 1, 1, 1)])
@pytest.mark.parametrize("metric", FairnessMetric)
def test_injected_bias_is_attributed_to_the_right_group(metric, shares):
    detected = []
    for seed in range(20):
        outcomes, column = simulate_fair_study(seed, household_count=5000, shares=shares)
        random_values = np.random.default_rng(seed + 100).random(5000)
        is_affected = (column.groups == "g1").to_numpy() & (random_values < 0.35)
        change = {
            FairnessMetric.MISSED: {"included": outcomes.included & ~is_affected},
            FairnessMetric.WRONGLY_INCLUDED: {"included": outcomes.included | is_affected},
            FairnessMetric.RECOGNIZED: {"recognized": outcomes.recognized & ~is_affected},
        }[metric]
        detected.append(find_gap_groups(replace(outcomes, **change), column, metric))
    assert all("g1" in groups for groups in detected)
    assert detected.count(["g1"]) >= 18


def test_group_with_no_recognized_students_is_detected():
    outcomes, column = simulate_fair_study(0, shares=(10, 10, 1))
    biased = replace(outcomes, recognized=outcomes.recognized & (column.groups != "g2").to_numpy())
    assert find_gap_groups(biased, column, FairnessMetric.RECOGNIZED) == ["g2"]


@pytest.mark.slow
def test_false_positive_rate_holds_across_many_columns():
    false_positives = []
    for seed in range(150):
        outcomes, column = simulate_fair_study(seed, shares=(1, 1))
        columns = [
            replace(column, groups=column.groups.sample(frac=1, random_state=index))
            for index in range(8)
        ]
        false_positives.append(
            any(comparison.gaps for comparison in compare_groups(outcomes, columns))
        )
    assert np.mean(false_positives) <= FAMILY_WISE_ERROR_RATE
