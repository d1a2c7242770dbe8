"""A roster as the table that `tierwise score` prints."""

import pandas as pd

from ..dataset.points import PointsTable
from ..policy.roster import ReviewStatus, Roster, get_tier_names


def build_score_table(roster: Roster, points_table: PointsTable | None = None) -> pd.DataFrame:
    """Under headers that are never translated, since other programs read them."""
    table = roster.cohort.table
    probabilities = [
        pd.Series(values, name=f"p_{tier}")
        for tier, values in roster.cohort.probabilities_by_tier.items()
    ]
    statuses = pd.Series([status.value for status in ReviewStatus], dtype="str", name="status")
    frame = pd.concat(
        [
            table.ids,
            get_tier_names(table.tiers, roster.suggested_tier).rename("suggested_tier"),
            *probabilities,
            statuses.take(roster.status).reset_index(drop=True),
            get_tier_names(table.tiers, roster.rule_tier).rename("rule_tier"),
            get_tier_names(table.tiers, roster.model_tier).rename("model_tier"),
        ],
        axis=1,
    )
    if points_table is None:
        return frame
    totals = pd.Series(points_table.compute_totals(table.frame), name="points")
    return pd.concat([frame, totals], axis=1)
