"""The Sheets view: the progress of the stages, and sheets out and back."""

from functools import partial

import streamlit as st

from core.i18n import _
from core.reporting.stages import build_progress_table
from core.services import decision_sheets, stages
from core.services.decision_sheets import SheetGrouping
from pages._app import session
from pages._components import downloads, text
from pages._sections.students import sheet_import
from pages._sections.students.review_state import ReviewState


def render_sheets(state: ReviewState) -> None:
    if session.get_user().is_analyst and not state.is_locked:
        _render_stages_button(has_stages=state.queue.stages is not None)
    if state.queue.stages:
        progress = build_progress_table(state.queue.roster.cohort.table, state.queue.stages)
        st.dataframe(progress, hide_index=True, alt=_("Progress by college and class"))
    if state.is_locked:
        text.render_info(_("The round is locked, so decisions cannot change."))
        return
    left, right = st.columns([1, 2], gap="medium")
    with left, st.container(border=True):
        _render_export(state)
    with right, st.container(border=True), text.catch_user_errors():
        sheet_import.render_sheet_import(state.stage)


def _render_stages_button(*, has_stages: bool) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        # The key holds the direction, so that a stale tab cannot undo another tab's change.
        label = _("Turn off stages") if has_stages else _("Turn on stages")
        if st.button(label, key=f"review-stages-{has_stages}"):
            stages.set_stages_enabled(session.get_user(), session.get_study(), not has_stages)
            st.rerun("app")
        text.render_caption(
            _("With stages, a class proposes, its college reviews, and the university decides.")
        )


def _render_export(state: ReviewState) -> None:
    text.render_subheading(_("Send out sheets"))
    text.render_caption(
        _("Each workbook holds only its own students, with a drop-down for the tier.")
    )
    labels = {SheetGrouping.COLLEGE: _("One for each college")}
    if state.queue.roster.cohort.table.class_column is not None:
        labels[SheetGrouping.CLASS] = _("One for each class")
    for grouping, label in labels.items():
        downloads.render_download_button(
            label,
            f"sheets-{state.stage}-by-{grouping}.zip",
            partial(_export_sheets, state, grouping),
        )


def _export_sheets(state: ReviewState, grouping: SheetGrouping) -> bytes:
    bar = st.progress(0.0)

    def show_progress(fraction: float) -> None:
        bar.progress(fraction)

    content = decision_sheets.export_decision_sheets(
        session.get_user(), session.get_study(), state.stage, grouping, on_progress=show_progress
    )
    bar.empty()
    return content
