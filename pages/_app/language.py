"""The session's language: the browser's locale, unless the user has selected another."""

from pathlib import Path

import streamlit as st

from core.i18n import LANGUAGES, _, match_language
from pages._app import hosting

LANGUAGE_PARAMETER = "lang"
_WIDGET_KEY = "language-switch"


def get_selected_language() -> str:
    if not hosting.is_script_running():
        return match_language(None)
    if (language := st.session_state.get("language")) is None:
        language = match_language(st.query_params.get(LANGUAGE_PARAMETER) or st.context.locale)
        st.session_state.language = language
    return str(language)


def render_language_switch() -> None:
    # The query parameter preserves the selection across a reload.
    if get_selected_language() != match_language(st.context.locale):
        st.query_params[LANGUAGE_PARAMETER] = get_selected_language()
    else:
        st.query_params.pop(LANGUAGE_PARAMETER, None)
    st.session_state[_WIDGET_KEY] = get_selected_language()
    st.segmented_control(
        _("Language"),
        list(LANGUAGES),
        format_func=LANGUAGES.__getitem__,
        key=_WIDGET_KEY,
        on_change=_store_language,
        required=True,
        label_visibility="collapsed",
    )
    if get_selected_language() != "en":
        css = Path(__file__).with_name("translated.css").read_text(encoding="utf-8")
        st.html(f'<style>:root {{ --choose-files: "{_("Choose files")}" }} {css}</style>')


def _store_language() -> None:
    # Stored under its own key, since a run that does not render the widget drops its state.
    st.session_state.language = st.session_state.get(_WIDGET_KEY) or get_selected_language()
