import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris

from core.ml.encoding import EncodedDataset
from core.ml.trees.adaboost import AdaBoost
from core.ml.trees.builder import BinnedDataset
from core.ml.trees.classifiers import fit_boosted_trees
from tests.support.datasets import make_synthetic_dataset


def fit_stump_scores(x, y):
    dataset = EncodedDataset(x, y, np.arange(len(y)), np.zeros(x.shape[1], dtype=bool), y.max() + 1)
    binned = BinnedDataset.from_dataset(dataset, max_bins=len(y))
    return (
        AdaBoost(binned, learning_rate=1, max_splits=1)
        .fit_trees(100)
        .decision_function(binned.bins.transform(x))
    )


def test_m2_matches_mathworks_iris_margins():
    x, y = load_iris(return_X_y=True)
    scores = fit_stump_scores(x, y)
    is_true_tier = np.eye(3, dtype=bool)[y]
    margins = scores[is_true_tier] - np.where(is_true_tier, -np.inf, scores).max(axis=1)
    assert np.sum(margins < 0) == 5
    summary = [margins.min(), margins.mean(), margins.max()]
    assert summary == pytest.approx([-0.5674, 3.2486, 4.6245], abs=1e-4)


def test_m1_matches_mathworks_ionosphere_margin(shared):
    frame = pd.read_csv(shared / "data/ionosphere.csv", header=None)
    y = (frame.pop(34) == "g").to_numpy(dtype=np.int64)
    scores = fit_stump_scores(frame.to_numpy(dtype=float), y)
    margins = 2 * (2 * y - 1) * (scores[:, 1] - scores[:, 0])
    assert margins[-11:].mean() == pytest.approx(8.3310, abs=1e-4)


def test_tier_weight_increases_predictions_of_that_tier():
    dataset = make_synthetic_dataset()
    unweighted = fit_boosted_trees(dataset, max_splits=2).predict(dataset.x)
    weighted = fit_boosted_trees(dataset, max_splits=2, tier_weights=np.array([1, 1, 20])).predict(
        dataset.x
    )
    assert np.sum(weighted == 2) > 1.5 * np.sum(unweighted == 2)


@pytest.mark.parametrize("tier_count", [2, 3])
def test_zero_error_trees_have_finite_scores(tier_count):
    y = np.arange(60) % tier_count
    dataset = EncodedDataset(y[:, None] * 1.0, y, np.arange(60), np.array([False]), tier_count)
    model = fit_boosted_trees(dataset, n_estimators=500, learning_rate=1)
    assert np.isfinite(model.forest.leaf_values).all()
    assert np.array_equal(model.predict(dataset.x), y)
