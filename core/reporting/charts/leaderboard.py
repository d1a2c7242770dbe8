"""The classifiers side by side, and where one of them errs (the paper's figure 1)."""

from collections.abc import Sequence

import altair as alt
import numpy as np
import pandas as pd

from ...arrays import FloatArray, IntArray
from ...dataset.table import Column, ColumnKind, ColumnRole, Table
from ...i18n import _
from ...ml.baselines.ranking import (
    NO_PREDICTION,
    CrossValidationResult,
    LeaderboardEntry,
    RankingMetric,
)
from ...ml.sampling import sample_balanced
from ..leaderboard import describe_ties
from .style import ACCENT, MUTED, AnyChart, build_tier_scale, build_title

MAX_POINTS = 900
_MAX_DISCRETE_VALUES = 15
_CROSS = "M-1,-1L1,1M-1,1L1,-1"
_CROSS_COLOR = "#6b7280"
_SHAPES = ["circle", "triangle-up", "square", "diamond", "triangle-down", "cross"]


def build_leaderboard_chart(ranked: Sequence[LeaderboardEntry], metric: RankingMetric) -> AnyChart:
    is_cost = metric is RankingMetric.COST
    axis_title = _("Mean cost a student") if is_cost else _("Agreement with past decisions")
    number_format = ".3f" if is_cost else ".1%"
    frame = pd.DataFrame(
        [
            (
                str(entry.result.name),
                entry.mean_cost if is_cost else entry.accuracy,
                entry.is_tied_with_best,
            )
            for entry in ranked
        ],
        columns=["model", "value", "tied"],
    )
    base = alt.Chart(frame).encode(
        alt.X("value:Q", title=axis_title).axis(format=".1f" if is_cost else ".0%", tickCount=6),
        alt.Y("model:N", sort=frame.model.tolist(), title=None).axis(
            labelLimit=240, labelFlush=False
        ),
        tooltip=[
            alt.Tooltip("model:N", title=_("Model")),
            alt.Tooltip("value:Q", title=axis_title, format=number_format),
        ],
    )
    color_scale = alt.Scale(domain=[True, False], range=[ACCENT, MUTED])
    return alt.layer(
        base.mark_bar().encode(alt.Color("tied:N", scale=color_scale).legend(None)),
        base.mark_text(align="left", dx=5, color=MUTED).encode(
            alt.Text("value:Q", format=number_format)
        ),
    ).properties(
        title=build_title(
            describe_ties(ranked), _("Blue: the leader, and any that chance could have put ahead.")
        ),
        height=110 + 24 * len(ranked),
    )


def get_plottable_columns(table: Table, x: FloatArray, y: IntArray) -> list[Column]:
    """Return the numeric columns of `x` (n, p): continuous first, then by correlation with `y`."""
    rows = sample_balanced(y, MAX_POINTS, seed=0)
    ranks = pd.DataFrame(x[rows]).rank()
    distinct_counts = ranks.nunique()
    correlation = ranks.loc[:, distinct_counts > 1].corrwith(pd.Series(y[rows], dtype=float)).abs()
    correlation = (correlation * ranks.count()).fillna(0)  # a blank cannot be drawn
    order = np.lexsort((-correlation, distinct_counts <= _MAX_DISCRETE_VALUES))
    predictors = table.predictors
    return [predictors[index] for index in order if predictors[index].role is ColumnRole.NUMBER]


def build_error_scatter_chart(
    table: Table, result: CrossValidationResult, x_column: Column, y_column: Column
) -> AnyChart:
    """Students on two columns, with a cross where `result` differs from the past decision."""
    labels, tiers = table.labels, np.array(table.tiers)
    known = table.frame[x_column.name].notna() & table.frame[y_column.name].notna()
    rows = np.flatnonzero((result.predictions != NO_PREDICTION) & known)
    sample = rows[sample_balanced(labels[rows], MAX_POINTS, seed=0)] if len(rows) else rows
    is_error = result.predictions[sample] != labels[sample]
    frame = pd.DataFrame(
        {
            "student": table.ids.iloc[sample],
            "x": _get_axis_values(table, x_column, sample),
            "y": _get_axis_values(table, y_column, sample),
            "past": tiers[labels[sample]],
            "given": tiers[result.predictions[sample]],
            "wrong": is_error,
        }
    )
    x_field = "x:T" if x_column.kind is ColumnKind.DATE else "x:Q"
    y_field = "y:T" if y_column.kind is ColumnKind.DATE else "y:Q"
    subtitle = _("A cross marks each of them.")
    if len(sample) < len(rows):
        subtitle = _("A cross marks each of them. This is a sample, with the tiers evened out.")
    base = alt.Chart(frame).encode(
        alt.X(x_field, title=_format_axis_title(x_column), scale=_choose_scale(frame["x"])),
        alt.Y(y_field, title=_format_axis_title(y_column), scale=_choose_scale(frame["y"])),
        tooltip=[
            alt.Tooltip("student:N", title=_("Student")),
            alt.Tooltip("past:N", title=_("Past decision")),
            alt.Tooltip("given:N", title=_("Suggested tier")),
            alt.Tooltip(x_field, title=_("Across")),
            alt.Tooltip(y_field, title=_("Up")),
        ],
    )
    legend = alt.Legend(title=_("Past decision"), orient="bottom", columns=2, symbolOpacity=1)
    shapes = alt.Scale(domain=list(table.tiers), range=_SHAPES[: len(tiers)])
    dots = base.mark_point(filled=True, size=34, opacity=0.7).encode(
        alt.Color("past:N", scale=build_tier_scale(table.tiers), legend=legend),
        alt.Shape("past:N", scale=shapes, legend=legend),
    )
    crosses = base.transform_filter("datum.wrong").mark_point(
        shape=_CROSS, size=50, strokeWidth=1.1, stroke=_CROSS_COLOR, opacity=0.9
    )
    title = _(
        "It differs on {wrong:,} of the {shown:,} shown", wrong=is_error.sum(), shown=len(sample)
    )
    return alt.layer(dots, crosses).properties(title=build_title(title, subtitle), height=460)


def _get_axis_values(table: Table, column: Column, rows: IntArray) -> pd.Series:
    values = table.frame[column.name].iloc[rows]
    return pd.to_datetime(values, unit="D") if column.kind is ColumnKind.DATE else values


def _format_axis_title(column: Column) -> str:
    if column.unit:
        return _("{column} ({unit})", column=column.display_name, unit=column.unit)
    return column.display_name


def _choose_scale(values: pd.Series) -> alt.Scale:
    """Use a square-root scale for right-skewed `values`, which would otherwise overlap."""
    is_skewed = (
        values.dtype.kind == "f" and values.min() >= 0 and values.mean() > 1.2 * values.median()
    )
    return alt.Scale(type="sqrt" if is_skewed else "linear", zero=False, nice=False, padding=8)
