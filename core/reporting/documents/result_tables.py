"""The tables of the summary, the adjusted award list and the changes. Money is not in cents."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from ...i18n import _, message
from ...policy.adjustments import Adjustment, AdjustmentType
from ...policy.roster import NO_TIER, get_tier_names
from ...policy.round_result import RoundResult
from ...storage.audit_log import AuditLogEntry
from ..awards import format_college

ADJUSTMENT_LABELS = {
    AdjustmentType.ADDED: message("Student added"),
    AdjustmentType.CHANGED: message("Tier changed"),
    AdjustmentType.WITHDRAWN: message("Student withdrawn"),
    AdjustmentType.PROMOTED: message("Paid from the waiting list"),
    AdjustmentType.PROMOTED_BY_LOTTERY: message("Paid from the waiting list, by lot"),
}


def build_summary_table(result: RoundResult) -> pd.DataFrame:
    """Head counts by college and tier, and a last row of totals."""
    students, tiers = result.students, result.tier_indices
    is_withdrawn = (tiers == NO_TIER) & students["date"].ne("").to_numpy()
    columns = [(tier, tiers == index) for index, tier in enumerate(result.tiers)]
    columns.append((_("Total in need"), tiers > 0))
    if (is_undecided := (tiers == NO_TIER) & ~is_withdrawn).any():
        columns.append((_("No decision yet"), is_undecided))
    if is_withdrawn.any():
        columns.append((_("Student withdrawn"), is_withdrawn))
    amounts = students["amount"].to_numpy()
    if result.has_amounts:
        columns += [(_("Paid"), amounts > 0), (_("Spent"), amounts)]
    values = pd.DataFrame(np.column_stack([cells for _header, cells in columns]).astype(np.int64))
    totals = values.groupby(students["college"]).sum().rename(index=format_college)
    table = pd.concat([totals, values.sum().to_frame(_("Total")).T])
    if result.has_amounts:
        table[len(columns) - 1] /= 100
    return table.reset_index().set_axis([_("College"), *(pair[0] for pair in columns)], axis=1)


def build_paid_table(result: RoundResult) -> pd.DataFrame:
    paid = result.take(result.students["amount"].gt(0).to_numpy())
    columns = {
        **_get_identity_columns(paid.students),
        _("Tier"): get_tier_names(paid.tiers, paid.tier_indices),
        _("Grant"): paid.students["amount"] / 100,
    }
    return pd.DataFrame(columns)


def build_difference_table(locked: RoundResult, adjusted: RoundResult) -> pd.DataFrame:
    """One row for each student whose tier or amount differs from the locked result."""
    students = adjusted.students
    rows = pd.Index(locked.students["student_id"]).get_indexer(pd.Index(students["student_id"]))
    locked_tiers = np.append(locked.tier_indices, NO_TIER)[rows]
    locked_amounts = np.append(locked.students["amount"], 0)[rows]
    columns = {
        **_get_identity_columns(students),
        _("Locked tier"): get_tier_names(locked.tiers, locked_tiers),
        _("Adjusted tier"): get_tier_names(locked.tiers, adjusted.tier_indices),
    }
    if adjusted.has_amounts:
        columns[_("Locked grant")] = pd.Series(locked_amounts / 100)
        columns[_("Adjusted grant")] = students["amount"] / 100
    columns |= {_("Date"): students["date"], _("Reason"): students["reason"]}
    differs = (locked_tiers != adjusted.tier_indices) | (locked_amounts != students["amount"])
    return pd.DataFrame(columns).iloc[np.flatnonzero(differs)].reset_index(drop=True)


def build_adjustment_table(
    result: RoundResult, history: Sequence[AuditLogEntry[Adjustment]]
) -> pd.DataFrame:
    """Every adjustment, oldest first."""
    ids = pd.Index([entry.student_id for entry in history], dtype="str", name="student_id")
    students = result.students.set_index("student_id").reindex(ids).reset_index()
    bodies = [entry.body for entry in history]
    columns = {
        _("Date"): [body.date for body in bodies],
        **_get_identity_columns(students),
        _("What was done"): [str(ADJUSTMENT_LABELS[body.adjustment_type]) for body in bodies],
        _("Before"): [body.previous_tier for body in bodies],
        _("After"): [body.tier for body in bodies],
    }
    if result.has_amounts:
        columns[_("Grant before")] = [body.previous_amount / 100 for body in bodies]
        columns[_("Grant after")] = [body.amount / 100 for body in bodies]
    columns[_("Reason")] = [body.reason for body in bodies]
    columns[_("By")] = [entry.user_name for entry in history]
    columns[_("When")] = [entry.local_time for entry in history]
    return pd.DataFrame(columns)


def _get_identity_columns(students: pd.DataFrame) -> dict[str, Any]:
    return {
        _("Student"): students["student_id"],
        _("Name"): students["name"],
        _("College"): students["college"],
    }
