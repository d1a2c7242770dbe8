import pytest
from streamlit.testing.v1 import AppTest

from core.i18n import set_language_provider
from core.server.state import ServerState
from core.storage.workspace import Workspace
from pages._app import hosting, language
from tests.pages.interactions import run_dashboard, switch_screen

TIMEOUT_SECONDS = 120


@pytest.fixture
def open_screen(study, analyst, monkeypatch):
    """`open_screen(name, user=analyst, **query_params)` returns a new session's `AppTest`.

    The workspace is the directory of `study`. Every session acts as the latest `user`.
    """
    state = ServerState(Workspace.from_directory(study.path.parent), hosting._TabRegistry())
    monkeypatch.setattr(hosting, "get_server_state", lambda: state)
    monkeypatch.setattr(hosting, "configure_server", lambda: None)
    set_language_provider(language.get_selected_language)

    def open_session(name, *, user=analyst, **query_params):
        monkeypatch.setattr(state, "get_user", lambda key: user)
        app = AppTest.from_function(run_dashboard, default_timeout=TIMEOUT_SECONDS)
        app.query_params.update(query_params)
        return switch_screen(app, name, **query_params)

    return open_session
