"""Data: upload past students, or view and reconfigure those of the open study."""

from pages._app import session
from pages._sections.data import saved_data, upload


def render_screen() -> None:
    session.get_user().require_analyst()
    if session.is_creating_study() or session.get_study_name() is None:
        upload.render_upload_form()
    else:
        saved_data.render_saved_data()
