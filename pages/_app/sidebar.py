"""The sidebar: study picker, language switch and signed-in user."""

import streamlit as st

from core.i18n import _
from pages._app import hosting, language, session
from pages._components import text


def render_sidebar() -> None:
    with st.sidebar:
        if name := session.get_study_name():
            _render_study_picker(name)
        language.render_language_switch()
        if hosting.get_server_state().requires_sign_in():
            _render_account()


def _render_study_picker(name: str) -> None:
    key = f"study-picker-{name}"

    def open_selected_study() -> None:
        # The job progress fragment can send a stale value after another study has opened.
        if (selected_name := st.session_state.get(key, name)) != name:
            session.open_study(selected_name)

    st.session_state[key] = name
    st.selectbox(
        _("Study"),
        sorted(session.get_workspace().list_study_names()),
        key=key,
        on_change=open_selected_study,
    )


def _render_account() -> None:
    user = session.get_user()
    if user.is_analyst:
        text.render_caption(_("{name}, analyst", name=user.name))
    elif user.college is None:
        text.render_caption(_("{name}, member", name=user.name))
    else:
        text.render_caption(_("{name}, member for {college}", name=user.name, college=user.college))
    if st.button(_("Sign out"), icon=":material/logout:"):
        hosting.get_server_state().accounts.sign_out(hosting.get_session_key())
        st.stop()
