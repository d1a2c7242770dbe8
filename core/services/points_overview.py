"""The overview and the report of a study whose suggestions come from a points table."""

from dataclasses import dataclass

import pandas as pd

from ..arrays import IntArray
from ..auth.users import User
from ..dataset.points import PointsTable
from ..errors import InvalidInputError
from ..explanation.points import describe_cutoffs
from ..i18n import _, message
from ..policy.points import count_suggestions
from ..queries import cohorts
from ..reporting.documents.page import Section
from ..reporting.overview import format_headline
from ..reporting.points import build_rows_table
from ..storage.study import Study
from . import review
from .overview import AttentionItem, get_round_items
from .training import find_training_obstacle


@dataclass(frozen=True, eq=False)
class PointsOverview:
    points_table: PointsTable
    tiers: tuple[str, ...]
    head_counts: IntArray  # by suggested tier
    needs_person_count: int  # not in `head_counts`
    has_applicants: bool  # otherwise of the past students
    rows: pd.DataFrame  # from `build_rows_table`
    attention_items: tuple[AttentionItem, ...]
    can_train: bool  # there is no model, but there are enough past decisions for one


def get_points_overview(user: User, study: Study) -> PointsOverview:
    """Raises `InvalidInputError` unless a points table gives the suggestions."""
    with study.transaction(write=False):
        has_applicants = len(cohorts.get_applicant_table(study)) > 0
        roster = review.get_roster(user, study, past=not has_applicants)
        can_train = not (cohorts.has_model(study) or find_training_obstacle(user, study))
    if (points_table := roster.cohort.points_table) is None:
        raise InvalidInputError(
            "no_points_table", message("This study's suggestions do not come from a points table.")
        )
    return PointsOverview(
        points_table,
        roster.cohort.tiers,
        count_suggestions(roster),
        int(roster.needs_person.sum()),
        has_applicants,
        build_rows_table(points_table, roster.cohort.table),
        tuple(get_round_items(user, study)),
        can_train,
    )


def build_points_sections(user: User, study: Study) -> list[Section]:
    overview = get_points_overview(user, study)
    method = _(
        "Each student's total is the sum of the rows that apply. A student needs a person if an "
        "unknown fact could change the tier. A table estimates no chances."
    )
    cutoffs = describe_cutoffs(overview.points_table.cutoffs, overview.tiers[1:])
    headline = format_headline(
        overview.head_counts, overview.needs_person_count, has_applicants=overview.has_applicants
    )
    counts = pd.DataFrame(
        {
            _("Suggestion"): [*overview.tiers, _("Needs a person")],
            _("Students"): [*overview.head_counts.tolist(), overview.needs_person_count],
        }
    )
    return [
        Section(_("Points table"), [method, cutoffs], tables=[overview.rows]),
        Section(_("Suggestions"), [headline], tables=[counts]),
    ]
