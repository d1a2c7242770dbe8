"""What a change of costs does: the flow between tiers, and the trade-off between mistakes."""

from collections.abc import Sequence

import altair as alt
import numpy as np
import pandas as pd

from ...arrays import FloatArray, IntArray
from ...evaluation.error_rates import ErrorRates, TradeOffCurve
from ...i18n import _
from ..scenarios import format_tier_label
from .style import ACCENT, MORE_NEED, MUTED, AnyChart, build_tier_scale, build_title

HEIGHT = 280
_GAP = 0.14  # between tiers, as a share of all students: room for a small tier's label
_RIBBON_CONTROL_POINTS = ((0.0, 0), (0.4, 0), (0.6, 1), (1.0, 1))  # (x, 0 source or 1 target)


def build_transition_chart(transitions: IntArray, tiers: Sequence[str]) -> AnyChart:
    """Ribbons from each tier under the adopted costs (rows) to each under others (columns)."""
    raised_count = int(np.triu(transitions, 1).sum())
    lowered_count = int(np.tril(transitions, -1).sum())
    gap = _GAP * max(int(transitions.sum()), 1) * max(1, len(tiers) / 3)
    starts = _compute_stack_offsets(transitions, gap)
    ends = _compute_stack_offsets(transitions.T, gap).T
    ribbons = pd.DataFrame(
        {
            "ribbon": f"{source}-{target}",
            "x": x,
            "low": (low := (starts, ends)[side][source, target]),
            "high": low + transitions[source, target],
            "source": tiers[source],
            "tier": tiers[target],
            "students": transitions[source, target],
            "strength": 0.25 if source == target else 0.9,
        }
        for source, target in np.argwhere(transitions)
        for x, side in _RIBBON_CONTROL_POINTS
    )
    nodes = pd.DataFrame(
        {
            "x": side,
            "low": low,
            "high": low + count,
            "middle": low + count / 2,
            "tier": tier,
            "label": _("{tier}: {count:,}", tier=format_tier_label(tier), count=count),
        }
        for side, lows, counts in (
            (0, starts[:, 0], transitions.sum(1)),
            (1, ends[0], transitions.sum(0)),
        )
        for tier, low, count in zip(tiers, lows, counts, strict=True)
    )
    x = alt.X("x:Q", axis=None, scale=alt.Scale(domain=[-0.85, 1.85], nice=False))
    band = (x, alt.Y("low:Q", axis=None, scale=alt.Scale(nice=False)), alt.Y2("high"))
    color = alt.Color("tier:N", scale=build_tier_scale(tiers), legend=None)
    labels = alt.Chart(nodes).mark_text(
        align=alt.expr("datum.x ? 'left' : 'right'"),
        dx=alt.expr("datum.x ? 9 : -9"),
        limit=alt.expr("width * 0.3"),
        fontSize=13,
        color="currentColor",
    )
    title = _("{up:,} moving up, {down:,} moving down", up=raised_count, down=lowered_count)
    return alt.layer(
        alt.Chart(ribbons)
        .mark_area(interpolate="basis")
        .encode(
            *band,
            color,
            alt.Detail("ribbon:N"),
            alt.Opacity("strength:Q", scale=None),
            tooltip=[
                alt.Tooltip("source:N", title=_("Adopted costs")),
                alt.Tooltip("tier:N", title=_("These costs")),
                alt.Tooltip("students:Q", title=_("Students"), format=","),
            ],
        ),
        alt.Chart(nodes).mark_rule(strokeWidth=8).encode(*band, color),
        labels.encode(x, alt.Y("middle:Q", axis=None), alt.Text("label:N"), alt.Tooltip("label:N")),
    ).properties(
        title=build_title(
            title if raised_count or lowered_count else _("Nobody moves"),
            _("Left: the adopted costs. Right: these costs."),
        ),
        height=HEIGHT,
    )


def _compute_stack_offsets(transitions: IntArray, gap: float) -> FloatArray:
    """Return the lower edge of each cell when the rows are stacked `gap` apart."""
    offsets = np.cumsum(transitions).reshape(transitions.shape) - transitions
    return np.asarray(offsets + gap * np.arange(len(transitions))[:, None])


def build_trade_off_chart(
    curve: TradeOffCurve, simulated: ErrorRates, adopted: ErrorRates
) -> AnyChart:
    line = pd.DataFrame(
        {"cost": curve.miss_costs, "missed": curve.missed, "included": curve.wrongly_included}
    )
    series = [_("Adopted costs"), _("These costs")]
    marks = pd.DataFrame(
        {"kind": name, "missed": rates.missed.count, "included": rates.wrongly_included.count}
        for name, rates in zip(series, (adopted, simulated), strict=True)
    )
    axis = alt.Axis(tickCount=5, tickMinStep=1)
    position = (
        alt.X(
            "included:Q",
            title=_("Wrongly included, of {students:,}", students=simulated.wrongly_included.total),
            axis=axis,
        ),
        alt.Y(
            "missed:Q",
            title=_("Missed, of {students:,}", students=simulated.missed.total),
            axis=axis,
        ),
    )
    tooltips = [
        alt.Tooltip("missed:Q", title=_("Missed"), format=","),
        alt.Tooltip("included:Q", title=_("Wrongly included"), format=","),
    ]
    legend = alt.Legend(orient="top-right", title=None)
    return alt.layer(
        alt.Chart(line)
        .mark_line(color=ACCENT, point=alt.OverlayMarkDef(opacity=0, size=150))
        .encode(
            *position,
            alt.Order("cost:Q"),
            tooltip=[alt.Tooltip("cost:Q", title=_("Times as bad")), *tooltips],
        ),
        alt.Chart(marks)
        .mark_point(size=190, filled=True, opacity=1)
        .encode(
            *position,
            alt.Shape(
                "kind:N", scale=alt.Scale(domain=series, range=["square", "circle"]), legend=legend
            ),
            alt.Color(
                "kind:N", scale=alt.Scale(domain=series, range=[MUTED, MORE_NEED]), legend=legend
            ),
            tooltip=tooltips,
        ),
    ).properties(
        title=build_title(
            _describe_trade_off(simulated, adopted),
            _("The line is every setting of the simple control."),
        ),
        height=HEIGHT,
    )


def _describe_trade_off(simulated: ErrorRates, adopted: ErrorRates) -> str:
    missed = simulated.missed.count - adopted.missed.count
    included = simulated.wrongly_included.count - adopted.wrongly_included.count
    changes = {"missed": abs(missed), "included": abs(included)}
    if missed < 0 <= included:
        return _("{missed:,} fewer missed, for {included:,} more wrongly included", **changes)
    if included < 0 <= missed:
        return _("{missed:,} more missed, for {included:,} fewer wrongly included", **changes)
    return _("Missing fewer means wrongly including more")
