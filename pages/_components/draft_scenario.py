"""The session's draft cost matrix, and the slider, input and presets that set it."""

import numpy as np
import streamlit as st

from core.arrays import FloatArray
from core.i18n import _
from core.policy.cost_solver import MAX_MISS_COST, MIN_MISS_COST
from core.policy.costs import get_miss_cost, make_cost_matrix
from pages._app import session
from pages._components import cost_matrix_editor, widget_keys

KEY = "scenario"
_SLIDER_OPTIONS = (0.1, 0.2, 0.5, 1, 1.5, 2, 3, 4, 5, 6, 7, 8, 10, 12, 15, 20, 30, 50, 100)
_CUSTOM_MATRIX = 0.0  # the slider option for a matrix that no miss cost produces


def get_adopted_costs() -> FloatArray:
    return session.get_status().policy.cost_matrix


def get_current_costs() -> FloatArray:
    return cost_matrix_editor.get_draft_costs(KEY, get_adopted_costs())


def has_draft() -> bool:
    return not np.array_equal(get_current_costs(), get_adopted_costs())


def set_draft(cost_matrix: FloatArray) -> None:
    if np.array_equal(cost_matrix, get_adopted_costs()):
        cost_matrix_editor.discard_draft_costs(KEY)  # so that the session follows later adoptions
    else:
        cost_matrix_editor.set_draft_costs(KEY, cost_matrix)


def render_reset_button() -> None:
    st.button(
        _("Back to the adopted costs"),
        icon=":material/undo:",
        disabled=not has_draft(),
        on_click=cost_matrix_editor.discard_draft_costs,
        args=(KEY,),
    )


def render_miss_cost_control() -> None:
    cost_matrix = get_current_costs()
    miss_cost = get_miss_cost(cost_matrix)
    if miss_cost and not MIN_MISS_COST <= miss_cost <= MAX_MISS_COST:
        miss_cost = None
    slider_key = widget_keys.make_widget_key("miss-slider", [_("Full grid")])
    st.session_state[slider_key] = miss_cost or _CUSTOM_MATRIX
    st.session_state["miss-cost"] = miss_cost

    def update_draft(widget_key: str) -> None:
        if value := st.session_state[widget_key]:
            set_draft(make_cost_matrix(len(cost_matrix), value))

    slider_column, input_column, preset_column = st.columns([6, 2, 4], gap="medium")
    slider_column.select_slider(
        _("Missing a student in need is this many times as bad as including one who is not"),
        sorted({*map(float, _SLIDER_OPTIONS), miss_cost or _CUSTOM_MATRIX}),
        format_func=lambda option: f"{option:g}×" if option else _("Full grid"),
        key=slider_key,
        on_change=update_draft,
        args=(slider_key,),
    )
    input_column.number_input(
        _("Times as bad"),
        MIN_MISS_COST,
        MAX_MISS_COST,
        value=None,
        step=1.0,
        format="%g",
        placeholder=_("Full grid"),
        key="miss-cost",
        on_change=update_draft,
        args=("miss-cost",),
    )
    with preset_column:
        cost_matrix_editor.render_preset_picker(KEY, get_adopted_costs())
