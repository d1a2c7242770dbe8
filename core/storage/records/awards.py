"""Stored award plan and snapshot. Awards are computed from the plan unless a snapshot applies."""

from dataclasses import dataclass

from ...arrays import BoolArray, IntArray
from ...policy.awards import Allocation, AwardPlan
from ..study import RecordKey


@dataclass(frozen=True, eq=False)
class AwardSnapshot:
    """A locked round's awards at the time of an erasure, without identifiers.

    It applies while `applicants_digest`, `tiers` and `guaranteed` match the current values.
    """

    applicants_digest: str  # of all applicants, in the row order of the arrays
    tiers: IntArray
    guaranteed: BoolArray
    allocation: Allocation


AWARD_PLAN = RecordKey("award plan", AwardPlan)
AWARD_SNAPSHOT = RecordKey("held awards", AwardSnapshot)
