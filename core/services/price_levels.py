"""Viewing and editing the stored price levels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ..auth.users import User
from ..dataset.identifiers import fold_identifiers
from ..dataset.table import Table
from ..errors import InvalidInputError
from ..i18n import Message, message
from ..ml.years.growth import measure_levels
from ..ml.years.price_levels import PriceLevels
from ..queries import cohorts, training_data
from ..queries.matching import get_effective_years
from ..queries.years import get_applicant_year
from ..storage import audit_log
from ..storage.records.decisions import require_unlocked
from ..storage.records.training import SPLIT
from ..storage.study import Study
from ..training import job

MIN_COHORT_SIZE = 100
_MAX_EDIT_RATIO = 5  # a larger change is a typing error, such as 1.3 for 130


@dataclass(frozen=True, eq=False)
class PriceSettings:
    levels: PriceLevels
    past: Table
    applicant_year: int
    version: str


def get_price_settings(user: User, study: Study) -> PriceSettings | None:
    """Return None if the study has no year."""
    user.require_analyst()
    with study.transaction(write=False):
        levels, year = training_data.get_price_levels(study), get_applicant_year(study)
        if levels is None or year is None:
            return None
        past = training_data.get_past_table(study)
        return PriceSettings(levels, past, year, study.get_version(SPLIT))


def measure_applicant_levels(user: User, study: Study) -> dict[str, dict[int, float]]:
    """Return the adjusted amounts' levels among the applicants, for `update_price_levels`.

    It is {} unless `MIN_COHORT_SIZE` applicants are of one later year. Nothing is saved.
    """
    if (settings := get_price_settings(user, study)) is None:
        return {}
    levels, past, year = settings.levels, settings.past, settings.applicant_year
    applicants, latest_year = cohorts.get_applicant_table(study), levels.years[-1]
    cohort = applicants.frame[get_effective_years(study, applicants) == year]
    names = list(filter(levels.is_adjusted, levels.measured_levels))
    if len(cohort) < MIN_COHORT_SIZE or year <= latest_year or not names:
        return {}
    frame = pd.concat([past.frame[past.years == latest_year], cohort], ignore_index=True)
    years = np.repeat([latest_year, year], [len(frame) - len(cohort), len(cohort)])
    students = pd.factorize(fold_identifiers(frame[past.identifier]))[0]
    ratios, _ = measure_levels(frame[names].to_numpy(), years, students, training_year_count=2)
    return {
        name: {year: levels.get_level(name, latest_year) * ratio}
        for name, ratio in zip(names, ratios[-1].tolist(), strict=True)
    }


def update_price_levels(
    user: User,
    study: Study,
    new_levels: Mapping[str, Mapping[int, float]],
    adjustments: Mapping[str, bool],
    expected_version: str,
) -> None:
    """Set levels, by amount and year, and whether amounts are adjusted. Each edit is logged.

    A level of the applicants' year takes effect at once. Any other edit needs training again.

    Raises:
        ConflictError: The levels have changed since `expected_version`, or a job is running.
        InvalidInputError: A column is not an amount, or a level is implausible.
    """
    user.require_analyst()
    with job.acquire_job_lock(study), study.transaction():
        settings = _require_settings(user, study, expected_version)
        levels, entries = settings.levels, []
        for name in [*new_levels, *adjustments]:
            if name not in levels.measured_levels:
                text = message("Column {column} has no price level.", column=name)
                raise InvalidInputError("not_an_amount", text)
        for name, by_year in new_levels.items():
            title = settings.past.get_column(name).display_name
            entries += [_check_level(levels, name, title, *edit) for edit in by_year.items()]
        for name, is_adjusted in adjustments.items():
            title = settings.past.get_column(name).display_name
            entries.append(
                message("Put {column} on one price level", column=title)
                if is_adjusted
                else message("Left {column} as typed, with no price level", column=title)
            )
        manual_levels = levels.manual_levels | {
            name: {**levels.manual_levels.get(name, {}), **by_year}
            for name, by_year in new_levels.items()
        }
        manual_adjustments = {**levels.manual_adjustments, **adjustments}
        edited = replace(levels, manual_levels=manual_levels, manual_adjustments=manual_adjustments)
        _store_levels(user, study, edited, entries)
    cohorts.store_applicant_scores(study)


def reset_price_levels(user: User, study: Study, expected_version: str) -> None:
    """Discard every edit. It raises as `update_price_levels` does."""
    user.require_analyst()
    with job.acquire_job_lock(study), study.transaction():
        levels = _require_settings(user, study, expected_version).levels
        unedited = replace(levels, manual_levels={}, manual_adjustments={})
        _store_levels(user, study, unedited, [message("Restored the learned price levels")])
    cohorts.store_applicant_scores(study)


def _require_settings(user: User, study: Study, expected_version: str) -> PriceSettings:
    require_unlocked(study)
    study.require_version(SPLIT, expected_version)
    if (settings := get_price_settings(user, study)) is None:
        raise InvalidInputError("no_year_column", message("The study has no year column."))
    return settings


def _check_level(levels: PriceLevels, name: str, title: str, year: int, level: float) -> Message:
    """Return the log entry of a plausible level."""
    current_level = levels.get_level(name, year)
    arguments = {"column": title, "year": year, "before": 100 * current_level, "after": 100 * level}
    if not 1 / _MAX_EDIT_RATIO < level / current_level < _MAX_EDIT_RATIO:
        text = message(
            "{after:.1f} is too far from {before:.1f} to be the price level of {column} in {year}. "
            "The first year is 100, so a rise of 30% since then is 130.",
            **arguments,
        )
        raise InvalidInputError("implausible_price_level", text)
    return message(
        "Changed the price level of {column} in {year} from {before:.1f} to {after:.1f}",
        **arguments,
    )


def _store_levels(
    user: User, study: Study, levels: PriceLevels, entries: Sequence[Message]
) -> None:
    training_data.store_price_levels(study, levels)
    for entry in entries:
        audit_log.record_action(study, user.name, entry)
