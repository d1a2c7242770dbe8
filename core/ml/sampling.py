"""Row subsampling, for steps whose cost is superlinear in the row count."""

import numpy as np

from ..arrays import IntArray


def sample_balanced(y: IntArray, max_rows: int, *, seed: int) -> IntArray:
    """Return at most `max_rows` sorted indices into (n,) `y`, with equal counts per tier.

    A tier with fewer rows than its quota is included in full, and the others share the remainder.
    """
    rng = np.random.default_rng(seed)
    counts = np.bincount(y)
    selected: list[IntArray] = []
    for index, tier in enumerate(np.argsort(counts, kind="stable")):
        quota = (max_rows - sum(map(len, selected))) // (len(counts) - index)
        selected.append(rng.permutation(np.flatnonzero(y == tier))[:quota])
    return np.sort(np.concatenate(selected))


def sample_stratified(y: IntArray, max_rows: int, *, seed: int) -> IntArray:
    """Return at most `max_rows` sorted indices into (n,) `y`, preserving tier proportions."""
    sorted_rows = np.lexsort((np.random.default_rng(seed).random(len(y)), y))
    positions = np.linspace(0, len(y) - 1, min(max_rows, len(y))).round().astype(np.int64)
    return np.sort(sorted_rows[positions])
