import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.evaluation.anonymity import MIN_GROUP_SIZE, pool_small_groups
from core.evaluation.fairness import (
    FairnessMetric,
    GroupColumn,
    PastOutcomes,
    compare_groups,
)


@given(st.lists(st.integers(1, 60), min_size=1, max_size=7), st.integers(0, 99))
def test_reported_groups_and_remainders_meet_the_minimum_size(sizes, seed):
    rng, student_count = np.random.default_rng(seed), sum(sizes)
    groups = pd.Series(np.repeat([f"g{index}" for index in range(len(sizes))], sizes))
    recognized, included = rng.random((2, student_count)) < 0.4
    outcomes = PastOutcomes(np.arange(student_count), recognized, included)
    (comparison,) = compare_groups(outcomes, [GroupColumn("column", groups, included * 0.5)])
    totals = dict(
        zip(FairnessMetric, (recognized.sum(), (~recognized).sum(), student_count), strict=True)
    )
    named_overall = {row.group for row in comparison.rates_by_metric[FairnessMetric.RECOGNIZED]}
    for metric, rows in comparison.rates_by_metric.items():
        assert all(row.rate.total >= MIN_GROUP_SIZE for row in rows)
        assert sum(row.rate.total for row in rows) in (0, totals[metric])
        assert {row.group for row in rows} - {None} <= named_overall


def test_one_small_group_is_pooled_with_the_next_smallest():
    groups = pd.Series(["large"] * 200 + ["middle"] * 50 + [""] * 80 + ["tiny"] * 3)
    half = np.arange(333) % 2 == 0
    (comparison,) = compare_groups(
        PastOutcomes(np.arange(333), half, half), [GroupColumn("c", groups, half * 0.5)]
    )
    shown = [
        (row.group, row.rate.total) for row in comparison.rates_by_metric[FairnessMetric.RECOGNIZED]
    ]
    assert shown == [("", 80), ("large", 200), (None, 53)]


@pytest.mark.parametrize("outlier_count", [0, 2])
def test_subtracting_nested_groups_leaves_no_small_remainder(outlier_count):
    classes_shown = 0
    for seed in range(100):
        rng = np.random.default_rng(seed)
        classes = np.repeat(np.arange(1, 17), rng.integers(1, 40, 16))
        colleges = classes % 4 + 1
        colleges[rng.choice(len(classes), outlier_count)] = 1
        shown = [
            [set(np.flatnonzero(groups == group)) for group in set(groups)]
            for groups in pool_small_groups([colleges, classes])
        ]
        classes_shown += len(shown[1])
        for outer, inner in (shown, shown[::-1]):
            for group in outer:
                remainder = group.difference(*(part for part in inner if part <= group))
                assert not 0 < len(remainder) < MIN_GROUP_SIZE
    assert classes_shown > 100 * 6
