"""Detection of columns whose unit or coding differs from the past's, or from sheet to sheet."""

import math
from collections.abc import Collection

import numpy as np
import pandas as pd
lazy from scipy.special import gammaincc

from ...arrays import BoolArray, FloatArray, IntArray
from ...dataset.table import Column, ColumnKind, ColumnRole, Table, format_category
from ...i18n import Message, message, plural_message
from ..report import Finding, Severity
from ..report_builder import ImportReportBuilder, get_source_index

# A change must be both large and far beyond chance, since hundreds of columns may be compared.
_MIN_Z_SCORE = 4.5
_MAX_P_VALUE = 1e-4
_MIN_ROWS = 5
_MIN_DISTINCT_VALUES = 3
_MIN_MEDIAN_RATIO = 3
_MIN_SHARE_DIFFERENCE = 0.45
_MAX_NAMED_VALUES = 8


def find_drift(
    past: Table, new: Table, *, column_names: Collection[str] | None = None
) -> tuple[Finding, ...]:
    """Return at most one finding for each predictor, or each that is in `column_names`."""
    findings = []
    for column in past.predictors:
        if column_names is not None and column.name not in column_names:
            continue
        past_values, new_values = past.frame[column.name], new.frame[column.name]
        if text := _describe_change(column, past_values, new_values):
            findings.append(Finding("changed meaning", Severity.WARNING, text, column.name))
        elif column.role is ColumnRole.CATEGORY:
            findings += _find_unseen_categories(column, past_values.dropna(), new_values.dropna())
    return tuple(findings)


def find_rescaled_rows(past: Table, new: Table, column_names: Collection[str]) -> BoolArray:
    """Mark the rows of `new` with a value in one of `column_names` that seems to have another unit.

    Each such value may be plausible alone, as a yearly income is among monthly ones.
    """
    is_rescaled = np.zeros(len(new), dtype=bool)
    for column in past.get_columns(ColumnRole.NUMBER):
        values = new.frame[column.name].fillna(0).to_numpy()
        if (
            column.name in column_names
            and len(pd.unique(values[values != 0])) >= _MIN_DISTINCT_VALUES
            and _describe_rescaling(column, past.frame[column.name].dropna().to_numpy(), values)
        ):
            is_rescaled |= values != 0
    return is_rescaled


def check_source_scales(
    name: str, values: FloatArray, locations: IntArray, report: ImportReportBuilder
) -> None:
    """Warn if column `name` is several times as large in one sheet as in another."""
    is_usable = np.abs(values) > 0
    magnitudes, sources = np.abs(values[is_usable]), get_source_index(locations[is_usable])
    source_values = {
        source: magnitudes[sources == source] for source in np.flatnonzero(np.bincount(sources))
    }
    medians = {
        source: float(np.median(numbers))
        for source, numbers in source_values.items()
        if len(source_values) > 1 and len(pd.unique(numbers)) >= _MIN_DISTINCT_VALUES
    }
    if len(medians) < 2:
        return
    low, high = min(medians, key=medians.__getitem__), max(medians, key=medians.__getitem__)
    low_values, high_values = source_values[low], source_values[high]
    # A yearly amount is 12 monthly ones. Small sheets differ more by chance.
    min_ratio = 7 if min(len(low_values), len(high_values)) >= _MIN_ROWS else 50
    is_separated = np.quantile(high_values, 0.25) > 2 * np.quantile(low_values, 0.75)
    if is_separated and medians[high] > min_ratio * medians[low]:
        text = message(
            "Column {column} is typically {low:,.6g} in {low_file}, but {high:,.6g} in "
            "{high_file}. If their units differ, give each one's unit in its header, such as "
            "(yuan/month) or (万元).",
            column=name,
            low=medians[low],
            low_file=report.sources[low].name,
            high=medians[high],
            high_file=report.sources[high].name,
        )
        report.add_warning("mixed units", text, name)


def _describe_change(column: Column, past: pd.Series, new: pd.Series) -> Message | None:
    past_blanks, new_blanks = past.isna().to_numpy(), new.isna().to_numpy()
    if new_blanks.mean() > past_blanks.mean() and _is_share_different(past_blanks, new_blanks):
        return message(
            "Column {column} is blank or unreadable for {now:.0%} of these students, against "
            "{before:.0%} in the past. Check that the column was exported and written as before.",
            column=column.display_name,
            now=new_blanks.mean(),
            before=past_blanks.mean(),
        )
    past, new = past.dropna(), new.dropna()
    if len(past) < _MIN_ROWS or new.empty:
        return None
    if column.role is ColumnRole.CATEGORY:
        return _describe_new_codes(column, past, new)
    past_values, new_values = past.to_numpy(), new.to_numpy()
    return _describe_rescaling(column, past_values, new_values) or _describe_shift(
        column, past_values, new_values
    )


def _is_share_different(
    past: BoolArray, new: BoolArray, *, min_difference: float = _MIN_SHARE_DIFFERENCE
) -> bool:
    """Whether the share of True differs by `min_difference`, and by more than chance allows."""
    difference = abs(new.mean() - past.mean())
    pooled_share = (past.sum() + new.sum() + 1) / (len(past) + len(new) + 2)
    variance = max(pooled_share * (1 - pooled_share), 0.1) * (1 / len(past) + 1 / len(new))
    return bool(
        len(new) >= _MIN_ROWS
        and difference >= min_difference
        and difference > _MIN_Z_SCORE * math.sqrt(variance)
    )


