"""Driving the dashboard through `AppTest`."""

TEXT_ELEMENTS = ("title", "subheader", "markdown", "caption", "info", "success", "warning", "error")


def run_dashboard():
    """The script under test. `AppTest.switch_page` cannot select a page that is a function."""
    import streamlit as st

    import app
    from pages._app import navigation

    if destination := st.session_state.pop("test-destination", None):
        name, query_params = destination
        navigation.render_navigation()
        navigation.switch_screen(name, **query_params)
    app.main()


def rerun_app(app):
    """Run the script with the pending widget values, and fail on an uncaught exception."""
    app.run()
    assert not app.exception, [(error.message, error.stack_trace) for error in app.exception]
    return app


def switch_screen(app, name, **query_params):
    app.session_state["test-destination"] = name, query_params
    return rerun_app(app)


def find_widget(widgets, label):
    """The last of `widgets`, such as `app.button`, with exactly this label."""
    return {widget.label: widget for widget in widgets}[label]


def click_button(app, label):
    find_widget(app.button, label).click()
    rerun_app(app)


def enter_number(app, label, value):
    find_widget(app.number_input, label).set_value(value)
    rerun_app(app)


def get_text(app):
    """Every heading, paragraph and alert, without Markdown escapes."""
    text = "\n".join(element.value for kind in TEXT_ELEMENTS for element in getattr(app, kind))
    return text.replace("\\", "").replace("\u2060", "")
