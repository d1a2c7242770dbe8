"""The chart of paid students in each tier."""

import altair as alt
import numpy as np
import pandas as pd

from ...i18n import _
from ...policy.award_list import AwardList
from ...policy.awards import AwardStatus
from ...policy.roster import NO_TIER
from .style import AnyChart, build_tier_scale, build_title


def build_award_coverage_chart(awards: AwardList) -> AnyChart:
    tiers, assigned = awards.roster.cohort.tiers, awards.roster.effective_tier
    paid = np.bincount(assigned[awards.allocation.status == AwardStatus.PAID], minlength=len(tiers))
    totals = np.bincount(assigned[assigned != NO_TIER], minlength=len(tiers))
    frame = pd.DataFrame({"tier": tiers, "paid": paid, "students": totals})[1:]
    frame["label"] = [
        _("{paid:,} of {students:,} paid", paid=count, students=total)
        for count, total in zip(paid[1:], totals[1:], strict=True)
    ]
    x_scale = alt.Scale(domain=[0, max(int(totals[1:].max()), 1) * 1.4], nice=False)

    def encode_x(field: str) -> alt.X:
        return alt.X(f"{field}:Q", title=_("Students"), scale=x_scale, axis=alt.Axis(tickCount=4))

    base = alt.Chart(frame).encode(
        alt.Y("tier:N", title=_("Tier"), sort=list(tiers[::-1]), axis=alt.Axis(labelLimit=160)),
        tooltip=[
            alt.Tooltip("tier:N", title=_("Tier")),
            alt.Tooltip("label:N", title=_("Students")),
        ],
    )
    color = alt.Color("tier:N", scale=build_tier_scale(tiers), legend=None)
    unpaid_count = awards.totals.tied_count + awards.totals.waiting_count
    return alt.layer(
        base.mark_bar(opacity=0.25).encode(encode_x("students"), color),
        base.mark_bar().encode(encode_x("paid"), color),
        base.mark_text(align="left", dx=6, fontSize=13, color="currentColor").encode(
            encode_x("students"), alt.Text("label:N")
        ),
    ).properties(
        title=build_title(
            _("Left unpaid: {unpaid:,}", unpaid=unpaid_count)
            if unpaid_count
            else _("Nobody is left waiting")
        ),
        height=110 + 34 * len(frame),
    )
