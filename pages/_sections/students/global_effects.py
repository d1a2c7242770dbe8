"""Charts of feature effects across the students that the user may access."""

import streamlit as st

from core.i18n import _
from core.reporting.charts.effects import (
    build_beeswarm_chart,
    build_dependence_chart,
    build_importance_chart,
)
from core.services import explanations
from pages._app import session
from pages._components import charts, text
from pages._sections.students import tiers
from pages._sections.students.review_state import ReviewState


def render_global_effects(state: ReviewState) -> None:
    tier_names = state.queue.roster.cohort.tiers
    with st.container(horizontal=True, vertical_alignment="center"):
        text.render_subheading(
            _("Which facts move the suggestions most?"),
            help=_(
                "A fact's weight of evidence is how far it moves a student from a typical past "
                "student. A weight of 0.7 doubles the odds of the higher tier."
            ),
        )
        low, high = tiers.render_tier_pair_picker(
            tier_names, (0, len(tier_names) - 1), key="cohort-pair"
        )
    effects = explanations.get_global_effects(
        session.get_user(), session.get_study(), past=state.is_past, against=low, tier=high
    )
    left, right = st.columns([2, 3])
    with left:
        charts.render_chart(build_importance_chart(effects))
    with right:
        charts.render_chart(build_beeswarm_chart(effects))
    if len(effects.values) < effects.student_count:
        text.render_caption(
            _(
                "These charts use {drawn:,} of the {students:,} students, drawn at random.",
                drawn=len(effects.values),
                students=effects.student_count,
            )
        )
    column_index = st.selectbox(
        _("How does one fact move them?"),
        effects.order.tolist(),
        format_func=lambda index: effects.distributions[index].column.display_name,
        width=400,
    )
    charts.render_chart(build_dependence_chart(effects, column_index))
