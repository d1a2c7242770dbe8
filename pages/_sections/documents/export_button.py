"""A download button that shows the export's progress."""

from collections.abc import Callable

import streamlit as st

from pages._app import session
from pages._components.downloads import render_download_button


def render_export_button(
    label: str, title: str, extension: str, export: Callable[..., bytes], **options: object
) -> None:
    """`export` receives the user, the study, `options` and a `ProgressCallback`, `on_progress`."""
    study = session.get_study()

    def build_content() -> bytes:
        bar = st.empty()
        try:
            return export(session.get_user(), study, on_progress=bar.progress, **options)
        finally:
            bar.empty()

    render_download_button(label, f"{study.name} - {title}.{extension}", build_content)
