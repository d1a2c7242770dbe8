"""The dashboard: `streamlit run app.py`."""

import streamlit as st
from starlette.middleware import Middleware

from core.errors import UserError
from core.i18n import _, set_language_provider
from core.server.access_control import AccessControlMiddleware
from pages._app import hosting, language, navigation, scripts, session, sidebar, versions
from pages._components import jobs, text, uploads

hosting.configure_server()
set_language_provider(language.get_selected_language)


def main() -> None:
    # An emoji, because the browser would fetch a Material icon from Google.
    st.set_page_config(
        page_title="Tierwise",
        page_icon="🎓",
        layout="wide",
        initial_sidebar_state=230,
    )
    scripts.apply_styles()
    page = navigation.render_navigation()
    versions.enter_screen(page.url_path)
    scripts.watch_connection()
    sidebar.render_sidebar()
    uploads.enter_screen(page.url_path)
    with st.container(), text.catch_user_errors():
        if session.get_study_name() and not session.is_creating_study():
            if session.get_status().is_synthetic:
                st.badge(_("Synthetic data: every student here is invented"), color="violet")
            jobs.render_job_banner()
    with text.catch_user_errors():
        page.run()


def render_script_error(error: Exception) -> bool:
    """Handle uncaught exceptions, including those of fragments and callbacks outside `main`."""
    if isinstance(error, UserError):
        text.render_error(error.message)
    else:
        text.render_error(
            _("Something went wrong. Your saved work is safe. Reload the page to go on.")
        )
    return True


app = st.App(
    main,
    middleware=[Middleware(AccessControlMiddleware, hosting.get_server_state())],
    on_script_error=render_script_error,
)
