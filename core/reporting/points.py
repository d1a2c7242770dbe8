"""A points table for people to read: its rows, its printed form, and who moves under it."""

import pandas as pd

from ..dataset.conditions import describe_answer, get_condition_column
from ..dataset.points import PointsRow, PointsTable, format_points
from ..dataset.table import Table
from ..explanation.points import describe_cutoffs
from ..i18n import _
from ..policy.points import PointsSimulation
from ..policy.roster import get_tier_names
from .documents.page import Section


def build_rows_table(points_table: PointsTable, students: Table) -> pd.DataFrame:
    """Return each row with the number of `students` that it applies to."""
    counts = points_table.match_rows(students.frame).sum(axis=1).tolist()
    frame = pd.DataFrame(
        {
            _("Row"): number,
            _("Question"): column.display_name,
            _("Answer"): str(describe_answer(row.condition, column)),
            _("Points"): format_points(row.points),
            _("Limit"): _describe_limit(row),
            _("Students"): count,
        }
        for number, (row, count) in enumerate(zip(points_table.rows, counts, strict=True), 1)
        for column in [get_condition_column(row.condition, students)]
    )
    return frame.loc[:, frame.ne("").any()]


def _describe_limit(row: PointsRow) -> str:
    if row.cap is not None:
        return _("{group}: at most {cap} together", group=row.group, cap=format_points(row.cap))
    return _("{group}: only the highest counts", group=row.group) if row.group else ""


def build_form_section(points_table: PointsTable, students: Table) -> Section:
    """Return the table as a form to fill in by hand. It holds nothing about `students`."""
    rows = build_rows_table(points_table, students).drop(columns=[_("Row"), _("Students")])
    questions = rows[_("Question")]
    rows[_("Question")] = questions.where(questions != questions.shift(), "")
    rows[_("This student")] = ""
    rows.loc[len(rows)] = [_("Total"), *[""] * (rows.shape[1] - 1)]
    instructions = _(
        "Add the points of every row that applies. Any other answer earns none. If an unknown "
        "answer could change the tier, find it out first."
    )
    cutoffs = describe_cutoffs(points_table.cutoffs, students.tiers[1:])
    return Section(_("Points table"), [instructions, cutoffs], tables=[rows])


def build_moved_students_table(simulation: PointsSimulation) -> pd.DataFrame:
    """Return everybody whose suggestion changes. The identifier is the first column."""
    trial = simulation.trial.take(simulation.moved_rows)
    adopted = (simulation.adopted or simulation.trial).take(simulation.moved_rows)
    table, needs_person = trial.cohort.table, _("Needs a person")
    before, after = (
        get_tier_names(table.tiers, roster.suggested_tier).replace("", needs_person)
        for roster in (adopted, trial)
    )
    frame = pd.DataFrame(
        {
            _("Student"): table.ids,
            _("Name"): table.names,
            _("College"): table.colleges,
            _("Points"): trial.cohort.need_scores,
            _("Suggestion"): before,
            _("In this trial"): after,
            _("Decision (stays)"): get_tier_names(table.tiers, adopted.decided_tier),
        }
    )
    return frame.loc[:, frame.ne("").any()]