def _describe_new_codes(column: Column, past: pd.Series, new: pd.Series) -> Message | None:
    is_unseen = ~new.isin(past.unique())
    # The share of values seen only once estimates how often a new one is to be expected.
    is_singleton = ~past.duplicated(keep=False).to_numpy()
    if is_unseen.mean() < 0.3 or not _is_share_different(
        is_singleton, is_unseen.to_numpy(), min_difference=0.25
    ):
        return None
    return message(
        "{share:.0%} of the values in {column} never occurred in the past, such as {values}. "
        "They would count as unknown. Write them as before, such as {usual}.",
        share=is_unseen.mean(),
        column=column.display_name,
        values=_list_most_common(new[is_unseen], 3),
        usual=_list_most_common(past, 3),
    )


def _find_unseen_categories(column: Column, past: pd.Series, new: pd.Series) -> list[Finding]:
    unseen_values = new[~new.isin(past.unique())]
    if unseen_values.empty:
        return []
    text = plural_message(
        "{count:,} student has a value of {column} that never occurred in the past: {values}. "
        "It counts as unknown. If it is misspelled, write it as before, such as {usual}.",
        "{count:,} students have values of {column} that never occurred in the past: {values}. "
        "They count as unknown. If they are misspelled, write them as before, such as {usual}.",
        len(unseen_values),
        column=column.display_name,
        values=_list_most_common(unseen_values, _MAX_NAMED_VALUES),
        usual=_list_most_common(past, 3),
    )
    # Where every past value recurred, a new one is more likely a mistake than a rare category.
    severity = Severity.WARNING if past.duplicated(keep=False).all() else Severity.NOTE
    return [Finding("unseen category", severity, text, column.name)]


def _list_most_common(values: pd.Series, max_count: int) -> list[str]:
    return [format_category(value)[:40] for value in values.value_counts().index[:max_count]]


def _describe_rescaling(column: Column, past: FloatArray, new: FloatArray) -> Message | None:
    """Zeros are left out, since they are zero in any unit."""
    past, new = np.sort(np.abs(past[past != 0])), np.abs(new[new != 0])
    if len(past) < _MIN_ROWS or not len(new):
        return None
    past_median, new_median = np.median(past), np.median(new)
    if 1 / _MIN_MEDIAN_RATIO < new_median / past_median < _MIN_MEDIAN_RATIO:
        return None
    ranks = (np.searchsorted(past, new) + np.searchsorted(past, new, "right")) / (2 * len(past))
    rank_shift = abs(ranks.mean() - 0.5)
    standard_error = math.sqrt((1 / len(past) + 1 / len(new)) / 12)
    if rank_shift < 0.2 or not (
        rank_shift > _MIN_Z_SCORE * standard_error
        or _is_in_tail(past, new, is_upper=new_median > past_median)
    ):
        return None
    return message(
        "Column {column} is typically {now:,.6g} in this file, against {before:,.6g} in the past. "
        "Check its unit: yearly for monthly, or percent for a fraction, would change the "
        "suggestions.",
        column=column.display_name,
        now=new_median,
        before=past_median,
    )


def _is_in_tail(sorted_past: FloatArray, new: FloatArray, *, is_upper: bool) -> bool:
    """Whether `new` lies in one tail of `sorted_past`, by a test that has power for few rows."""
    values = np.unique(new)  # members of one household repeat its values
    if is_upper:
        extreme_counts = len(sorted_past) - np.searchsorted(sorted_past, values)
    else:
        extreme_counts = np.searchsorted(sorted_past, values, "right")
    p_values = (extreme_counts + 1) / (len(sorted_past) + 1)
    combined_p_value = gammaincc(len(values), -np.log(p_values).sum())  # Fisher's method
    is_beyond_past = not extreme_counts.any() and len(sorted_past) >= 100
    return bool(is_beyond_past or combined_p_value < _MAX_P_VALUE)


def _describe_shift(column: Column, past: FloatArray, new: FloatArray) -> Message | None:
    is_outside = (new < past.min()) | (new > past.max())
    if _is_share_different(np.zeros(len(past), dtype=bool), is_outside, min_difference=0.3):
        return message(
            "{share:.0%} of the values in {column} are outside its past range, {low:,.6g} to "
            "{high:,.6g}. Check that its unit and coding are the same as before.",
            share=is_outside.mean(),
            column=column.display_name,
            low=past.min(),
            high=past.max(),
        )
    if not _is_share_different(past == 0, new == 0, min_difference=0.55):
        return None
    arguments = {
        "column": column.display_name,
        "now": np.mean(new == 0),
        "before": np.mean(past == 0),
    }
    if column.kind is ColumnKind.YES_NO:
        return message(
            "Column {column} is no for {now:.0%} of these students, against {before:.0%} in the "
            "past. Check that yes and no have not changed places.",
            **arguments,
        )
    return message(
        "Column {column} is zero for {now:.0%} of these students, against {before:.0%} in the "
        "past. Check that blanks and zeros are used as before.",
        **arguments,
    )
