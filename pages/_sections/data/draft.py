"""The unsaved import configuration, and widgets that edit it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import streamlit as st

from core.i18n import get_current_language
from core.ingestion.config import ImportConfig
from pages._components.widget_keys import make_widget_key


@dataclass
class ConfigDraft:
    """Widgets display what the import decided, so one choice can change the others."""

    config: ImportConfig
    base_version: str = ""  # of the stored settings that `config` would change

    def render_widget[T](
        self,
        widget: Callable[..., Any],
        label: str,
        key: str,
        value: T,
        apply: Callable[[ImportConfig, T], ImportConfig],
        /,
        **options: Any,
    ) -> None:
        """Display `value` in `widget`. `apply` returns the config after the user's change."""
        key = f"data {key} {get_current_language()}"  # the browser sends the option's label

        def apply_change() -> None:
            self.config = apply(self.config, st.session_state[key])

        # An assignment is sent to the browser, where it could overwrite a newer edit.
        if key not in st.session_state or st.session_state[key] != value:
            st.session_state[key] = value
        widget(label, key=key, on_change=apply_change, **options)

    def render_select(
        self,
        label: str,
        key: str,
        value: str | None,
        options: Sequence[str],
        apply: Callable[[ImportConfig, Any], ImportConfig],
        *,
        labels: dict[str, str] | None = None,
        help: str | None = None,
    ) -> None:
        """A select box. `labels` gives the label of any option that is not displayed as it is."""
        self.render_widget(
            st.selectbox,
            label,
            make_widget_key(key, (labels or {}).values()),
            value if value in options else None,
            apply,
            options=options,
            format_func=lambda option: (labels or {}).get(option, option),
            help=help,
        )
