"""The training data layout of the tree kernels, and their Python interface."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ...arrays import BoolArray, FloatArray, IntArray
from ..encoding import EncodedDataset
from . import split_kernels
from .binning import MAX_BINS, MISSING_CODE, Bins, CodeArray
from .forest import LEAF, Forest
from .split_kernels import CHILD, COUNT_BITS, THRESHOLD, VIEW, IndexArray


class IncrementalEnsemble(Protocol):
    def fit_trees(self, n_estimators: int) -> Forest:
        """Fit and return `n_estimators` more rounds. Batching does not affect the result."""


@dataclass(frozen=True, eq=False)
class BinnedDataset:
    """Binned training rows, sorted by tier.

    The kernels have no concept of missing values. They operate on *views*: every column with
    missing values ordered first, and a copy of each incomplete column with them ordered last.
    """

    bins: Bins
    codes: CodeArray  # (n, p)
    y: IntArray
    groups: IntArray
    tier_count: int
    views: CodeArray  # (views, n)
    view_columns: IntArray  # (views,)
    missing_last: BoolArray  # (views,)
    offsets: IntArray  # (views + 1,): each view's first cell in a histogram
    mode_cells: IntArray  # (views,): the cell of the view's most frequent code
    cells: IndexArray  # the cells of each row, except the mode cells, in CSR layout
    row_starts: IndexArray  # (n + 1,) into `cells`

    @classmethod
    def from_dataset(cls, train: EncodedDataset, *, max_bins: int = MAX_BINS) -> BinnedDataset:
        """Fit bins to `train` and encode it."""
        bins = Bins.fit(train, max_bins=max_bins)
        order = np.argsort(train.y, kind="stable")
        codes = bins.transform(train.x)[order]
        sizes = np.diff(bins.offsets)
        columns_with_missing = np.flatnonzero((codes == MISSING_CODE).any(axis=0) & (sizes > 2))
        shifted = (
            np.where(
                codes[:, columns_with_missing] == MISSING_CODE,
                sizes[columns_with_missing],
                codes[:, columns_with_missing],
            )
            - 1
        )
        row_major = np.hstack([codes, shifted.astype(np.uint16)])
        views = np.ascontiguousarray(row_major.T)
        view_columns = np.append(np.arange(len(sizes)), columns_with_missing)
        offsets = np.append(0, np.cumsum(sizes[view_columns]))
        mode_codes = np.array([np.bincount(view).argmax() for view in views])
        is_stored = row_major != mode_codes
        return cls(
            bins=bins,
            codes=codes,
            y=train.y[order].astype(np.int64),
            groups=np.unique(train.groups[order], return_inverse=True)[1],
            tier_count=train.tier_count,
            views=views,
            view_columns=view_columns,
            missing_last=np.arange(len(view_columns)) >= len(sizes),
            offsets=offsets,
            mode_cells=offsets[:-1] + mode_codes,
            cells=(row_major + offsets[:-1].astype(np.uint32))[is_stored],
            row_starts=np.append(0, np.cumsum(is_stored.sum(axis=1))).astype(np.uint32),
        )


@dataclass(frozen=True, eq=False)
class Tree:
    """A tree in the kernel's representation."""

    nodes: IntArray  # (nodes, 7)
    totals: IntArray  # (nodes, K) packed weights


class TreeBuilder:
    """Fits Gini trees: exhaustively, or from `random_split_count` random splits per node."""

    def __init__(
        self,
        binned: BinnedDataset,
        *,
        max_splits: int,
        min_samples_leaf: int,
        random_split_count: int = 0,
        seed: int = 0,
    ) -> None:
        self._binned = binned
        self._max_splits = min(max_splits, len(binned.y))
        self._min_samples_leaf = min_samples_leaf
        self._random_split_count = random_split_count
        self._rng_state = np.array([seed], dtype=np.int64)
        histogram_count = 0 if random_split_count else self._max_splits + 1
        self._histograms = np.empty(
            (histogram_count, binned.tier_count, binned.offsets[-1]), dtype=np.int64
        )

    def fit_tree(self, packed_weights: IntArray, rows: IndexArray) -> Tree:
        """Fit a tree to the ascending indices `rows`, which are reordered in place by node.

        `packed_weights` is (n,), in the format of `pack_weights`.
        """
        binned = self._binned
        nodes = np.zeros((2 * self._max_splits + 1, 7), dtype=np.int64)
        totals = np.empty((len(nodes), binned.tier_count), dtype=np.int64)
        node_count = split_kernels.grow_tree(
            binned.views,
            binned.row_starts,
            binned.cells,
            binned.offsets,
            binned.mode_cells,
            binned.y,
            packed_weights,
            rows,
            self._min_samples_leaf,
            self._random_split_count,
            self._rng_state,
            self._histograms,
            nodes,
            totals,
        )
        return Tree(nodes[:node_count], totals[:node_count])

    def build_forest(self, trees: Sequence[Tree], values: FloatArray) -> Forest:
        """Return `trees` as a `Forest`, given `values` of shape (nodes of all trees, scores)."""
        sizes = [len(tree.nodes) for tree in trees]
        roots = np.cumsum([0, *sizes[:-1]])
        nodes = np.concatenate([tree.nodes for tree in trees])
        is_leaf = nodes[:, CHILD] == 0
        low = self._binned.missing_last[nodes[:, VIEW]]
        fields = (
            np.where(is_leaf, LEAF, self._binned.view_columns[nodes[:, VIEW]]),
            low,
            nodes[:, THRESHOLD] + low,
            np.where(is_leaf, np.cumsum(is_leaf) - 1, nodes[:, CHILD] + roots.repeat(sizes)),
        )
        return Forest(
            roots, np.stack(fields, 1, dtype=np.int32), values[is_leaf].astype(np.float32)
        )


def pack_weights(weights: IntArray) -> IntArray:
    """Return (n,) small integer `weights`, each packed with a row count of 1."""
    return (weights << COUNT_BITS) | 1


def get_node_tier_weights(trees: Sequence[Tree]) -> FloatArray:
    """Return (nodes of all trees, K): the weight of each tier in each node."""
    return (np.concatenate([tree.totals for tree in trees]) >> COUNT_BITS).astype(np.float64)
