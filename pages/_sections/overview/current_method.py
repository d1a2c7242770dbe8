"""The verdict on the office's current method."""

import streamlit as st

from core.i18n import _
from core.reporting import current_method as report
from core.services.current_method import review_current_method
from pages._app import session
from pages._components import text


def render_method_review() -> None:
    review = review_current_method(session.get_user(), session.get_study())
    if review is None:
        return
    title = _("Is Tierwise better than the current method?")
    with st.container(border=True):
        text.render_subheading(title)
        text.render_info(report.describe_verdict(review.comparison))
        st.dataframe(report.build_comparison_table(review.comparison), hide_index=True, alt=title)
        text.render_caption(report.describe_comparison(review.comparison))
        for contradiction in review.contradictions:
            text.render_warning(contradiction)
