"""What all charts share: one color for each tier, and the form of a title."""

from collections.abc import Sequence

import altair as alt
import numpy as np

AnyChart = alt.Chart | alt.LayerChart | alt.FacetChart | alt.HConcatChart | alt.VConcatChart

# Every color here reads on a light and on a dark page, and with red-green color blindness.
ACCENT = "#2f7fc1"
MUTED = "#8c939c"
MORE_NEED = "#d9622b"
LESS_NEED = ACCENT

_LOWEST_TIER_COLOR = "#86aed0"
_HIGHER_TIER_COLORS = ("#f0b73f", "#e8873a", "#d4543f", "#b02f6e", "#7b3fb0")

WRAPPED_AXIS = alt.Axis(
    labelAngle=0, labelOverlap=False, labelFlush=False, labelExpr="split(datum.label, ' ')"
)
"""For names along the bottom: one word a line, so that none is dropped for lack of room."""


def get_tier_colors(tier_count: int) -> list[str]:
    """Pale blue for the lowest tier, then warmer and darker as need rises."""
    steps = (
        np.linspace(0, 3 if tier_count < 6 else 4, tier_count - 1).round()
        if tier_count > 2
        else [2]
    )
    return [_LOWEST_TIER_COLOR, *(_HIGHER_TIER_COLORS[int(step)] for step in steps)]


def build_tier_scale(tiers: Sequence[str]) -> alt.Scale:
    return alt.Scale(domain=list(tiers), range=get_tier_colors(len(tiers)))


def build_title(text: str, subtitle: str | None = None) -> alt.Title:
    """Build a left-aligned title. `text` should state the chart's finding."""
    return alt.Title(
        text,
        subtitle=subtitle or alt.Undefined,
        subtitleColor=MUTED,
        subtitlePadding=6,
        anchor="start",
        frame="bounds",
    )
