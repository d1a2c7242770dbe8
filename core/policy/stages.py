"""The stages of a round, and the students who are pending or disputed at each."""

from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property

import numpy as np

from ..arrays import BoolArray, IntArray
from ..i18n import message
from .roster import NO_TIER, Case, LatestDecisions

NO_STAGE = -1


class Stage(StrEnum):
    """In the order of the round. Only `FINAL` counts for awards and labels."""

    CLASS = "class"
    COLLEGE = "college"
    FINAL = "final"

    @property
    def earlier_stages(self) -> tuple[Stage, ...]:
        return STAGES[: STAGES.index(self)]


STAGES = tuple(Stage)
STAGE_LABELS = {
    Stage.CLASS: message("Class proposal"),
    Stage.COLLEGE: message("College review"),
    Stage.FINAL: message("Final decision"),
}


@dataclass(frozen=True, eq=False)
class StageDecisions:
    """The latest decisions at every stage. All arrays are (n,), for the rows of one roster."""

    by_stage: dict[Stage, LatestDecisions]
    suggested_tier: IntArray

    @cached_property
    def latest_stage(self) -> IntArray:
        """The index in `STAGES` of the last stage with a decision, or `NO_STAGE`."""
        indices = np.full(len(self.suggested_tier), NO_STAGE)
        for index, stage in enumerate(STAGES):
            indices[self.by_stage[stage].tier != NO_TIER] = index
        return indices

    @cached_property
    def is_disputed(self) -> BoolArray:
        """Whether any two of the suggestion and the stages' tiers differ."""
        tiers = np.array([self.suggested_tier, *(self.by_stage[stage].tier for stage in STAGES)])
        return np.asarray(((tiers != NO_TIER) & (tiers != tiers.max(axis=0))).any(axis=0))

    def get_pending_mask(self, stage: Stage) -> BoolArray:
        """Whether there is no decision at `stage` or at a later one."""
        return self.latest_stage < STAGES.index(stage)

    def get_stage_case(self, case: Case, row: int, stage: Stage) -> Case:
        """`case`, which is of `row`, with its decision at `stage` in place of the final one."""
        if stage is Stage.FINAL:
            return case
        decisions = self.by_stage[stage]
        tier, revision = int(decisions.tier[row]), int(decisions.revision[row])
        return replace(case, decided_tier=tier, revision=revision, is_outdated=False)

    def get_earlier_revisions(self, stage: Stage, tiers: IntArray) -> IntArray:
        """The revision at the last decided stage before `stage` if it gave `tiers`, else 0."""
        revisions = np.zeros(len(tiers), dtype=np.int64)
        for decisions in map(self.by_stage.__getitem__, stage.earlier_stages):
            agreeing = np.where(decisions.tier == tiers, decisions.revision, 0)
            revisions = np.where(decisions.revision > 0, agreeing, revisions)
        return revisions
