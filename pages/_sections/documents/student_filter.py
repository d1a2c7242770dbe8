"""Choosing one college or class."""

import streamlit as st

from core.i18n import _
from core.policy.round_result import RoundResult, StudentFilter


def render_student_filter(result: RoundResult, *, key: str) -> StudentFilter:
    students, values = result.students, {}
    for column, label in (("college", _("College")), ("class_name", _("Class"))):
        if options := sorted({*students[column].unique()} - {""}):
            value = st.selectbox(label, options, None, placeholder=_("All"), key=f"{key}-{column}")
            if value is not None:
                students, values[column] = students[students[column] == value], value
    return StudentFilter(**values)
