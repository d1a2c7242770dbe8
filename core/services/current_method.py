"""The verdict on the office's current method: its points table, or a column of its results."""

from dataclasses import dataclass

from ..arrays import FloatArray
from ..auth.users import User
from ..dataset.table import Table
from ..evaluation.current_method import (
    MethodComparison,
    compare_with_current_method,
    find_contradicted_rows,
)
from ..i18n import Message
from ..ingestion.method_column import read_method_column
from ..queries import cohorts
from ..queries.policy import get_policy
from ..queries.scorers import get_points_settings
from ..reporting.current_method import describe_contradicted_row
from ..storage.records.points import PointsSettings
from ..storage.study import Study


@dataclass(frozen=True, eq=False)
class MethodReview:
    comparison: MethodComparison
    contradictions: tuple[Message, ...]


def review_current_method(user: User, study: Study) -> MethodReview | None:
    """Return totals over all colleges, or None without both a current method and a model."""
    with study.transaction(write=False):
        settings, policy = get_points_settings(study), get_policy(study)
        if not cohorts.has_model(study):
            return None
        past = cohorts.get_past_cohort(study)

    def compute_review() -> MethodReview | None:
        results = _get_method_results(settings, past.table)
        comparison = results and compare_with_current_method(past, *results, policy.cost_matrix)
        if not comparison:
            return None
        if (points_table := settings.office_table) is None:
            return MethodReview(comparison, ())
        contradictions = (
            describe_contradicted_row(row, points_table, past.table)
            for row in find_contradicted_rows(points_table, past.table)
        )
        return MethodReview(comparison, tuple(contradictions))

    return study.get_cached("current method", (past, settings, policy), compute_review)


def _get_method_results(
    settings: PointsSettings, past: Table
) -> tuple[FloatArray, tuple[float, ...]] | None:
    """Return the current method's (n,) totals and its cut-offs. A named column comes first."""
    if (name := settings.current_method_column) in past.frame:
        return read_method_column(past, str(name), settings.current_method_cutoffs)
    if points_table := settings.office_table:
        return points_table.compute_totals(past.frame), points_table.cutoffs
    return None
