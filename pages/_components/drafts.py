"""Unsaved edits that persist across screens, each with a version pinned in `versions`.

A draft is the value of `st.session_state[key]`. Without one, the form shows the
stored record.
"""

from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st

from core.errors import ConflictError
from pages._app import versions
from pages._components import text

_CONFLICT_KEY = "draft-conflict"


def track_version(key: str, current_version: str) -> str:
    """The version that the form in the browser is based on, for a click in this run.

    Call it on every run, before reading the record.
    """
    base_version = versions.pin_version(key, current_version, is_persistent=True)
    if key not in st.session_state:
        reset_version(key)
        versions.pin_version(key, current_version, is_persistent=True)
    return base_version


def get_base_version(key: str) -> str:
    """Return the tracked version in a callback, which runs before `track_version`."""
    return versions.pin_version(key, "", is_persistent=True)


def reset_version(key: str) -> None:
    """Keep the draft, and base it on the version that the next run shows."""
    versions.release_version(key)


def discard_draft(key: str) -> None:
    st.session_state.pop(key, None)
    reset_version(key)


@contextmanager
def submit_draft(key: str) -> Iterator[None]:
    """Discard the draft after the block's write, or keep it if that raises.

    A version conflict discards it too, so that the next run shows the stored record along with
    `render_conflict`.
    """
    try:
        yield
    except ConflictError as error:
        if error.identifier != "version_conflict":
            raise
        st.session_state[_CONFLICT_KEY] = error.message
    discard_draft(key)


def render_conflict() -> None:
    # Always a container, so that the message does not move the widgets below it.
    with st.container():
        if conflict := st.session_state.pop(_CONFLICT_KEY, None):
            text.render_error(conflict)
