"""One student's facts and tiers year by year, and the changes behind a changed suggestion."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..auth.users import User
from ..dataset.cells import format_value
from ..dataset.identifiers import fold_identifiers
from ..dataset.table import ROW_NUMBER_COLUMN, Column, Table
from ..i18n import Message, message
from ..policy.roster import NO_TIER, Case
from ..queries import cohorts
from ..queries.matching import find_previous_rows, get_effective_years
from ..queries.scorers import get_scorer
from ..queries.training_data import get_past_table
from ..storage.study import Study

_MAX_CHANGE_COUNT = 3
_MIN_EFFECT = 0.01  # on the expected tier index


@dataclass(frozen=True)
class YearRecord:
    year: int | None  # None in a study with no year
    tier: str  # blank for an applicant with no decision
    facts: dict[Column, Message]  # of the model's columns, as typed
    is_past: bool


def get_yearly_records(user: User, study: Study, case: Case) -> list[YearRecord]:
    """Return the student's past rows that `user` may see, in order, then an applicant's own."""
    user.require_visible(case.table)
    with study.transaction(write=False):
        past, names = get_past_table(study), get_scorer(study).column_names
    past_ids = study.get_cached("folded past ids", past, lambda: fold_identifiers(past.ids))
    rows = past.take((past_ids == fold_identifiers(case.table.ids)[0]).to_numpy(dtype=bool))
    is_identified = case.is_past or past.identifier != ROW_NUMBER_COLUMN
    rows = rows.take(user.get_visible_rows(rows) & is_identified)

    def build_record(table: Table, row: int, tier: int, *, is_past: bool) -> YearRecord:
        year, columns = get_effective_years(study, table)[row], map(past.get_column, names)
        return YearRecord(
            None if np.isnan(year) else int(year),
            "" if tier == NO_TIER else past.tiers[tier],
            {column: format_value(column, table.frame[column.name][row]) for column in columns},
            is_past,
        )

    records = [build_record(rows, *item, is_past=True) for item in enumerate(rows.labels.tolist())]
    if not case.is_past:
        records.append(build_record(case.table, 0, case.decided_tier, is_past=False))
    return records


def describe_changed_facts(user: User, study: Study, case: Case) -> Message | None:
    """Name the changed facts that move an applicant most from their past tier, if that differs."""
    user.require_visible(case.table)
    if case.is_past or case.past_tier in (NO_TIER, case.model_tier) or case.needs_person:
        return None
    if case.points_table:  # its rows show every fact that counts
        return None
    with study.transaction(write=False):
        past, model = get_past_table(study), cohorts.get_trained_model(study)
        rows = find_previous_rows(study, case.table)
    previous = past.take(rows[rows >= 0])
    if not user.get_visible_rows(previous).any():
        return None
    encoder = model.encoder
    x, previous_x = encoder.transform(case.table.frame), encoder.transform(previous.frame)
    # Row j reverts column j to its previous value, and the last row reverts none.
    variants = np.where(np.eye(x.shape[1] + 1, x.shape[1], dtype=bool), previous_x, x)
    probabilities = cohorts.get_ensemble(model, case.ensemble_index).predict_proba(variants)
    expected_tiers = probabilities @ np.arange(len(past.tiers))
    effects = np.sign(case.model_tier - case.past_tier) * (expected_tiers[-1] - expected_tiers[:-1])

    def describe_change(index: int) -> Message:
        column = past.get_column(encoder.names[index])
        before, now = previous.frame[column.name][0], case.table.frame[column.name][0]
        text = message(
            "{column} from {before} to {now}",
            column=column.display_name,
            before=format_value(column, before),
            now=format_value(column, now),
        )
        levels = encoder.price_levels
        if not (levels and levels.is_adjusted(column.name) and before > 0 and pd.notna(now)):
            return text
        change = x[0, index] / previous_x[0, index] - 1
        return message("{change} ({percent:+.0%} after prices)", change=text, percent=change)

    indices = np.argsort(-effects, kind="stable")[:_MAX_CHANGE_COUNT].tolist()
    changes = [describe_change(index) for index in indices if effects[index] > _MIN_EFFECT]
    since = str(int(previous.years[0])) if past.year_column else message("the past decision")
    if not changes:
        return message("No change in the facts since {since} explains the difference.", since=since)
    return message("What changed since {since}: {changes}.", since=since, changes=changes)
