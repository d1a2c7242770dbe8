"""What NCA found (the paper's figure 2), and what dropping columns costs."""

from collections.abc import Sequence

import altair as alt
import numpy as np
import pandas as pd

from ...arrays import BoolArray, FloatArray
from ...dataset.table import Table
from ...i18n import _
from ...ml.nca.results import Embedding, FeatureSelection, PenaltySearch
from .style import ACCENT, MORE_NEED, MUTED, AnyChart, build_tier_scale, build_title

MAX_BARS = 30
HEIGHT = 320


def build_weights_chart(
    names: Sequence[str], weights: FloatArray, kept: BoolArray, threshold: float
) -> AnyChart:
    """The columns with the largest `weights`, with a line at the threshold."""
    kept_label, dropped_label = _("Kept"), _("Dropped")
    frame = pd.DataFrame(
        {"column": names, "weight": weights, "state": np.where(kept, kept_label, dropped_label)}
    ).nlargest(MAX_BARS, "weight")
    frame = frame.sort_values("weight", ascending=False, kind="stable")
    states = alt.Scale(domain=[kept_label, dropped_label], range=[ACCENT, MUTED])
    base = alt.Chart(frame).encode(
        alt.X("weight:Q", title=_("NCA weight")),
        alt.Y("column:N", sort=frame["column"].tolist(), title=None).axis(
            labelLimit=200, labelOverlap=False, labelFlush=False
        ),
        alt.Color("state:N", scale=states, title=None).legend(orient="bottom"),
        tooltip=[
            alt.Tooltip("column:N", title=_("Column")),
            alt.Tooltip("weight:Q", title=_("NCA weight"), format=".2f"),
        ],
    )
    line = alt.Chart(pd.DataFrame({"weight": [threshold]})).mark_rule(
        color=MORE_NEED, strokeDash=[5, 3], strokeWidth=2
    )
    subtitle = _("The dashed line is the threshold.")
    if len(names) > MAX_BARS:
        subtitle = _("The {count} heaviest. The dashed line is the threshold.", count=MAX_BARS)
    # The dot shows whether a column with no weight is kept.
    return alt.layer(
        base.mark_bar(size=4), base.mark_circle(size=80, opacity=1), line.encode(alt.X("weight:Q"))
    ).properties(
        title=build_title(
            _("{kept} of {all} columns kept", kept=kept.sum(), all=len(kept)), subtitle
        ),
        height=150 + 19 * len(frame),
    )


def build_cost_curve_chart(selection: FeatureSelection, kept_count: int | None) -> AnyChart:
    """Cost against columns kept, with a line at `kept_count` if it is given."""
    results = selection.cost_curve.results
    all_columns = results[-1]
    frame = pd.DataFrame(
        {
            "columns": result.column_count,
            "threshold": result.threshold,
            "cost": result.cost,
            "low": all_columns.cost + result.extra_cost.low,
            "high": all_columns.cost + result.extra_cost.high,
        }
        for result in results
    )
    cost_title = _("Mean cost a student")
    base = alt.Chart(frame).encode(
        alt.X("columns:Q", title=_("Columns kept")).axis(tickMinStep=1).scale(nice=False)
    )
    line = base.mark_line(color=ACCENT, point=alt.OverlayMarkDef(color=ACCENT, size=60)).encode(
        alt.Y("cost:Q", title=cost_title).scale(zero=False),
        tooltip=[
            alt.Tooltip("columns:Q", title=_("Columns kept")),
            alt.Tooltip("threshold:Q", title=_("Threshold"), format=".2f"),
            alt.Tooltip("cost:Q", title=cost_title, format=".3f"),
        ],
    )
    band = base.mark_area(color=ACCENT, opacity=0.2).encode(
        alt.Y("low:Q", title=cost_title), alt.Y2("high")
    )
    marker = alt.Chart(pd.DataFrame({"columns": [kept_count]}, dtype=float)).mark_rule(
        color=MORE_NEED, strokeDash=[5, 3], strokeWidth=2
    )
    suggested = selection.suggested_result
    title = _("No smaller set is shown to be as good as all columns")
    if suggested is not all_columns:
        title = _(
            "The top {count} cost {cost:.3f}, and all {all} cost {whole:.3f}",
            count=suggested.column_count,
            cost=suggested.cost,
            all=all_columns.column_count,
            whole=all_columns.cost,
        )
    return alt.layer(band, line, marker.encode(alt.X("columns:Q"))).properties(
        title=build_title(title, _("Band: 95% interval of the difference from keeping all.")),
        height=HEIGHT,
    )


def build_penalty_chart(search: PenaltySearch) -> AnyChart:
    """The five-fold loss against λ."""
    frame = pd.DataFrame(
        {
            "penalty": search.penalties,
            "loss": search.losses.mean(axis=0),
            "low": search.losses.min(axis=0),
            "high": search.losses.max(axis=0),
        }
    )
    loss_title = _("Five-fold log loss")
    base = alt.Chart(frame).encode(
        alt.X("penalty:Q", title=_("λ, the penalty on weights")).axis(tickCount=6),
        alt.Y("loss:Q", title=loss_title).scale(zero=False),
        tooltip=[
            alt.Tooltip("penalty:Q", title="λ", format=".2r"),
            alt.Tooltip("loss:Q", title=loss_title, format=".3f"),
        ],
    )
    return alt.layer(
        base.mark_area(color=ACCENT, opacity=0.2).encode(
            alt.Y("low:Q", title=loss_title), alt.Y2("high")
        ),
        base.mark_line(color=ACCENT, point=alt.OverlayMarkDef(color=ACCENT)),
        base.properties(data=frame.iloc[[search.best_index]]).mark_circle(
            color=MORE_NEED, size=150, opacity=1
        ),
    ).properties(
        title=build_title(
            _(
                "The loss is least at λ = {penalty:.2g}",
                penalty=search.penalties[search.best_index],
            ),
            _("Band: from the best fold to the worst."),
        ),
        height=HEIGHT,
    )


def build_projection_chart(table: Table, embedding: Embedding) -> AnyChart:
    sample = table.take(embedding.row_indices)
    frame = pd.DataFrame(
        {
            "student": sample.ids,
            "past": np.array(table.tiers)[sample.labels],
            "across": embedding.coordinates[:, 0].round(2),
            "up": embedding.coordinates[:, 1].round(2),
        }
    )
    chart: AnyChart = (
        alt.Chart(frame)
        .mark_circle(size=35, opacity=0.75)
        .encode(
            alt.X("across:Q", title=_("First NCA direction")).axis(labels=False),
            alt.Y("up:Q", title=_("Second NCA direction")).axis(labels=False),
            alt.Color("past:N", scale=build_tier_scale(table.tiers), title=_("Past decision")),
            tooltip=[
                alt.Tooltip("student:N", title=_("Student")),
                alt.Tooltip("past:N", title=_("Past decision")),
            ],
        )
        .properties(
            title=build_title(
                _("Where colours mix, the columns cannot tell the tiers apart"),
                _(
                    "{count:,} students, with the tiers evened out. The map was fitted to them, "
                    "so it flatters.",
                    count=len(frame),
                ),
            ),
            height=460,
        )
    )
    return chart
