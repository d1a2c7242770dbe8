"""Detection of a shift in the distribution of tiers between years."""

from collections.abc import Sequence

import numpy as np

from ..arrays import IntArray
from ..i18n import Message, message

_MIN_DIFFERENCE = 0.05
_MIN_Z_SCORE = 2.5
_MIN_STUDENT_COUNT = 20  # below this the normal approximation is unreliable


def describe_label_drift(
    tiers: Sequence[str], past_counts: IntArray, new_counts: IntArray
) -> list[Message]:
    """Describe each tier whose proportion differs significantly between the head counts (K,)."""
    if not past_counts.any() or new_counts.sum() < _MIN_STUDENT_COUNT:
        return []
    pooled = (past_counts + new_counts) / (past_counts.sum() + new_counts.sum())
    standard_error = np.sqrt(pooled * (1 - pooled) * (1 / past_counts.sum() + 1 / new_counts.sum()))
    differences = np.abs(new_counts / new_counts.sum() - past_counts / past_counts.sum())
    return [
        message(
            "{tier}: {students:,} of {total:,} ({now:.0%}), against {before:.0%} of past students.",
            tier=tiers[tier],
            students=new_counts[tier],
            total=new_counts.sum(),
            now=new_counts[tier] / new_counts.sum(),
            before=past_counts[tier] / past_counts.sum(),
        )
        for tier in np.flatnonzero(
            differences > np.maximum(_MIN_DIFFERENCE, _MIN_Z_SCORE * standard_error)
        ).tolist()
    ]
