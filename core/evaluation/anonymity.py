"""Pooling of groups that are too small to be anonymous.

Suppression is not enough: subtracting the visible groups from the total would disclose them.
"""

from collections.abc import Sequence
from itertools import permutations

import numpy as np

from ..arrays import BoolArray, IntArray

MIN_GROUP_SIZE = 10
POOLED_GROUP = 0


def pool_small_groups(columns: Sequence[IntArray]) -> list[IntArray]:
    """Return each column's group codes (n,), with disclosing groups set to `POOLED_GROUP`."""
    pooled = [_move_to_pool(groups, _find_small_groups(groups)) for groups in columns]
    has_converged = False
    while not has_converged:
        has_converged = True
        for inner, outer in permutations(range(len(pooled)), 2):
            if (is_disclosing := _find_disclosing_groups(pooled[inner], pooled[outer])).any():
                pooled[inner], has_converged = _move_to_pool(pooled[inner], is_disclosing), False
    return pooled


def _move_to_pool(groups: IntArray, to_pool: BoolArray) -> IntArray:
    return np.where(to_pool[groups], POOLED_GROUP, groups)


def _find_small_groups(groups: IntArray) -> BoolArray:
    """Mark groups under `MIN_GROUP_SIZE`, and the next smallest if the pool is still under it."""
    sizes = np.bincount(groups, minlength=1)
    is_small = sizes < MIN_GROUP_SIZE
    is_small[POOLED_GROUP] = True
    if 0 < sizes[is_small].sum() < MIN_GROUP_SIZE:
        is_small[np.where(is_small, np.inf, sizes).argmin()] = True
    return is_small


def _find_disclosing_groups(inner: IntArray, outer: IntArray) -> BoolArray:
    """Mark `inner` groups whose subtraction from an `outer` group leaves a small remainder."""
    sizes, outer_sizes = np.bincount(inner, minlength=1), np.bincount(outer, minlength=1)
    parent = np.zeros(len(sizes), dtype=np.int64)
    parent[inner] = outer
    is_nested = (np.bincount(inner, outer != parent[inner], len(sizes)) == 0) & (sizes > 0)
    remainders = np.bincount(outer, ~is_nested[inner], len(outer_sizes))
    is_exposed = (remainders > 0) & (remainders < np.minimum(outer_sizes, MIN_GROUP_SIZE))
    is_disclosing = np.zeros(len(sizes), dtype=bool)
    is_disclosing[inner[is_exposed[outer] & ~is_nested[inner]]] = True
    is_nested[POOLED_GROUP] = False
    for group in np.flatnonzero(is_exposed):
        is_disclosing[np.where(is_nested & (parent == group), sizes, np.inf).argmin()] = True
    return is_disclosing
