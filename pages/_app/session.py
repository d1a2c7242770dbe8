"""The session's user and open study. Never cached, so revoked access takes effect at once."""

import streamlit as st

from core.auth.users import User
from core.errors import AccessDeniedError, InvalidInputError
from core.i18n import _, message
from core.services.status import StudyStatus, get_study_status
from core.storage.study import Study
from core.storage.workspace import Workspace
from pages._app import hosting
from pages._components import text, uploads

STUDY_PARAMETER = "study"
NEW_STUDY_PARAMETER = "new"
NO_LABELS_VALUE = "points"
_STUDY_INDEPENDENT_KEYS = {"language", "hide-names"}


def get_user() -> User:
    user = hosting.get_server_state().get_user(hosting.get_session_key())
    if user is None:
        raise AccessDeniedError(
            "signed_out", message("You are signed out. Reload the page to sign in.")
        )
    return user


def get_workspace() -> Workspace:
    return hosting.get_server_state().workspace


def get_study_name() -> str | None:
    """Return the study in the URL, else the one open in this tab, else the user's default."""
    names = get_workspace().list_study_names()
    linked_name = st.query_params.get(STUDY_PARAMETER)
    candidates = (linked_name, st.session_state.get("study"))
    name = next((candidate for candidate in candidates if candidate in names), None)
    name = name or hosting.get_server_state().selections.get_default(get_user(), names)
    if name is not None:
        if linked_name not in (None, name):
            warning = _(
                "There is no study {linked}, so this is {name}.", linked=linked_name, name=name
            )
            st.toast(text.escape_markdown(warning), icon=":material/warning:", duration="long")
        open_study(name)
    return name


def is_creating_study() -> bool:
    """Whether the screen shows the upload for a new study instead of the open study."""
    return NEW_STUDY_PARAMETER in st.query_params


def is_starting_without_labels() -> bool:
    """Whether the new study has no past decisions, and so starts from a points table."""
    return st.query_params.get(NEW_STUDY_PARAMETER) == NO_LABELS_VALUE


def open_study(name: str) -> None:
    if st.session_state.get("study") not in (None, name):
        # Drafts and widget values are valid only for the previous study.
        for key in st.session_state.keys() - _STUDY_INDEPENDENT_KEYS:
            del st.session_state[key]
        uploads.release_uploads()
    if st.session_state.get("study") != name and hosting.get_server_state().requires_sign_in():
        hosting.get_server_state().selections.select(get_user(), name)
    st.session_state.study = name
    if st.query_params.get(STUDY_PARAMETER) != name:
        st.query_params[STUDY_PARAMETER] = name


def get_study() -> Study:
    get_user()  # raises AccessDeniedError after a sign-out
    # No fallback to the default study: a click for a deleted study must not modify another.
    name = st.session_state.get("study") or get_study_name()
    if name is None:
        raise InvalidInputError(
            "no_study", message("There is no study yet. Try the demo or add your data.")
        )
    return get_workspace().open_study(name)


def get_status() -> StudyStatus:
    return get_study_status(get_user(), get_study())
