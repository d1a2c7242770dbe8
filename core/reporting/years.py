"""Sentences and tables about the tested years, price levels and a decided round."""

import math

import numpy as np
import pandas as pd

from ..dataset.table import Table
from ..dataset.years import format_year_range
from ..evaluation.error_rates import ErrorRates, Rate
from ..evaluation.years import HoldoutPeriod, RoundOutcome, SubsetResult, YearResults
from ..i18n import Message, _, message
from ..ml.years.price_levels import PriceLevels
from .scenarios import format_per_hundred

_MIN_REPRESENTATIVE_FRACTION = 0.5


def describe_period(period: HoldoutPeriod) -> Message:
    """Say which years the hold-out's figures are about."""
    years = list(period.row_counts)
    if period.holdout_year is not None:
        text = message(
            "Trained on {years}, tested on {year}.",
            years=format_year_range(years[0], years[-2]),
            year=period.holdout_year,
        )
        if (
            period.row_counts[years[-1]]
            >= _MIN_REPRESENTATIVE_FRACTION * period.row_counts[years[-2]]
        ):
            return text
        return message(
            "{tested} That year has far fewer decisions than the one before. If they were the "
            "harder cases, these figures are too gloomy.",
            tested=text,
        )
    if not years:
        reason = message("The study has no year column.")
    elif len(years) == 1:
        reason = message("All past students are from {year}.", year=years[0])
    else:
        reason = message(
            "The latest year, {year}, is too small to judge by ({latest:,} students), or the "
            "years before it too small to learn from ({earlier:,}).",
            year=years[-1],
            latest=period.row_counts[years[-1]],
            earlier=sum(period.row_counts[year] for year in years[:-1]),
        )
    return message(
        "{reason} It was tested on a random fifth, so these figures are about the same year as "
        "the training data. Next year's may be worse.",
        reason=reason,
    )


def build_year_table(results: YearResults, period: HoldoutPeriod) -> pd.DataFrame:
    """Return one row for each tested year, then the hold-out's returning and new students."""
    years, year = list(period.row_counts), period.holdout_year
    subsets: list[tuple[str, int | None, SubsetResult | None]] = [
        (str(tested_year), tested_year, result) for tested_year, result in results.by_year.items()
    ]
    subsets.append((_("{year}, returning students", year=year), year, results.returning))
    subsets.append((_("{year}, new students", year=year), year, results.new))
    rows = [
        (
            label,
            format_year_range(years[0], years[years.index(tested_year) - 1]),
            result.errors.student_count,
            _format_rate(result.errors.missed),
            _format_rate(result.errors.wrongly_included),
            f"{result.mean_cost:.3f}",
        )
        for label, tested_year, result in subsets
        if result and tested_year
    ]
    headers = _("Tested on"), _("Trained on"), _("Students"), _("Missed"), _("Wrongly included")
    return pd.DataFrame(rows, columns=[*headers, _("Mean cost")])


def describe_adjustment(levels: PriceLevels, table: Table, year: int) -> Message:
    """Say which amounts are put on one price level, and what is assumed for `year`."""
    previous_year = max((known for known in levels.years if known < year), default=year)
    changes = [
        f"{table.get_column(name).display_name} "
        f"{levels.get_level(name, year) / levels.get_level(name, previous_year) - 1:+.1%}"
        for name in filter(levels.is_adjusted, levels.measured_levels)
    ]
    if changes:
        return message(
            "The model puts amounts on one price level. From {previous} to {year} it allows for: "
            "{changes}. Screens and rules keep the amounts as typed.",
            previous=previous_year,
            year=year,
            changes=changes,
        )
    if len(levels.years) < 2:
        return message(
            "Amounts are used as typed. It takes two past years to learn whether the tiers "
            "follow prices."
        )
    return message("Amounts are used as typed: one price level did not predict better.")


def build_level_table(levels: PriceLevels, year: int) -> pd.DataFrame:
    """Return each amount's level by year, up to `year`, with the first year as 100."""
    years = sorted({*levels.years, year})
    rows = {
        name: 100 * levels.get_levels(name, np.array(years, dtype=float))
        for name in levels.measured_levels
    }
    return pd.DataFrame.from_dict(rows, orient="index", columns=list(map(str, years))).round(1)


def describe_round(outcome: RoundOutcome, promise: ErrorRates) -> list[Message]:
    errors = outcome.errors
    sentences = [
        message(
            "Of the {total:,} whom people found in need, the model missed {count:,}: {share} in "
            "100. The promise was {promised} ({low} to {high}).",
            **_format_comparison(errors.missed, promise.missed),
        ),
        message(
            "Of the {total:,} whom people found not in need, it wrongly included {count:,}: "
            "{share} in 100. The promise was {promised} ({low} to {high}).",
            **_format_comparison(errors.wrongly_included, promise.wrongly_included),
        ),
    ]
    if errors.student_count < outcome.applicant_count:
        sentences.append(
            message(
                "Only {count:,} of {applicants:,} applicants were decided one by one, and they "
                "may be the harder cases. Among these same students, the model expected to miss "
                "about {expected:,.0f}.",
                count=errors.student_count,
                applicants=outcome.applicant_count,
                expected=outcome.expected_miss_count,
            )
        )
    return sentences


def exceeds_promise(outcome: RoundOutcome, promise: ErrorRates) -> bool:
    """Whether the misses exceed both the promise and what chance allows among these students."""
    missed, expected = outcome.errors.missed, outcome.expected_miss_count
    return missed.proportion > promise.missed.high and missed.count > expected + 2 * math.sqrt(
        expected + 1
    )


def _format_comparison(rate: Rate, promise: Rate) -> dict[str, object]:
    fractions = {
        "share": rate.proportion,
        "promised": promise.proportion,
        "low": promise.low,
        "high": promise.high,
    }
    texts = {name: format_per_hundred(fraction) for name, fraction in fractions.items()}
    return {"count": rate.count, "total": rate.total, **texts}


def _format_rate(rate: Rate) -> str:
    return _(
        "{count:,} of {total:,} ({share:.1%})",
        count=rate.count,
        total=rate.total,
        share=rate.proportion,
    )
