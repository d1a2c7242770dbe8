"""The styles and scripts that run in the browser."""

import json
from pathlib import Path

import streamlit as st

from core.auth.accounts import hash_token
from core.i18n import _
from core.server.login import EXPIRED_HEADER, SIGN_IN_PATH
from pages._app import hosting, language
from pages._app.session import get_user

_STYLES = "".join(
    Path(__file__).with_name(name).read_text(encoding="utf-8")
    for name in ("screens.css", "scripts.css")
)
_CONNECTION_SCRIPT = Path(__file__).with_name("watch_connection.js").read_text(encoding="utf-8")


def apply_styles() -> None:
    st.html(f"<style>{_STYLES}</style>")


def trigger_download(path: str) -> None:
    """Download the URL `path` once, however often the browser renders the element."""
    _run_script(
        """if (!(window.tierwiseDownloads ??= new Set()).has(path)) {
            window.tierwiseDownloads.add(path);
            Object.assign(document.createElement("a"), {href: path, download: ""}).click();
        }""",
        path=path,
    )


def watch_connection() -> None:
    """Run watch_connection.js, and render the hidden button that it clicks to rerun."""
    language_code = language.get_selected_language()
    session = {
        "userName": get_user().name,
        "signInId": hash_token(hosting.get_session_key()),
        "expiredHeader": EXPIRED_HEADER,
        "expiryNotice": _(
            "Your sign-in has expired. Sign in again in a new tab, then come back to this one. "
            "What you typed is still here, but it is not saved yet."
        ),
        "signInLabel": _("Sign in"),
        "signInUrl": f"{SIGN_IN_PATH}?{language.LANGUAGE_PARAMETER}={language_code}",
    }
    _run_script(_CONNECTION_SCRIPT, session=session)
    st.button(_("Refresh"), key="hidden-refresh")


def _run_script(code: str, **constants: object) -> None:
    # Escaping "<" keeps a value from closing the script element.
    declarations = "".join(
        f"const {name} = {json.dumps(value).replace('<', r'\u003c')};\n"
        for name, value in constants.items()
    )
    st.html(
        f'<span class="script-marker"></span><script>{{\n{declarations}{code}\n}}</script>',
        unsafe_allow_javascript=True,
    )
