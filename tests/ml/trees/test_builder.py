from dataclasses import replace

import numpy as np
import pytest
from sklearn.tree import DecisionTreeClassifier

from core.ml.encoding import EncodedDataset
from core.ml.trees.adaboost import AdaBoost
from core.ml.trees.builder import BinnedDataset, TreeBuilder, get_node_tier_weights, pack_weights
from core.ml.trees.classifiers import fit_bagged_trees, fit_decision_tree
from core.ml.trees.forest import Forest
from tests.support.datasets import make_synthetic_dataset


@pytest.mark.parametrize(
    ("max_splits", "min_samples_leaf", "missing_rate"), [(1, 1, 0), (12, 1, 0), (9, 40, 0.2)]
)
def test_weighted_tree_matches_scikit_learn(max_splits, min_samples_leaf, missing_rate):
    rng = np.random.default_rng(max_splits)
    x = rng.integers(30, size=(900, 4)).astype(float)
    y = np.sort(rng.integers(3, size=900))
    x[:, 0] += 4 * y
    x[:, 1] -= 6 * (y == 1)
    x[rng.random(x.shape) < missing_rate * y[:, None]] = np.nan
    weights = rng.integers(1, 1000, size=900)
    binned = BinnedDataset.from_dataset(
        EncodedDataset(x, y, np.arange(900), np.zeros(4, dtype=bool), 3)
    )
    builder = TreeBuilder(binned, max_splits=max_splits, min_samples_leaf=min_samples_leaf)
    trees = [builder.fit_tree(pack_weights(weights), np.arange(900, dtype=np.uint32))]
    actual = builder.build_forest(trees, get_node_tier_weights(trees)).decision_function(
        binned.codes
    )

    reference = DecisionTreeClassifier(
        max_leaf_nodes=max_splits + 1, min_samples_leaf=min_samples_leaf
    )
    expected = reference.fit(x, y, sample_weight=weights).predict_proba(x)
    assert actual / actual.sum(axis=1, keepdims=True) == pytest.approx(expected)


def test_random_split_leaf_totals_match_traversal():
    binned = BinnedDataset.from_dataset(make_synthetic_dataset())
    builder = TreeBuilder(binned, max_splits=30, min_samples_leaf=7, random_split_count=2, seed=1)
    trees = [
        builder.fit_tree(pack_weights(np.ones(500, dtype=int)), np.arange(500, dtype=np.uint32))
    ]
    forest = builder.build_forest(trees, get_node_tier_weights(trees))
    numbered = replace(forest, leaf_values=np.arange(31, dtype=np.float32)[:, None])
    counts = np.zeros((31, 3))
    np.add.at(counts, (numbered.decision_function(binned.codes)[:, 0].astype(int), binned.y), 1)
    assert np.array_equal(counts, forest.leaf_values)
    assert counts.sum(axis=1).min() >= 7


def test_staged_adaboost_matches_single_fit():
    binned = BinnedDataset.from_dataset(make_synthetic_dataset())
    staged, single = (AdaBoost(binned, learning_rate=0.3, max_splits=6) for _ in range(2))
    joined = Forest.concatenate([staged.fit_trees(4), staged.fit_trees(7)])
    assert np.array_equal(
        joined.decision_function(binned.codes), single.fit_trees(11).decision_function(binned.codes)
    )


def test_bagging_beats_single_tree_on_test_set():
    train, test = make_synthetic_dataset(), make_synthetic_dataset(3000, seed=1)
    single_tree_accuracy = np.mean(fit_decision_tree(train).predict(test.x) == test.y)
    assert (
        np.mean(fit_bagged_trees(train, seed=0).predict(test.x) == test.y)
        > single_tree_accuracy + 0.02
    )
