"""The cost matrix editor, which the Costs and Tuning screens share."""

from collections.abc import Sequence

import numpy as np
import streamlit as st

from core.arrays import FloatArray
from core.i18n import _
from core.policy.costs import MAX_COST, get_cost_presets, validate_cost_matrix
from core.reporting.scenarios import describe_cost_cell
from pages._components.text import escape_markdown, render_caption
from pages._components.widget_keys import make_widget_key


def get_draft_costs(key: str, default: FloatArray) -> FloatArray:
    """Return a copy of the session's draft under `key`, or of `default` if there is none."""
    return np.array(st.session_state.get(key, default))


def set_draft_costs(key: str, cost_matrix: FloatArray) -> None:
    st.session_state[key] = cost_matrix


def discard_draft_costs(key: str) -> None:
    st.session_state.pop(key, None)


def render_preset_picker(key: str, default: FloatArray) -> None:
    presets = get_cost_presets(len(default))
    cost_matrix = get_draft_costs(key, default)
    matching_indices = [
        index
        for index, preset in enumerate(presets)
        if np.array_equal(preset.cost_matrix, cost_matrix)
    ]
    widget_key = make_widget_key(f"{key}-preset", (preset.title for preset in presets))
    st.session_state[widget_key] = matching_indices[0] if matching_indices else None

    def apply_preset() -> None:
        if (index := st.session_state[widget_key]) is not None:
            set_draft_costs(key, presets[index].cost_matrix)

    st.selectbox(
        _("Preset"),
        range(len(presets)),
        format_func=lambda index: str(presets[index].title),
        placeholder=_("Your own costs"),
        key=widget_key,
        on_change=apply_preset,
    )


def render_cost_matrix_editor(key: str, tiers: Sequence[str], default: FloatArray) -> FloatArray:
    """Return the edited matrix, or raise `InvalidInputError` if it is invalid."""
    # Number inputs, since `st.data_editor` can lose a partly typed cell.
    cost_matrix = get_draft_costs(key, default)

    def update_cell(row: int, column: int) -> None:
        edited = get_draft_costs(key, default)
        edited[row, column] = st.session_state[f"{key}-{row}-{column}"]
        set_draft_costs(key, edited)

    render_caption(
        _("Each row is where a student belongs, and each column the tier given, least need first.")
    )
    for row, true_tier in enumerate(tiers):
        for column, cell in enumerate(st.columns(len(tiers))):
            widget_key = f"{key}-{row}-{column}"
            st.session_state[widget_key] = float(cost_matrix[row, column])
            with cell.container(gap="xxsmall"):
                st.number_input(
                    escape_markdown(
                        _(
                            "Cost of giving {given} to a student who is {true}",
                            given=tiers[column],
                            true=true_tier,
                        )
                    ),
                    min_value=0.0,
                    max_value=MAX_COST,
                    step=1.0,
                    format="%g",
                    key=widget_key,
                    on_change=update_cell,
                    args=(row, column),
                    required=True,
                    disabled=row == column,
                    label_visibility="collapsed",
                )
                render_caption(describe_cost_cell(cost_matrix, tiers, row, column))
    return validate_cost_matrix(cost_matrix, len(tiers))
