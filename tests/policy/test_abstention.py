from dataclasses import replace

import numpy as np
import pytest

from core.policy.abstention import AbstentionReason, ReferenceDistribution
from core.storage import codec

NO_CATEGORIES = np.zeros(4, dtype=bool)
IMPORTANCE = np.array([6.0, 2, 1, 1])


def make_students(count, seed):
    """Income, meals, spending that follows the meals, and a rare yes."""
    rng = np.random.default_rng(seed)
    meals = rng.uniform(100, 900, count)
    spending = meals * rng.normal(8, 0.3, count)
    return np.c_[rng.lognormal(8, 0.8, count), meals, spending, rng.random(count) < 0.01]


@pytest.mark.parametrize(("past_count", "max_share"), [(300, 0.03), (10_000, 0.003)])
def test_ordinary_students_rarely_cause_abstention(past_count, max_share):
    distribution = ReferenceDistribution.fit(
        make_students(past_count, 0), NO_CATEGORIES, IMPORTANCE
    )
    assert (
        distribution.get_abstention_reasons(make_students(5000, 1)).astype(bool).mean() < max_share
    )


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([3000, 500, 4000, 1], AbstentionReason.NONE),
        ([3000, np.nan, np.nan, 0], AbstentionReason.NONE),
        ([3000, np.nan, 7300, 0], AbstentionReason.NONE),
        ([np.nan, 500, 4000, 0], AbstentionReason.TOO_LITTLE_DATA),
        ([np.nan] * 4, AbstentionReason.TOO_LITTLE_DATA),
        ([900_000, 500, 4000, 0], AbstentionReason.OUT_OF_DISTRIBUTION),
        ([0, 500, 4000, 0], AbstentionReason.NONE),
        ([200, 500, 4000, 0], AbstentionReason.NONE),
        ([8.5, 500, 4000, 0], AbstentionReason.OUT_OF_DISTRIBUTION),
        ([-5, 500, 4000, 0], AbstentionReason.OUT_OF_DISTRIBUTION),
        ([3000, 110, 7000, 0], AbstentionReason.OUT_OF_DISTRIBUTION),
    ],
)
def test_abstention_requires_known_and_plausible_values(values, expected):
    past = make_students(5000, 0)
    past[:3, 0] = 99_999_999, 1.2, 0
    past[3:200, 0] = 0
    assert (
        ReferenceDistribution.fit(past, NO_CATEGORIES, IMPORTANCE).get_abstention_reasons(
            np.array([values], float)
        )[0]
        == expected
    )


def test_a_distribution_stored_without_magnitudes_still_marks_tiny_values():
    distribution = ReferenceDistribution.fit(make_students(5000, 0), NO_CATEGORIES, IMPORTANCE)
    x = np.array([[3000, 500, 4000, 0], [0.3, 500, 4000, 0]])
    for stored in (distribution, replace(distribution, min_magnitude=None)):
        assert codec.decode_value(
            codec.encode_value(stored), ReferenceDistribution
        ).get_abstention_reasons(x).tolist() == [0, AbstentionReason.OUT_OF_DISTRIBUTION]


def test_a_blank_in_a_usually_blank_column_causes_no_abstention():
    past = make_students(1000, 0)
    past[200:, 0] = np.nan
    assert AbstentionReason.TOO_LITTLE_DATA not in ReferenceDistribution.fit(
        past, NO_CATEGORIES, IMPORTANCE
    ).get_abstention_reasons(past)


def test_categories_alone_are_supported():
    distribution = ReferenceDistribution.fit(
        np.array([[0.0], [1.0]]), np.array([True]), np.zeros(1)
    )
    assert distribution.get_abstention_reasons(np.array([[1.0], [np.nan]])).tolist() == [
        0,
        AbstentionReason.TOO_LITTLE_DATA,
    ]
