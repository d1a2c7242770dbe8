"""Bagging with random splits, as in extremely randomized trees (Geurts et al. 2006)."""

import math

import numpy as np

from .builder import BinnedDataset, TreeBuilder, get_node_tier_weights, pack_weights
from .forest import Forest

_SUBSAMPLE_FRACTION = 0.7  # of the groups, for each tree


class Bagging:
    """Each tree adds its leaf's tier proportions. `max_features` is a fraction of the columns."""

    def __init__(
        self,
        binned: BinnedDataset,
        *,
        max_splits: int,
        min_samples_leaf: int,
        max_features: float,
        seed: int,
    ) -> None:
        self._binned = binned
        self._rng = np.random.default_rng(seed)
        random_split_count = math.ceil(max_features * len(binned.views))
        builder_seed = int(self._rng.integers(1 << 62))
        self._builder = TreeBuilder(
            binned,
            max_splits=max_splits,
            min_samples_leaf=min_samples_leaf,
            random_split_count=random_split_count,
            seed=builder_seed,
        )
        self._packed_weights = pack_weights(np.ones(len(binned.y), dtype=np.int64))

    def fit_trees(self, n_estimators: int) -> Forest:
        """Fit and return `n_estimators` more trees."""
        groups = self._binned.groups
        trees = []
        for _ in range(n_estimators):
            random_values = self._rng.random(groups.max() + 1)
            in_bag = random_values <= max(_SUBSAMPLE_FRACTION, random_values.min())
            rows = np.flatnonzero(in_bag[groups]).astype(np.uint32)
            trees.append(self._builder.fit_tree(self._packed_weights, rows))
        weights = get_node_tier_weights(trees)
        return self._builder.build_forest(trees, weights / weights.sum(axis=1, keepdims=True))
