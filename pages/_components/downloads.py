"""Download buttons.

`st.download_button` serves a file to anybody with its URL, hides a `UserError`'s message, and drops
the file if other sessions rerun before the browser has fetched it.
"""

from collections.abc import Callable

import streamlit as st

from core.i18n import _
from pages._app import hosting, scripts
from pages._components import text


def render_download_button(
    label: str, file_name: str, build_content: Callable[[], bytes], *, key: str | None = None
) -> None:
    """`build_content` runs only on a click, and its `UserError` is rendered beside the button."""
    if st.button(
        text.escape_markdown(label), key=key or f"download {file_name}", icon=":material/download:"
    ):
        with text.catch_user_errors():
            with st.spinner(_("Preparing the file…")):
                path = hosting.get_server_state().downloads.add_download(
                    hosting.get_session_key(), file_name, build_content()
                )
            scripts.trigger_download(path)
