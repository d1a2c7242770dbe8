"""AdaBoost.M2 (Freund and Schapire 1997), which with two tiers and hard votes is M1."""

import math

import numpy as np

from ...arrays import FloatArray, IntArray
from ..jit import compile_kernel
from .builder import BinnedDataset, TreeBuilder
from .forest import Forest
from .split_kernels import (
    BEGIN,
    CHILD,
    COUNT_BITS,
    COUNT_MASK,
    TOTAL_WEIGHT,
    IndexArray,
)

_MIN_ERROR = 1e-10  # a perfect tree would otherwise get an infinite vote


class AdaBoost:
    """A tier's score is Σ α h(x, tier). The (K,) `tier_weights` set the initial row weights."""

    def __init__(
        self,
        binned: BinnedDataset,
        *,
        learning_rate: float,
        max_splits: int,
        min_samples_leaf: int = 1,
        tier_weights: FloatArray | None = None,
    ) -> None:
        self._builder = TreeBuilder(
            binned, max_splits=max_splits, min_samples_leaf=min_samples_leaf
        )
        self._learning_rate = float(learning_rate)
        weights = np.ones(len(binned.y)) if tier_weights is None else tier_weights[binned.y]
        weights = weights / weights.sum()
        is_wrong_tier = binned.y[:, None] != np.arange(binned.tier_count)
        self._pair_weights = is_wrong_tier * weights[:, None] / (binned.tier_count - 1)
        self._packed_weights = (((weights * TOTAL_WEIGHT).astype(np.int64) + 1) << COUNT_BITS) | 1

    def fit_trees(self, n_estimators: int) -> Forest:
        """Run `n_estimators` more boosting rounds and return their trees."""
        trees, votes = [], []
        for _ in range(n_estimators):
            rows = np.arange(len(self._packed_weights), dtype=np.uint32)
            tree = self._builder.fit_tree(self._packed_weights, rows)
            tree_votes = np.zeros(tree.totals.shape)
            _update_weights(
                tree.nodes,
                tree.totals,
                rows,
                self._learning_rate,
                self._pair_weights,
                self._packed_weights,
                tree_votes,
            )
            trees.append(tree)
            votes.append(tree_votes)
        return self._builder.build_forest(trees, np.concatenate(votes))


@compile_kernel(nogil=True, error_model="numpy")
def _update_weights(
    nodes: IntArray,
    totals: IntArray,
    rows: IndexArray,
    learning_rate: float,
    pair_weights: FloatArray,
    packed_weights: IntArray,
    votes: FloatArray,
) -> None:
    """Write each leaf's α h to `votes`; update the (n, K) weights D and `packed_weights`."""
    tier_count = totals.shape[1]
    # Each leaf's sum of D, by true tier and wrong tier, gives both ε and the next normalizer.
    leaf_weights = np.empty((len(nodes), tier_count, tier_count), np.float64)
    error = 0.0
    for node in range(len(nodes)):
        if nodes[node, CHILD]:
            continue
        weight = 0
        for tier in range(tier_count):
            weight += totals[node, tier] >> COUNT_BITS
        for tier in range(tier_count):
            votes[node, tier] = (totals[node, tier] >> COUNT_BITS) / weight
        if tier_count == 2:
            votes[node, 1] = votes[node, 1] >= 0.5
            votes[node, 0] = 1 - votes[node, 1]
        start = nodes[node, BEGIN]
        for true_tier in range(tier_count):
            end = start + (totals[node, true_tier] & COUNT_MASK)
            for wrong_tier in range(tier_count):
                total = 0.0
                if wrong_tier != true_tier:
                    for index in range(np.uint64(start), np.uint64(end)):
                        total += pair_weights[rows[index], wrong_tier]
                leaf_weights[node, true_tier, wrong_tier] = total
                error += total * (1 - votes[node, true_tier] + votes[node, wrong_tier]) / 2
            start = end
    error = _MIN_ERROR if error < _MIN_ERROR else error
    alpha = learning_rate / 2 * math.log((1 - error) / error) if error < 0.5 else 0.0

    normalizer = 0.0
    for node in range(len(nodes)):
        if nodes[node, CHILD]:
            continue
        for true_tier in range(tier_count):
            for wrong_tier in range(tier_count):
                factor = math.exp(alpha * (votes[node, wrong_tier] - votes[node, true_tier]))
                normalizer += leaf_weights[node, true_tier, wrong_tier] * factor
                leaf_weights[node, true_tier, wrong_tier] = factor
    for node in range(len(nodes)):
        if nodes[node, CHILD]:
            continue
        start = nodes[node, BEGIN]
        for true_tier in range(tier_count):
            votes[node, true_tier] *= alpha
            end = start + (totals[node, true_tier] & COUNT_MASK)
            factors = leaf_weights[node, true_tier]
            for wrong_tier in range(tier_count):
                factors[wrong_tier] /= normalizer
            for index in range(np.uint64(start), np.uint64(end)):
                row = rows[index]
                total = 0.0
                for wrong_tier in range(tier_count):
                    pair_weights[row, wrong_tier] *= factors[wrong_tier]
                    total += pair_weights[row, wrong_tier]
                packed_weights[row] = ((int(total * TOTAL_WEIGHT) + 1) << COUNT_BITS) | 1
            start = end
