"""Starting next year's study from this one."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from ..arrays import IntArray
from ..auth.users import User
from ..dataset.table import (
    ROW_NUMBER_COLUMN,
    SOURCE_YEAR_COLUMN,
    Column,
    ColumnKind,
    ColumnRole,
    Table,
)
from ..evaluation.label_drift import describe_label_drift
from ..i18n import Message, _, message, plural_message
from ..ingestion.inference.year_column import find_invalid_year, holds_years
from ..ingestion.reconfiguration import derive_config
from ..policy.roster import NO_TIER, get_tier_names
from ..policy.rules import Rule, find_strongest_rules, get_rule_tiers
from ..queries import cohorts
from ..queries.adjustments import get_adjusted_tiers
from ..queries.imports import get_import_config
from ..queries.training_data import (
    get_past_table,
    get_price_levels,
    store_price_levels,
    store_table_categories,
)
from ..queries.years import get_applicant_year
from ..storage import audit_log
from ..storage.latest_decisions import get_latest_decisions
from ..storage.records import training
from ..storage.records.awards import AWARD_PLAN
from ..storage.records.decisions import EARLIER_TIERS
from ..storage.records.ingestion import IMPORT_CONFIG, SYNTHETIC
from ..storage.records.points import POINTS
from ..storage.records.policy import POLICY, SCENARIOS
from ..storage.records.rules import RULES
from ..storage.records.stages import HAS_STAGES
from ..storage.study import RecordKey, Study
from . import studies


@dataclass(frozen=True)
class DecisionBelowRule:
    student: str
    tier: str
    rule: Rule


@dataclass(frozen=True, eq=False)
class NewYearPreview:
    """What the next model would learn from. The arrays are head counts by tier."""

    tiers: tuple[str, ...]
    past_counts: IntArray
    decided_counts: IntArray
    label_counts: IntArray  # the decisions that would become labels
    undecided_count: int
    below_rule: tuple[DecisionBelowRule, ...]
    year: int | None  # of this round; None if the study has no year

    @property
    def drift_messages(self) -> list[Message]:
        return describe_label_drift(self.tiers, self.past_counts, self.label_counts)


def preview_new_year(user: User, study: Study, *, with_batches: bool = False) -> NewYearPreview:
    user.require_analyst()
    with study.transaction(write=False):
        past, (decided, labels) = (
            get_past_table(study),
            _get_decisions_and_labels(study, with_batches),
        )
        below_rule = _find_decisions_below_rule(study, decided)

    def count_by_tier(tiers: IntArray) -> IntArray:
        return np.bincount(tiers[tiers != NO_TIER], minlength=len(past.tiers))

    undecided_count = int((decided == NO_TIER).sum())
    return NewYearPreview(
        past.tiers,
        count_by_tier(past.labels),
        count_by_tier(decided),
        count_by_tier(labels),
        undecided_count,
        below_rule,
        get_applicant_year(study),
    )


def _find_decisions_below_rule(study: Study, decided: IntArray) -> tuple[DecisionBelowRule, ...]:
    """It needs no model, since a round can be locked without one."""
    table, rules = cohorts.get_applicant_table(study), study.read(RULES) or ()
    rule_indices = find_strongest_rules(rules, table)
    rule_tier = get_rule_tiers(rules, table.tiers)[rule_indices]
    return tuple(
        DecisionBelowRule(table.ids[row], table.tiers[decided[row]], rules[rule_indices[row]])
        for row in np.flatnonzero((decided != NO_TIER) & (decided < rule_tier)).tolist()
    )


def start_new_year(
    user: User, study: Study, path: Path, *, with_batches: bool = False, year: int | None = None
) -> Study:
    """Create a study at `path` with no applicants or model. Undecided applicants are not copied.

    In a study with no year, `year` is recorded for this round, and the one before for the past.
    If a predictor holds years, it becomes the year column, and only its blanks are filled.
    """
    user.require_analyst()
    with study.transaction(write=False):
        preview = preview_new_year(user, study, with_batches=with_batches)
        applicants = cohorts.get_applicant_table(study)
        decided, labels = _get_decisions_and_labels(study, with_batches)
        past = get_past_table(study)
        if levels := get_price_levels(study):
            year, applicants = preview.year, _fill_years(applicants, levels.default_year)
        elif year is not None:
            name = _find_year_predictor(past, applicants)
            past, applicants = past.select_year(name), applicants.select_year(name)
            past, applicants = _fill_years(past, year - 1), _fill_years(applicants, year)
        table = _append_labeled_applicants(past, applicants, labels)
        settings = training.read_required(study, training.SETTINGS)
        with studies.initialize_study(user, path, table, settings) as new_study:
            _copy_settings(study, new_study, table)
            if year is not None and (decided != NO_TIER).any():
                _record_round_year(study, new_study, year)
            if table.identifier != ROW_NUMBER_COLUMN:
                audit_log.append_entries(
                    new_study,
                    "",
                    EARLIER_TIERS,
                    _get_earlier_tiers(study, applicants, decided, labels),
                )
            action = plural_message(
                "Began a new year from {study}, with {count:,} decision to learn from",
                "Began a new year from {study}, with {count:,} decisions to learn from",
                int(preview.label_counts.sum()),
                study=study.name,
            )
            audit_log.record_action(new_study, user.name, action)
            for drift in preview.drift_messages:
                audit_log.record_action(
                    new_study, user.name, message("A tier's share moved. {drift}", drift=drift)
                )
    return Study.open(path)


def _get_decisions_and_labels(study: Study, with_batches: bool) -> tuple[IntArray, IntArray]:
    """Each applicant's decision, and the label that it would become."""
    decisions = get_latest_decisions(study, cohorts.get_applicant_table(study))
    return decisions.tier, np.where(
        decisions.in_batch & (not with_batches), NO_TIER, decisions.tier
    )


