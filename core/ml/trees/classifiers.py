"""Uncalibrated tree classifiers that predict the tier with the highest score."""

from dataclasses import dataclass

import numpy as np

from ...arrays import FloatArray, IntArray
from ..encoding import EncodedDataset
from .adaboost import AdaBoost
from .bagging import Bagging
from .binning import Bins
from .builder import BinnedDataset, TreeBuilder, get_node_tier_weights, pack_weights
from .forest import Forest

_MAX_BAGGING_SPLITS = 2048


@dataclass(frozen=True, eq=False)
class TreeClassifier:
    bins: Bins
    forest: Forest

    def predict(self, x: FloatArray) -> IntArray:
        """Return (n,) tier indices for (n, p) encoded rows."""
        return np.asarray(
            self.forest.decision_function(self.bins.transform(x)).argmax(axis=1), dtype=np.int64
        )


def fit_decision_tree(train: EncodedDataset, *, max_splits: int = 100) -> TreeClassifier:
    """Fit one Gini tree by best-first growth."""
    binned = BinnedDataset.from_dataset(train)
    builder = TreeBuilder(binned, max_splits=max_splits, min_samples_leaf=1)
    packed_weights = pack_weights(np.ones(len(train), dtype=np.int64))
    trees = [builder.fit_tree(packed_weights, np.arange(len(train), dtype=np.uint32))]
    return TreeClassifier(binned.bins, builder.build_forest(trees, get_node_tier_weights(trees)))


def fit_boosted_trees(
    train: EncodedDataset,
    *,
    n_estimators: int = 30,
    max_splits: int = 20,
    learning_rate: float = 0.1,
    min_samples_leaf: int = 1,
    tier_weights: FloatArray | None = None,
) -> TreeClassifier:
    """Fit AdaBoost.M1 for two tiers or M2 for more. `tier_weights` is (K,)."""
    binned = BinnedDataset.from_dataset(train)
    ensemble = AdaBoost(
        binned,
        learning_rate=learning_rate,
        max_splits=max_splits,
        min_samples_leaf=min_samples_leaf,
        tier_weights=tier_weights,
    )
    return TreeClassifier(binned.bins, ensemble.fit_trees(n_estimators))


def fit_bagged_trees(train: EncodedDataset, *, n_estimators: int = 30, seed: int) -> TreeClassifier:
    """Fit `n_estimators` deep randomized trees, each to a subsample of the groups."""
    binned = BinnedDataset.from_dataset(train)
    ensemble = Bagging(
        binned, max_splits=_MAX_BAGGING_SPLITS, min_samples_leaf=1, max_features=1.0, seed=seed
    )
    return TreeClassifier(binned.bins, ensemble.fit_trees(n_estimators))
