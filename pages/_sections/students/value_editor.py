"""Simulation of a student's suggestion with edited values, which are not saved."""

import numpy as np
import pandas as pd
import streamlit as st

from core.dataset.cells import CellValue, format_for_input, format_value
from core.explanation import sentences
from core.explanation.facts import ColumnDistribution
from core.explanation.reasons import Explanation
from core.i18n import _
from core.services import corrections, explanations
from pages._app import session
from pages._components import text, widget_keys
from pages._sections.students import tiers

_INPUTS_PER_ROW = 3


def render_value_editor(explanation: Explanation) -> None:
    user, study, case = session.get_user(), session.get_study(), explanation.case
    distributions = {
        distribution.column.name: distribution
        for distribution in explanations.get_column_distributions(user, study)
    }
    key = f"try-{case.is_past}-{case.student_id}"
    default_facts = [reason.fact for reason in explanation.get_reasons(_INPUTS_PER_ROW)]
    if case.needs_person:
        default_facts = [*explanation.unusual_facts, *explanation.unknown_facts, *default_facts]
    selected_names = st.multiselect(
        _("Facts to try other values for. Nothing is saved."),
        list(distributions),
        default=list(dict.fromkeys(fact.column.name for fact in default_facts))[:_INPUTS_PER_ROW],
        format_func=lambda name: distributions[name].column.display_name,
        placeholder=_("Choose facts"),
        select_all=False,
        key=key,
    )
    values, cells = {}, st.columns(_INPUTS_PER_ROW, vertical_alignment="bottom")
    for index, name in enumerate(selected_names):
        if index and not index % _INPUTS_PER_ROW:
            cells = st.columns(_INPUTS_PER_ROW, vertical_alignment="bottom")
        with cells[index % _INPUTS_PER_ROW]:
            values[name] = _render_value_input(distributions[name], case.table.frame[name][0], key)
    simulated_case = explanations.simulate_values(user, study, case, values)
    text.render_subheading(
        _("With these values. {verdict}", verdict=sentences.describe_suggestion(simulated_case))
    )
    if not simulated_case.needs_person:
        st.markdown(tiers.format_probability_table(simulated_case))


def _render_value_input(
    distribution: ColumnDistribution, saved_value: CellValue, key: str
) -> CellValue:
    column, saved_text = distribution.column, format_for_input(distribution.column, saved_value)
    label, key = text.escape_markdown(column.display_name), f"{key}-{column.name}-{saved_text}"
    if distribution.is_ordered:
        input_text = st.text_input(label, saved_text, placeholder=_("not known"), key=key)
        if input_text == saved_text:
            return saved_value
        return corrections.parse_fact(session.get_user(), session.get_study(), column, input_text)
    options = list(
        dict.fromkeys(
            [None if pd.isna(saved_value) else saved_value, *distribution.counts.index, None]
        )
    )
    values = [np.nan if option is None else option for option in options]
    labels = [str(format_value(column, value)) for value in values]
    key = widget_keys.make_persistent_widget_key(key, labels, 0)
    return values[st.selectbox(label, range(len(values)), format_func=labels.__getitem__, key=key)]