def _find_year_predictor(past: Table, applicants: Table) -> str | None:
    """Return the predictor that holds years, as in a study stored by format version 1."""
    for column in past.predictors:
        name = column.name
        if name not in (past.group_column, past.college) and holds_years(name, past.frame[name]):
            values = pd.concat([past.frame[name], applicants.frame[name]]).dropna()
            if find_invalid_year(values, np.ones(len(values), dtype=bool)) is None:
                return name
    return None


def _fill_years(table: Table, year: int) -> Table:
    """Return `table` with `year` in every row that has none, in a new column if necessary."""
    name, frame = table.year_column or SOURCE_YEAR_COLUMN, table.frame.copy(deep=False)
    frame[name] = frame.reindex(columns=[name])[name].astype("str").fillna(str(year))
    if name not in table.frame:
        column = Column(name, ColumnKind.TEXT, ColumnRole.YEAR, _("Year"))
        table = replace(table, columns=(*table.columns, column))
    return replace(table, frame=frame).select_year(name)


def _record_round_year(old_study: Study, new_study: Study, year: int) -> None:
    """The next applicants follow this round, even if none of its decisions became a label."""
    if levels := get_price_levels(new_study):
        old_levels = get_price_levels(old_study)
        adjustments = old_levels.manual_adjustments if old_levels else {}
        levels = replace(
            levels,
            default_year=max(levels.default_year, year + 1),
            manual_adjustments={
                name: adjustments[name] for name in levels.measured_levels if name in adjustments
            },
        )
        store_price_levels(new_study, levels)


def _append_labeled_applicants(past: Table, applicants: Table, labels: IntArray) -> Table:
    labeled = applicants.frame.copy(deep=False)
    labeled[past.get_columns(ColumnRole.LABEL)[0].name] = get_tier_names(past.tiers, labels)
    frame = pd.concat([past.frame, labeled[labels != NO_TIER]], ignore_index=True)
    return replace(past, frame=frame)


def _copy_settings(old_study: Study, new_study: Study, table: Table) -> None:
    def copy_record[T](record_key: RecordKey[T]) -> None:
        if (value := old_study.read(record_key)) is not None:
            new_study.write(record_key, value)

    copy_record(POLICY)
    copy_record(SCENARIOS)
    copy_record(RULES)
    copy_record(HAS_STAGES)
    copy_record(POINTS)
    store_table_categories(new_study)
    copy_record(SYNTHETIC)
    new_study.write(IMPORT_CONFIG, derive_config(table, get_import_config(old_study)))
    if plan := old_study.read(AWARD_PLAN):
        new_study.write(AWARD_PLAN, replace(plan, lottery_seed=None))
    if choice := old_study.read(training.COLUMN_CHOICE):
        # A threshold belongs to the old weights; the columns forced in or out are a policy.
        new_study.write(training.COLUMN_CHOICE, replace(choice, threshold=None))


def _get_earlier_tiers(
    old_study: Study, applicants: Table, decided: IntArray, labels: IntArray
) -> list[tuple[str, str]]:
    """(identifier, tier) of the decisions that do not become labels but count as past tiers."""
    decided_ids = set(applicants.ids[decided != NO_TIER])
    entries = audit_log.get_entries(old_study, EARLIER_TIERS)
    inherited = [
        (entry.student_id, entry.body)
        for entry in entries
        if entry.student_id and entry.student_id not in decided_ids
    ]
    tiers = get_tier_names(applicants.tiers, decided)
    unlabeled = zip(applicants.ids[decided != labels], tiers[decided != labels], strict=True)
    return [*inherited, *unlabeled, *get_adjusted_tiers(old_study)]
