"""What gives a study's suggestions: its trained model or its points table."""

from dataclasses import dataclass, replace
from itertools import compress
from typing import Protocol

import numpy as np

from ..arrays import FloatArray
from ..dataset.points import PointsTable
from ..dataset.table import Table
from ..ingestion.validation.checks import MIN_TIER_SIZE, check_trainable
from ..policy.cohort import Cohort
from ..policy.points import PointsCohort
from ..policy.roster import Roster
from ..policy.rules import Rule, find_strongest_rules
from ..storage.codec import compute_digest
from ..storage.records.points import POINTS, PointsSettings
from ..storage.records.training import TRAINED_MODEL
from ..storage.study import Study
from . import cohorts
from .clear_cases import flag_uncertain_cases, require_batch_allowed
from .matching import get_past_tiers
from .training_data import get_past_table


class Scorer(Protocol):
    """Cohorts and rosters cover every college, so a service must not return them to a screen."""

    @property
    def model_id(self) -> str:
        """A short digest, for the audit log."""

    @property
    def column_names(self) -> tuple[str, ...]:
        """The columns that the suggestions depend on."""

    def get_cohort(self, *, past: bool) -> Cohort:
        """Return the past students or the applicants."""

    def score_table(self, table: Table) -> Cohort:
        """Return the cohort of any table with the study's columns."""

    def build_roster(
        self, cohort: Cohort, cost_matrix: FloatArray, rules: tuple[Rule, ...]
    ) -> Roster:
        """Return the roster, without decisions, of a cohort from this scorer."""

    def require_batch_allowed(self) -> None:
        """Raise `InvalidInputError` if clear cases must be decided one by one."""


@dataclass(frozen=True)
class ModelScorer:
    """Its members raise `InvalidInputError` unless the study has a model of its current data."""

    study: Study

    @property
    def model_id(self) -> str:
        return cohorts.get_model_id(self.study)

    @property
    def column_names(self) -> tuple[str, ...]:
        return cohorts.get_trained_model(self.study).encoder.names

    def get_cohort(self, *, past: bool) -> Cohort:
        return (cohorts.get_past_cohort if past else cohorts.get_applicant_cohort)(self.study)

    def score_table(self, table: Table) -> Cohort:
        return cohorts.build_cohort(table, cohorts.score_table(self.study, table))

    def build_roster(
        self, cohort: Cohort, cost_matrix: FloatArray, rules: tuple[Rule, ...]
    ) -> Roster:
        roster = _build_roster(self.study, cohort, cost_matrix, rules)
        reasons = cohorts.get_abstention_reasons(self.study, cohort.table)
        return flag_uncertain_cases(self.study, replace(roster, abstention_reason=reasons))

    def require_batch_allowed(self) -> None:
        require_batch_allowed(self.study)


@dataclass(frozen=True)
class PointsScorer:
    study: Study
    points_table: PointsTable

    @property
    def model_id(self) -> str:
        return f"points-{compute_digest(self.points_table)[:8]}"

    @property
    def column_names(self) -> tuple[str, ...]:
        return self.points_table.column_names

    def get_cohort(self, *, past: bool) -> Cohort:
        table = (get_past_table if past else cohorts.get_applicant_table)(self.study)
        return self.study.get_cached(
            ("points cohort", past), (table, self.points_table), lambda: self.score_table(table)
        )

    def score_table(self, table: Table) -> Cohort:
        return PointsCohort.from_table(table, self.points_table)

    def build_roster(
        self, cohort: Cohort, cost_matrix: FloatArray, rules: tuple[Rule, ...]
    ) -> Roster:
        assert isinstance(cohort, PointsCohort)
        # Symmetric costs select the cut-offs' tier even if an adopted cost of a mistake is zero.
        roster = _build_roster(self.study, cohort, 1 - np.eye(len(cost_matrix)), rules)
        reasons = cohort.get_abstention_reasons(roster.rule_tier)
        return replace(roster, cost_matrix=cost_matrix, abstention_reason=reasons)

    def require_batch_allowed(self) -> None:
        """The totals are exact, and the table is the committee's own policy."""


def _build_roster(
    study: Study, cohort: Cohort, cost_matrix: FloatArray, rules: tuple[Rule, ...]
) -> Roster:
    return Roster.from_cohort(
        cohort,
        cost_matrix,
        rules=rules,
        rule_index=find_strongest_rules(rules, cohort.table),
        past_tier=get_past_tiers(study, cohort.table),
        abstention_reason=np.zeros(len(cohort), dtype=np.int64),
    )


def get_points_settings(study: Study) -> PointsSettings:
    return study.read(POINTS) or PointsSettings()


def get_active_points_table(study: Study) -> PointsTable | None:
    """Return the table if it gives the suggestions: it is adopted, or no model has been trained."""
    with study.transaction(write=False):
        settings = get_points_settings(study)
        is_active = settings.is_adopted or study.get_metadata(TRAINED_MODEL) is None
    return settings.table if is_active else None


def get_scorer(study: Study) -> Scorer:
    points_table = get_active_points_table(study)
    return ModelScorer(study) if points_table is None else PointsScorer(study, points_table)


def require_trainable(study: Study) -> None:
    """Raise `InvalidInputError` if the past decisions are too few for a model."""
    past = get_past_table(study)
    if get_points_settings(study).office_table is not None:
        past = _select_frequent_tiers(past)
    check_trainable(past)


def _select_frequent_tiers(past: Table) -> Table:
    """Return the tiers that could train alone, if several can. A table places the others."""
    counts = [past.ids[past.labels == tier].nunique() for tier in range(len(past.tiers))]
    tiers = tuple(compress(past.tiers, np.array(counts) >= MIN_TIER_SIZE))
    return replace(past, tiers=tiers) if len(tiers) > 1 else past


def has_suggestions(study: Study) -> bool:
    return get_active_points_table(study) is not None or cohorts.has_model(study)
