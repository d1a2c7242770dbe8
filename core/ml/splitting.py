"""A hold-out of the latest year or a random fifth, and folds that keep each household whole."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
lazy from scipy.sparse import coo_array
lazy from scipy.sparse.csgraph import connected_components

from ..arrays import BoolArray, IntArray
from ..dataset.table import Table

FOLD_COUNT = 5
HOLDOUT = -1

_MIN_YEAR_ROWS = 50
_MIN_ROWS_EACH_SIDE = 5  # in need, and not in need
_MIN_TRAINING_FRACTION = 0.2


def compute_group_ids(table: Table) -> IntArray:
    """Return (n,) group ids: the connected components of identifier and group column."""
    student_ids = pd.factorize(table.ids)[0].astype(np.int64)
    if table.group_column is None:
        return student_ids

    group_ids = pd.factorize(table.frame[table.group_column])[0]
    known = group_ids >= 0
    node_count = 2 * len(table)
    adjacency = coo_array(
        (np.ones(known.sum()), (student_ids[known], len(table) + group_ids[known])),
        shape=(node_count, node_count),
    )
    return np.asarray(
        connected_components(adjacency, directed=False)[1][student_ids], dtype=np.int64
    )


def assign_stratified_groups(
    y: IntArray, groups: IntArray, *, partition_count: int, seed: int
) -> IntArray:
    """Return (n,) partition indices, stratified by (n,) `y`, that keep (n,) `groups` whole.

    A group's stratum is its rarest tier. Groups are assigned in descending size to the partition
    with the fewest rows of that stratum, so a tier with one group per partition is in all of them.
    """
    _, group_indices, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    frequency_rank = np.argsort(np.argsort(np.bincount(y), kind="stable"))
    stratum = np.full(len(sizes), len(frequency_rank))
    np.minimum.at(stratum, group_indices, frequency_rank[y])
    shuffled = np.random.default_rng(seed).permutation(len(sizes))
    group_partitions = np.empty(len(sizes), dtype=np.int64)
    totals = np.zeros(partition_count, dtype=np.int64)
    for tier in np.unique(stratum):
        members = shuffled[stratum[shuffled] == tier]
        members = members[np.argsort(-sizes[members], kind="stable")]
        partition_order = np.argsort(totals, kind="stable")
        tier_totals = [0] * partition_count
        for group, size in zip(members.tolist(), sizes[members].tolist(), strict=True):
            smallest = tier_totals.index(min(tier_totals))
            tier_totals[smallest] += size
            group_partitions[group] = partition_order[smallest]
        totals[partition_order] += tier_totals
    return group_partitions[group_indices]


def assign_folds(y: IntArray, groups: IntArray, *, seed: int) -> IntArray:
    """Return (n,) stratified, grouped fold indices from 0 to 4, with no hold-out."""
    return assign_stratified_groups(y, groups, partition_count=FOLD_COUNT, seed=seed + 1)


def assign_holdout_and_folds(y: IntArray, groups: IntArray, *, seed: int) -> IntArray:
    """Return (n,) fold indices from 0 to 4, with `HOLDOUT` for one fifth of the rows."""
    in_folds = assign_stratified_groups(y, groups, partition_count=5, seed=seed) > 0
    folds = np.full(len(y), HOLDOUT)
    folds[in_folds] = assign_folds(y[in_folds], groups[in_folds], seed=seed)
    return folds


def is_testable_year(y: IntArray, groups: IntArray, years: IntArray, year: int) -> bool:
    """Whether `year` has enough rows to test on, and the years before it enough to train on."""
    test_y, is_train = y[years == year], years < year
    group_counts = [len(np.unique(groups[is_train & (y == tier)])) for tier in np.unique(y)]
    return bool(
        len(test_y) >= _MIN_YEAR_ROWS
        and np.bincount(test_y > 0, minlength=2).min() >= _MIN_ROWS_EACH_SIDE
        and is_train.sum() >= max(_MIN_YEAR_ROWS, _MIN_TRAINING_FRACTION * len(test_y))
        and min(group_counts) >= FOLD_COUNT
    )


def assign_year_holdout_and_folds(
    y: IntArray, groups: IntArray, years: IntArray, *, seed: int
) -> IntArray:
    """Return (n,) fold indices from 0 to 4, with `HOLDOUT` for the latest of (n,) `years`.

    A returning student is on both sides of the hold-out, as they will be next year.
    """
    in_folds = years < years.max()
    folds = np.full(len(y), HOLDOUT)
    folds[in_folds] = assign_folds(y[in_folds], groups[in_folds], seed=seed)
    return folds


def iter_fold_masks(folds: IntArray) -> Iterator[tuple[BoolArray, BoolArray]]:
    """Yield the (n,) train and test masks of each fold. Both exclude the hold-out."""
    for fold in range(FOLD_COUNT):
        yield (folds != fold) & (folds != HOLDOUT), folds == fold
