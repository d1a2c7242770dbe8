"""The verdict on the office's current method, in words and as a table."""

import pandas as pd

from ..dataset.conditions import describe_condition
from ..dataset.points import PointsTable, format_points
from ..dataset.table import Table
from ..evaluation.current_method import (
    ContradictedRow,
    MethodComparison,
    MethodResult,
    MethodVerdict,
)
from ..i18n import Message, _, message
from ..ml.metrics import Estimate
from .scenarios import format_rate


def describe_verdict(comparison: MethodComparison) -> Message:
    verdict = comparison.baseline.verdict
    if verdict is MethodVerdict.WORSE:
        return message("Tierwise is worse than your current method. Keep your method.")
    if verdict is MethodVerdict.NO_DIFFERENT:
        return message(
            "Tierwise is no different from your current method, within chance. Keep your method."
        )
    if comparison.refitted.verdict is MethodVerdict.BETTER:
        return message("Tierwise is better than your current method, even with other cut-offs.")
    return message(
        "Tierwise is better than your current method, but not than the same method with the "
        "cut-offs {cutoffs}. Keep your method, and move its cut-offs.",
        cutoffs=list(map(format_points, comparison.refitted.cutoffs)),
    )


def describe_comparison(comparison: MethodComparison) -> Message:
    return message(
        "On the same {students:,} past students who were set aside, under the adopted costs. In "
        "brackets is how many more Tierwise has, with a paired 95% interval.",
        students=comparison.model.errors.student_count,
    )


def build_comparison_table(comparison: MethodComparison) -> pd.DataFrame:
    results = {
        _("Current method"): comparison.current,
        _("Current method, refitted cut-offs"): comparison.refitted,
        _("Tierwise"): comparison.model,
    }

    def format_row(name: str, result: MethodResult) -> dict[str, str]:
        def format_cell(text: str, difference: Estimate, digits: int) -> str:
            value, low, high = (f"{number:+z,.{digits}f}" for number in vars(difference).values())
            interval = _("{value}; {low} to {high}", value=value, low=low, high=high)
            return text if result is comparison.model else f"{text} ({interval})"

        return {
            _("Method"): name,
            _("Cut-offs"): ", ".join(map(format_points, result.cutoffs)),
            _("Missed, of those in need"): format_cell(
                format_rate(result.errors.missed), result.missed_difference, 0
            ),
            _("Wrongly included, of the rest"): format_cell(
                format_rate(result.errors.wrongly_included), result.wrongly_included_difference, 0
            ),
            _("Cost per student"): format_cell(
                f"{result.cost.value:.3f}", result.cost_difference, 3
            ),
        }

    return pd.DataFrame(format_row(name, result) for name, result in results.items() if result)


def describe_contradicted_row(
    contradicted: ContradictedRow, points_table: PointsTable, table: Table
) -> Message:
    row = points_table.rows[contradicted.index]
    return message(
        "Past decisions contradict the row “{condition}”: it gives {points} points, and they gave "
        "about {supported}.",
        condition=describe_condition(row.condition, table),
        points=format_points(row.points),
        supported=round(contradicted.supported_points),
    )
