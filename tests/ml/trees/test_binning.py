import numpy as np

from core.ml.encoding import EncodedDataset
from core.ml.trees.binning import MISSING_CODE, Bins
from core.ml.trees.classifiers import fit_decision_tree


def make_column_dataset(values, y, *, categorical=False):
    x = np.array(values, dtype=float)[:, None]
    return EncodedDataset(x, np.array(y, dtype=int), np.arange(len(y)), np.array([categorical]), 2)


def encode_values(dataset, values):
    return Bins.fit(dataset).transform(np.array(values, dtype=float)[:, None])[:, 0].tolist()


def test_thresholds_are_inclusive_midpoints():
    dataset = make_column_dataset([1, 2, 4], [0, 0, 1])
    assert encode_values(dataset, [-np.inf, 1.5, 1.5000001, 3, 3.0000001, np.inf]) == [
        1,
        1,
        2,
        2,
        3,
        3,
    ]


def test_missing_code_requires_missing_training_values():
    assert encode_values(make_column_dataset([1, 2, 3] + [np.nan] * 5, [0, 1] * 4), [np.nan]) == [
        MISSING_CODE
    ]
    assert encode_values(make_column_dataset([1, 2, 3], [0, 1, 0]), [np.nan, 2]) == [2, 2]


def test_frequent_value_does_not_consume_bins():
    values = np.append(np.zeros(9000), np.arange(1, 1001))
    assert len(set(encode_values(make_column_dataset(values, np.arange(10000) % 2), values))) > 50


def test_label_threshold_is_a_bin_edge():
    income = np.random.default_rng(0).lognormal(9, 1, 5000)
    dataset = make_column_dataset(income, income < 3333)
    assert np.array_equal(fit_decision_tree(dataset, max_splits=1).predict(dataset.x), dataset.y)


def test_categories_are_ordered_by_mean_tier():
    values = [0] * 20 + [1] * 20 + [2] * 20 + [3, 4, 5, 6, 7]
    y = [0, 1] * 10 + [1] * 20 + [0] * 20 + [1] * 5
    dataset = make_column_dataset(values, y, categorical=True)
    assert encode_values(dataset, [2, 0, 1]) == [1, 2, 3]


def test_rare_and_unseen_categories_are_coded_as_missing():
    dataset = make_column_dataset([0] * 20 + [1, 2, 3, 4, 5], [0] * 20 + [1] * 5, categorical=True)
    assert encode_values(dataset, [3, 99, np.nan]) == [MISSING_CODE] * 3
