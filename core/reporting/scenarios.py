"""Sentences and tables for a cost simulation."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import FloatArray
from ..evaluation.cost_simulation import CostSimulation
from ..evaluation.error_rates import Rate
from ..i18n import Message, _, message, plural_message
from ..policy.costs import get_miss_cost
from ..policy.roster import get_tier_names


def format_headline(simulation: CostSimulation) -> Message:
    counts = {"in_need": simulation.head_counts[1:].sum(), "students": len(simulation.roster)}
    missed = format_per_hundred(simulation.error_rates.missed.proportion)
    if not simulation.error_rates.missed.total:
        return message("These costs include {in_need:,} of {students:,} students.", **counts)
    if simulation.has_applicants:
        return message(
            "These costs include {in_need:,} of {students:,} applicants, and would have missed "
            "{missed} in 100 past students in need.",
            missed=missed,
            **counts,
        )
    return message(
        "These costs include {in_need:,} of {students:,} past students, and miss {missed} in 100 "
        "of those in need.",
        missed=missed,
        **counts,
    )


def describe_needs_person(student_count: int) -> Message:
    return plural_message(
        "{count:,} more student needs a person, and has no suggested tier.",
        "{count:,} more students need a person, and have no suggested tier.",
        student_count,
    )


def summarize_costs(cost_matrix: FloatArray) -> Message:
    if cost := get_miss_cost(cost_matrix):
        return message("A miss is {cost:g} times as bad", cost=cost)
    return message("A full grid of costs")


def describe_cost_cell(
    cost_matrix: FloatArray, tiers: Sequence[str], true_tier: int, given_tier: int
) -> Message:
    arguments = {
        "given": tiers[given_tier],
        "true": tiers[true_tier],
        "cost": cost_matrix[true_tier, given_tier],
    }
    if true_tier == given_tier:
        return message(
            "Giving “{given}” to a student who belongs there costs nothing.", **arguments
        )
    if given_tier == 0:
        return message("Missing a student who belongs in “{true}” costs {cost:g}.", **arguments)
    if true_tier == 0:
        return message("Wrongly including a student in “{given}” costs {cost:g}.", **arguments)
    return message(
        "Giving “{given}” to a student who belongs in “{true}” costs {cost:g}.", **arguments
    )


def format_tier_label(tier: str) -> str:
    """A tier called 2 must not be taken for the head count beside it."""
    return tier if any(map(str.isalpha, tier)) else _("Tier {tier}", tier=tier)


def format_per_hundred(share: float) -> str:
    """Format as an integer percentage, with one decimal if it would round to 0 or 100."""
    percent = round(100 * share)
    if percent in (0, 100) and 0 < share < 1:
        return f"{min(max(100 * share, 0.1), 99.9):.1f}"
    return str(percent)


def format_rate(rate: Rate) -> str:
    return _("{count:,} of {of:,}", count=rate.count, of=rate.total)


def build_moved_students_table(simulation: CostSimulation) -> pd.DataFrame:
    """Everybody whose tier changes, neediest first. The identifier is the first column."""
    roster, table = simulation.roster, simulation.roster.cohort.table
    rows = np.flatnonzero(simulation.suggested_tier != roster.suggested_tier)
    rows = rows[np.argsort(-roster.cohort.need_scores[rows])]
    moved = table.take(rows)
    before, after = roster.suggested_tier[rows], simulation.suggested_tier[rows]
    is_at_or_above = np.arange(len(simulation.tiers)) >= np.maximum(before, after)[:, None]
    probabilities = (roster.cohort.probabilities[rows] * is_at_or_above).sum(axis=1)
    columns: dict[str, pd.Series[Any]] = {
        _("Student"): moved.ids,
        _("Name"): moved.names,
        _("College"): moved.colleges,
        _("Moves"): get_tier_names((_("↓ Down"), _("↑ Up")), (after > before).astype(np.int64)),
        _("Adopted costs"): get_tier_names(simulation.tiers, before),
        _("These costs"): get_tier_names(simulation.tiers, after),
        _("Chance of the higher tier"): pd.Series(100 * probabilities),
        _("Decision (stays)"): get_tier_names(simulation.tiers, roster.decided_tier[rows]),
    }
    return pd.DataFrame({title: cells for title, cells in columns.items() if cells.ne("").any()})


def build_scenario_table(scenarios: Sequence[tuple[str, CostSimulation]]) -> pd.DataFrame:
    """One row for each named scenario."""
    return pd.DataFrame(
        {
            _("Scenario"): name,
            _("Costs"): str(summarize_costs(simulation.cost_matrix)),
            **{
                _("In “{tier}”", tier=tier): f"{count:,}"
                for tier, count in zip(
                    simulation.tiers, simulation.head_counts.tolist(), strict=True
                )
            },
            _("Move up"): f"{simulation.raised_count:,}",
            _("Move down"): f"{simulation.lowered_count:,}",
            _("Missed (past)"): format_rate(simulation.error_rates.missed),
            _("Wrongly included (past)"): format_rate(simulation.error_rates.wrongly_included),
        }
        for name, simulation in scenarios
    )
