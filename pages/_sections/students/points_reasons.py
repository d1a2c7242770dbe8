"""The rows of a points table that apply to one student."""

import streamlit as st

from core.explanation.points import PointsExplanation
from core.i18n import _
from pages._components import text


def render_applied_rows(explanation: PointsExplanation) -> None:
    title = _("Which rows of the points table apply?")
    text.render_subheading(title)
    for sentence in explanation.describe_total():
        text.render_text(sentence)
    if explanation.applied_rows:
        st.dataframe(explanation.build_table(), hide_index=True, alt=title)
    else:
        text.render_text(_("No row applies to this student."))
    if any(applied.points != applied.row.points for applied in explanation.applied_rows):
        text.render_caption(_("A row may earn less than in the table, because of its group."))
