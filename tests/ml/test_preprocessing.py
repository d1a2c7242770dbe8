import numpy as np
import pytest
from scipy.stats import rankdata, zscore

from core.ml.preprocessing import MAX_CATEGORY_COUNT, FeatureScaler
from core.storage.codec import decode_value, encode_value

NUMBER = np.array([False])
SKEWED = np.random.default_rng(0).lognormal(0, 2, (500, 1))
MIXED = np.array([[1, 0], [2, 0], [9, 1], [np.nan, np.nan]])


def test_standardization_matches_z_scores():
    assert FeatureScaler.fit(SKEWED, NUMBER).transform(SKEWED) == pytest.approx(zscore(SKEWED))


def test_rank_scaling_matches_standardized_ranks():
    scaled = FeatureScaler.fit(SKEWED, NUMBER, ranks=True).transform(SKEWED)
    assert scaled[:, 0] == pytest.approx(zscore(rankdata(SKEWED)), abs=0.06)


def test_rank_scaling_preserves_rare_binary_value():
    x = (np.arange(1000.0) == 0).astype(float)[:, None]
    assert FeatureScaler.fit(x, NUMBER, ranks=True).transform(x) == pytest.approx(zscore(x))


@pytest.mark.parametrize("ranks", [False, True])
def test_missing_value_is_imputed_with_training_median(ranks):
    scaler = FeatureScaler.fit(np.array([[1.0], [2], [9]]), NUMBER, ranks=ranks)
    missing, median, _ = scaler.transform(np.array([[np.nan], [2], [500]]))
    assert missing == median


@pytest.mark.parametrize("value", [np.nan, 7.0])
def test_constant_column_transforms_to_zero(value):
    scaler = FeatureScaler.fit(np.full((5, 1), value), NUMBER)
    assert not scaler.transform(np.array([[np.nan], [3.0]])).any()


def test_indicators_encode_known_categories_and_missing_values():
    scaler = FeatureScaler.fit(MIXED, np.array([False, True]), add_missing_indicators=True)
    stored = decode_value(encode_value(scaler), FeatureScaler)
    assert stored.source_columns.tolist() == [0, 0, 1, 1, 1]
    assert stored.transform(np.array([[np.nan, 1], [2, 5], [2, np.nan]]))[:, 1:].tolist() == [
        [1, 0, 1, 0],
        [0, 0, 0, 0],
        [0, 0, 0, 1],
    ]


def test_indicators_are_limited_to_most_frequent_categories():
    x = np.r_[np.arange(200.0), 150, 150][:, None]
    scaler = FeatureScaler.fit(x, np.array([True]))
    assert len(scaler.indicator_codes) == MAX_CATEGORY_COUNT
    assert scaler.indicator_codes[0] == 150
