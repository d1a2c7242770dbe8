"""The kernel for exact interventional Shapley values of a forest.

Take one leaf, a student and one background row. Mix their values, and the mixture reaches the
leaf when it takes from the student all `a` columns on which the background row fails the leaf's
path, and from the background row all `b` columns on which the student fails it. In that game each
of the first is worth (a − 1)! b! / (a + b)! of the leaf and each of the second −a! (b − 1)! /
(a + b)!. A set of background rows is one 64-bit word, so all of them are handled at once.
"""

import math

import numpy as np
from numpy.typing import NDArray

from ..arrays import FloatArray, IntArray
from ..ml.jit import compile_kernel
from ..ml.trees.binning import CodeArray
from ..ml.trees.forest import COLUMN, HIGH, LEAF, LOW, MAX_DEPTH, NEXT

_WEIGHTS = np.array(
    [
        [1 / ((a + b + 1) * math.comb(a + b, a)) for b in range(MAX_DEPTH + 1)]
        for a in range(MAX_DEPTH + 1)
    ]
)
"""a! b! / (a + b + 1)!"""

_CACHE_SIZE = 1024


@compile_kernel(nogil=True)
def _count_bits(rows: int) -> int:
    count = 0
    while rows:
        rows &= rows - 1
        count += 1
    return count


@compile_kernel(nogil=True)
def _group_by_failure_count(
    passing: IntArray, slot_count: int, all_rows: int, failing: IntArray
) -> None:
    """Set `failing[a]` to the background rows that fail exactly `a` of the slots."""
    failing[0] = all_rows
    for slot in range(slot_count):
        carried = failing[slot + 1] = 0
        for a in range(slot + 2):
            rows = failing[a]
            failing[a] = rows & passing[slot] | carried
            carried = rows & ~passing[slot]


@compile_kernel(nogil=True)
def _compute_leaf_weights(
    passing: IntArray,
    slot_count: int,
    failing: IntArray,
    eligible: int,
    failed: int,
    weights: FloatArray,
    pattern: int,
) -> None:
    """Set each slot's Shapley weight in a leaf, for a student who fails the slots in `failed`.

    `eligible` is the bitset of the background rows that pass those slots.
    """
    b, negative_weight = _count_bits(failed), 0.0
    for slot in range(slot_count):
        weights[pattern, slot] = 0.0
    for a in range(slot_count - b + 1):
        rows = eligible & failing[a]
        if rows and b:
            negative_weight -= _count_bits(rows) * _WEIGHTS[a, b - 1]
        if rows and a:
            for slot in range(slot_count):
                weights[pattern, slot] += _count_bits(rows & ~passing[slot]) * _WEIGHTS[a - 1, b]
    for slot in range(slot_count):
        weights[pattern, slot] += (failed >> slot & 1) * negative_weight


@compile_kernel(nogil=True)
def add_contributions(
    roots: IntArray,
    nodes: NDArray[np.int32],
    values: NDArray[np.float32],
    cumulative_bitsets: IntArray,
    offsets: IntArray,
    student_codes: CodeArray,
    out: FloatArray,
) -> None:
    """Add to (p, K, n) `out` the values of (p, n) `student_codes`, summed over the background.

    `cumulative_bitsets[offsets[c] + code]` holds the background rows with at most `code` in c.
    Each distinct column on the current path has a slot.
    """
    student_count = student_codes.shape[1]
    all_rows = cumulative_bitsets[-1]
    # By depth: the slots that each student fails; and the node, its next side, the slots in use,
    # its own slot, and that slot's passing rows before this node.
    fails = np.zeros((MAX_DEPTH + 1, student_count), np.int64)
    path = np.zeros((MAX_DEPTH + 1, 5), np.int64)
    # By slot: the column, and the background rows that pass all of its tests.
    columns = np.zeros(MAX_DEPTH + 1, np.int64)
    passing = np.zeros(MAX_DEPTH + 1, np.int64)
    failing = np.zeros(MAX_DEPTH + 2, np.int64)
    # Students who fail the same slots get the same weights in a leaf.
    cache = np.zeros((_CACHE_SIZE, 3), np.int64)
    weights = np.zeros((student_count + 1, MAX_DEPTH), np.float64)
    pattern = np.zeros(student_count, np.uint32)
    gathered = np.zeros(student_count, np.float64)

    for root in roots:
        depth = 0
        path[0, 0] = root
        path[0, 1] = path[0, 2] = 0
        while depth >= 0:
            node, side, slot_count = path[depth, 0], path[depth, 1], path[depth, 2]
            column = nodes[node, COLUMN]
            if column != LEAF:
                if side == 0:
                    slot = 0
                    while slot < slot_count and columns[slot] != column:
                        slot += 1
                    columns[slot] = column
                    path[depth, 3] = slot
                    path[depth, 4] = passing[slot] if slot < slot_count else all_rows
                slot, saved_rows = path[depth, 3], path[depth, 4]
                if side == 2:
                    passing[slot] = saved_rows
                    depth -= 1
                    continue
                low, high = nodes[node, LOW], nodes[node, HIGH]
                top, last = offsets[column] + high, offsets[column + 1] - 1
                inside = cumulative_bitsets[top if top < last else last] & ~(
                    cumulative_bitsets[offsets[column]] * low
                )
                passing[slot] = saved_rows & (~inside if side else inside)
                codes = student_codes[column]
                parent_fails = fails[depth]
                child_fails = fails[depth + 1]
                for student in range(student_count):
                    outside = (codes[student] < low) | (codes[student] > high)
                    child_fails[student] = parent_fails[student] | (outside ^ side) << slot
                path[depth, 1] += 1
                depth += 1
                path[depth, 0] = nodes[node, NEXT] + side
                path[depth, 1] = 0
                path[depth, 2] = slot_count + (slot == slot_count)
                continue

            pattern_count = 1  # pattern 0: no mixture reaches this leaf
            for student in range(student_count):
                failed = fails[depth, student]
                index = np.uint64((failed ^ failed >> 10 ^ failed >> 20) & (_CACHE_SIZE - 1))
                if cache[index, 0] != node + 1 or cache[index, 1] != failed:
                    cache[index, 0], cache[index, 1], cache[index, 2] = (node + 1, failed, 0)
                    eligible = all_rows
                    for slot in range(slot_count):
                        eligible &= passing[slot] | (failed >> slot & 1) - 1
                    if eligible:
                        if pattern_count == 1:
                            _group_by_failure_count(passing, slot_count, all_rows, failing)
                        _compute_leaf_weights(
                            passing, slot_count, failing, eligible, failed, weights, pattern_count
                        )
                        cache[index, 2] = pattern_count
                        pattern_count += 1
                pattern[student] = cache[index, 2]
            for slot in range(slot_count if pattern_count > 1 else 0):
                for student in range(student_count):
                    gathered[student] = weights[pattern[student], slot]
                target = np.uint64(columns[slot])
                for tier in range(values.shape[1]):
                    value = values[nodes[node, NEXT], tier]
                    for student in range(student_count):
                        out[target, tier, student] += gathered[student] * value
            depth -= 1
