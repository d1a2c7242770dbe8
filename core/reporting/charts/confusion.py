"""The confusion matrix chart."""

from collections.abc import Sequence

import altair as alt
import numpy as np
import pandas as pd

from ...arrays import IntArray
from ...i18n import _
from .style import WRAPPED_AXIS, AnyChart, build_title


def build_confusion_chart(
    counts: IntArray, tiers: Sequence[str], title: str | None = None
) -> AnyChart:
    """`counts` has past tiers as rows. Each row is shaded by its own shares."""
    past, predicted = np.indices(counts.shape).reshape(2, -1)
    totals = counts.sum(axis=1)
    cells = pd.DataFrame(
        {
            "past": np.array(tiers)[past],
            "given": np.array(tiers)[predicted],
            "students": counts.ravel(),
            "of": totals[past],
            "share": counts.ravel() / np.maximum(totals[past], 1),
        }
    )
    agreement = _(
        "Agrees with {agreed:,} of {students:,} past decisions",
        agreed=counts.trace(),
        students=counts.sum(),
    )
    base = alt.Chart(cells).encode(
        alt.X("given:N", sort=list(tiers), title=_("Suggested tier"), axis=WRAPPED_AXIS),
        alt.Y("past:N", sort=list(tiers), title=_("Past decision")),
        tooltip=[
            alt.Tooltip("past:N", title=_("Past decision")),
            alt.Tooltip("given:N", title=_("Suggested tier")),
            alt.Tooltip("students:Q", title=_("Students"), format=","),
            alt.Tooltip("of:Q", title=_("Out of"), format=","),
            alt.Tooltip("share:Q", title=_("Share"), format=".0%"),
        ],
    )
    heatmap = base.mark_rect(stroke="white").encode(
        alt.Color("share:Q", scale=alt.Scale(domain=[0, 1], range=["#eef4fa", "#5fa3d8"])).legend(
            None
        )
    )
    labels = base.mark_text(color="#10202f", fontSize=14).encode(alt.Text("students:Q", format=","))
    return alt.layer(heatmap, labels).properties(
        title=build_title(title, agreement) if title else build_title(agreement),
        height=130 + 42 * len(tiers),
    )
