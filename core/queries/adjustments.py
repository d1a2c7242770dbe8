"""The adjustments to a locked round, in every college."""

from dataclasses import replace

import pandas as pd

from ..dataset.table import Table
from ..errors import RoundLockedError
from ..i18n import message
from ..policy.adjustments import Adjustment, StudentAdjustment
from ..storage import audit_log
from ..storage.records import training
from ..storage.records.adjustments import ADJUSTMENTS
from ..storage.redaction import Redactor
from ..storage.study import Study
from .scorers import has_suggestions


def get_adjustments(study: Study) -> list[StudentAdjustment]:
    """Oldest first."""
    entries = audit_log.get_entries(study, ADJUSTMENTS)
    return [(entry.student_id or "", entry.body) for entry in entries]


def get_adjusted_tiers(study: Study) -> list[tuple[str, str]]:
    """(identifier, latest tier) of each adjusted student. A withdrawal gives the lowest tier."""
    lowest_tier = training.read_required(study, training.TABLE).tiers[0]
    tiers = {
        student_id: adjustment.tier or lowest_tier
        for student_id, adjustment in get_adjustments(study)
        if not adjustment.adjustment_type.is_promotion
    }
    return list(tiers.items())


def append_added_students(study: Study, table: Table) -> Table:
    """Return `table` with the identifier and name of each student whom an adjustment added."""
    rows = [
        {table.name_column: adjustment.added_student.name, table.identifier: student_id}
        for student_id, adjustment in get_adjustments(study)
        if adjustment.added_student
    ]
    if not rows:
        return table
    added = pd.DataFrame(rows, dtype="str").drop(columns=[None], errors="ignore")
    return replace(table, frame=pd.concat([table.frame, added], ignore_index=True))


def redact_adjustments(study: Study, redactor: Redactor) -> bool:
    """Redact every adjustment's reason, and return whether any changed."""

    def redact_reason(adjustment: Adjustment) -> Adjustment:
        return replace(adjustment, reason=redactor.redact_text(adjustment.reason))

    return audit_log.redact_entries(study, ADJUSTMENTS, redact_reason)


def require_no_adjustments(study: Study) -> None:
    """Raise `RoundLockedError` if unlocking could change the result that was adjusted.

    A study whose model was removed by an erasure passes, since training needs an unlocked round.
    """
    if get_adjustments(study) and has_suggestions(study):
        raise RoundLockedError(
            "round_adjusted",
            message(
                "This round has adjustments, so its locked result stays on record and it cannot "
                "be unlocked. Record another adjustment instead."
            ),
        )
