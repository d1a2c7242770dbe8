"""Optimistic concurrency: the version of the record that each form in this tab is based on."""

from dataclasses import dataclass
from typing import Any

import streamlit as st

_PINS_KEY = "form-versions"
_SCREEN_KEY = "form-versions-screen"


@dataclass(frozen=True)
class _Pin[Version]:
    version: Version
    is_persistent: bool


def pin_version[Version](
    form_key: str, current_version: Version, *, is_persistent: bool = False
) -> Version:
    """Return the version from the first run that rendered the form.

    A change of screen releases it unless `is_persistent`.
    """
    pin: _Pin[Version] = _get_pins().setdefault(form_key, _Pin(current_version, is_persistent))
    return pin.version


def pin_record_version[Version](
    form_key: str, record_key: str, current_version: Version
) -> Version:
    """`pin_version` for a form that shows many records: a new `record_key` pins a new version."""
    if pin_version(form_key, (record_key, current_version))[0] != record_key:
        release_version(form_key)
    return pin_version(form_key, (record_key, current_version))[1]


def release_version(form_key: str) -> None:
    """Call after the form is saved or discarded, or its conflict is rendered."""
    _get_pins().pop(form_key, None)


def enter_screen(url_path: str) -> None:
    """Release the non-persistent versions on a change of screen, which discards their forms."""
    if st.session_state.get(_SCREEN_KEY) != url_path:
        st.session_state[_SCREEN_KEY] = url_path
        st.session_state[_PINS_KEY] = {
            form_key: pin for form_key, pin in _get_pins().items() if pin.is_persistent
        }


def _get_pins() -> dict[str, _Pin[Any]]:
    pins: dict[str, _Pin[Any]] = st.session_state.setdefault(_PINS_KEY, {})
    return pins
