"""Measurement of how much each amount grows from one year to the next."""

import re
from itertools import pairwise

import numpy as np
import pandas as pd

from ...arrays import BoolArray, FloatArray, IntArray
from ...dataset.vocabulary import AMOUNT, matches_header

_NOT_AMOUNT = re.compile(
    r"排名|名次|次数|笔数|天数|人数|人口|数量|比例|占比|比率|率$|成绩|绩点|得分|积分|分数|年龄"
    r"|\b(rank|count|num|number|days|weeks|hours|years|age|share|ratio|percent|percentile|pct"
    r"|marks?|grade|gpa|scores?|points)\b"
)
MIN_VALUE_COUNT = 30
_MIN_DISTINCT_COUNT = 20
_TRIMMED_FRACTION = 0.2  # at each end
_MIN_Z_SCORE = 2.5
_MIN_YEARLY_GROWTH = 0.01
_COLUMN_DEVIATION = 0.03  # of one amount's yearly log growth about that of all amounts


def is_amount(name: str, values: FloatArray) -> bool:
    """Whether a numeric column may be money. Counts, ranks, marks and shares have no level."""
    positive_values = values[values > 0]
    if matches_header(_NOT_AMOUNT, name) or len(positive_values) < MIN_VALUE_COUNT:
        return False
    min_count = _MIN_DISTINCT_COUNT // 2 if matches_header(AMOUNT, name) else _MIN_DISTINCT_COUNT
    return bool(len(np.unique(positive_values)) >= min_count and positive_values.max() > 1)


def measure_growth(
    earlier_values: pd.Series[float], later_values: pd.Series[float]
) -> tuple[float, float]:
    """Return the log growth of an amount and its standard error, or NaN for too few values.

    Both series are indexed by student. Students who are in both are compared with themselves, so
    a change in who applies is not mistaken for a change in prices.
    """
    earlier, later = (
        values[values > 0].transform("log").groupby(level=0).mean()
        for values in (earlier_values, later_values)
    )
    differences = np.asarray((later - earlier).dropna(), dtype=float)
    # An office that copies its returning students' amounts shows no growth among them.
    if len(differences) >= MIN_VALUE_COUNT and np.mean(differences == 0) < 0.5:
        return _estimate_location(differences)
    if min(len(earlier), len(later)) < MIN_VALUE_COUNT:
        return np.nan, np.nan
    (start, start_error), (end, end_error) = (
        _estimate_location(np.asarray(values, dtype=float)) for values in (earlier, later)
    )
    return end - start, float(np.hypot(start_error, end_error))


def measure_levels(
    amounts: FloatArray, years: IntArray, students: IntArray, *, training_year_count: int
) -> tuple[FloatArray, BoolArray]:
    """Return (T, q) levels of (n, q) `amounts` in the T distinct `years`, and which have a trend.

    The (q,) mask, and the levels of the first `training_year_count` years, do not depend on the
    rows of later years.
    """
    distinct_years = np.unique(years)
    frames = [pd.DataFrame(amounts[years == y], students[years == y]) for y in distinct_years]
    estimates = [
        [measure_growth(earlier[column], later[column]) for column in earlier]
        for earlier, later in pairwise(frames)
    ]
    shape = (len(frames) - 1, amounts.shape[1], 2)
    growth, errors = np.moveaxis(np.reshape(estimates, shape), 2, 0)
    gaps = np.diff(distinct_years)[:, None]

    training = slice(training_year_count - 1)
    totals = np.nansum(growth[training], axis=0)
    spans = (gaps * ~np.isnan(growth))[training].sum(axis=0)
    rates = totals / spans.clip(min=1)
    total_errors = np.sqrt(np.nansum(errors[training] ** 2, axis=0))
    has_trend = (np.abs(totals) > _MIN_Z_SCORE * total_errors) & (
        np.abs(rates) > _MIN_YEARLY_GROWTH
    )
    growth = np.where(np.isnan(growth), gaps * rates, growth)
    variances = np.nan_to_num(errors**2, nan=1.0) + 1e-12

    if has_trend.any():
        # A rare amount, such as a debt, is measured poorly, so it is assumed to follow the
        # others unless it clearly does not.
        weights = has_trend / (variances + _COLUMN_DEVIATION**2)
        common_growth = np.average(growth, axis=1, weights=weights, keepdims=True)
        common_rate = common_growth[training].sum() / gaps[training].sum()
        has_trend |= np.abs(totals - common_rate * spans) <= _MIN_Z_SCORE * total_errors
        shrinkage = has_trend * variances / (variances + _COLUMN_DEVIATION**2)
        growth += shrinkage * (common_growth - growth)
    return np.exp(np.pad(growth, ((1, 0), (0, 0))).cumsum(axis=0)), has_trend


def _estimate_location(values: FloatArray) -> tuple[float, float]:
    """Return the winsorized mean, which rounding disturbs less than the median, and its error."""
    clipped = values.clip(*np.quantile(values, [_TRIMMED_FRACTION, 1 - _TRIMMED_FRACTION]))
    error = clipped.std() / (1 - 2 * _TRIMMED_FRACTION) / np.sqrt(len(values))
    return float(clipped.mean()), float(error)
