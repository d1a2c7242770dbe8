"""Tables of a round with stages: each student's tiers, and the progress of each class."""

import numpy as np
import pandas as pd

from ..arrays import IntArray
from ..dataset.table import Table
from ..i18n import _
from ..policy.review_queue import ReviewQueue
from ..policy.roster import get_tier_names
from ..policy.stages import STAGE_LABELS, Stage, StageDecisions


def build_stage_columns(queue: ReviewQueue, rows: IntArray) -> dict[str, pd.Series[str]]:
    """The queue's further columns for `rows` of its roster: none in a study with one stage."""
    if (stages := queue.stages) is None:
        return {}
    table = queue.roster.cohort.table
    columns = {_("Class"): table.take(rows).classes} if table.class_column else {}
    for stage in Stage.FINAL.earlier_stages:
        tiers = stages.by_stage[stage].tier[rows]
        columns[str(STAGE_LABELS[stage])] = get_tier_names(table.tiers, tiers)
    is_disputed = stages.is_disputed[rows].astype(np.int64)
    return columns | {_("Disagreement"): get_tier_names(("", _("Yes")), is_disputed)}


def build_progress_table(table: Table, stages: StageDecisions) -> pd.DataFrame:
    """One row for each college and class of `table`, with the count pending at each stage."""
    counts = pd.DataFrame({_("Students"): np.ones(len(table), dtype=np.int64)})
    for stage, label in STAGE_LABELS.items():
        counts[_("To come: {stage}", stage=label)] = stages.get_pending_mask(stage)
    counts[_("Disagreement")] = stages.is_disputed
    keys = [table.colleges.rename(_("College"))] if table.college else []
    keys += [table.classes.rename(_("Class"))] if table.class_column else []
    if not keys:
        return counts.sum().to_frame().T
    return counts.groupby([key.replace("", _("not known")) for key in keys]).sum().reset_index()
