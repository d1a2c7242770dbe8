"""The choice of the year column, and the editor of price levels."""

from collections.abc import Sequence
from dataclasses import replace

import streamlit as st

from core.dataset.table import SOURCE_YEAR_COLUMN, UNLABELED, Table
from core.errors import ConflictError
from core.i18n import _
from core.ingestion.config import NO_COLUMN
from core.reporting import years as report
from core.services import price_levels
from core.services.price_levels import PriceSettings
from pages._app import session, versions
from pages._components import text
from pages._sections.data.draft import ConfigDraft

_VERSION_KEY = "price levels"


def render_year_select(draft: ConfigDraft, table: Table | None, names: Sequence[str]) -> None:
    """Offer the columns in `names`. `table` is None while the files cannot be read."""
    year_column = (table.year_column or NO_COLUMN) if table else draft.config.year_column
    draft.render_select(
        _("Which column holds the year?"),
        "year",
        year_column,
        list(dict.fromkeys([NO_COLUMN, *names])),
        lambda config, name: replace(config, year_column=name),
        labels={NO_COLUMN: _("None"), SOURCE_YEAR_COLUMN: _("The name of each file or sheet")},
        help=_("The year never predicts. The latest one is set aside to test the model on."),
    )
    if table and table.year_column:
        years = table.years[table.labels != UNLABELED].astype(int).tolist()
        counts = [f"{year} ({years.count(year):,})" for year in sorted({*years})]
        text.render_caption(_("Past students by year: {counts}.", counts=counts))


def render_years(draft: ConfigDraft, table: Table) -> None:
    names = [column.name for column in table.columns if column.name != table.identifier]
    with st.container(width=420):
        render_year_select(draft, table, names)
    settings = price_levels.get_price_settings(session.get_user(), session.get_study())
    if settings is None or not settings.levels.measured_levels:
        return
    text.render_subheading(_("Price levels"))
    text.render_text(
        report.describe_adjustment(settings.levels, settings.past, settings.applicant_year)
    )
    text.render_caption(
        _(
            "The first year is 100. A level for the applicants' year takes effect at once. Any "
            "other change needs training again."
        )
    )
    # An unsaved edit is checked against the version that it was typed over.
    version = versions.pin_record_version(_VERSION_KEY, draft.base_version, settings.version)
    with text.catch_user_errors():
        try:
            is_saved = _render_level_form(settings, version)
        except ConflictError:
            versions.release_version(_VERSION_KEY)
            raise
        if is_saved:
            versions.release_version(_VERSION_KEY)
            st.rerun()


def _render_level_form(settings: PriceSettings, version: str) -> bool:
    """Return whether the user has saved a change."""
    user, study, levels = session.get_user(), session.get_study(), settings.levels
    grid = report.build_level_table(levels, settings.applicant_year)
    years, names = list(grid.columns), list(grid.index)
    grid.insert(0, "adjusted", list(map(levels.is_adjusted, names)))
    grid.insert(0, "title", [settings.past.get_column(name).display_name for name in names])
    measured_levels = price_levels.measure_applicant_levels(user, study)
    with st.form(f"price levels {version}", border=False):
        edited = st.data_editor(
            grid,
            key=f"price grid {version}",
            hide_index=True,
            width="content",
            disabled=["title", years[0]],
            column_config={
                "title": _("Column"),
                "adjusted": st.column_config.CheckboxColumn(_("On one price level")),
                **dict.fromkeys(years, st.column_config.NumberColumn(format="%.1f", required=True)),
            },
        )
        with st.container(horizontal=True):
            save = st.form_submit_button(_("Save price levels"))
            measure = st.form_submit_button(
                _("Use the applicants' measured levels"),
                disabled=not measured_levels,
                help=_("Use it once the whole cohort has applied."),
            )
            reset = st.form_submit_button(
                _("Restore the learned levels"),
                disabled=not (levels.manual_levels or levels.manual_adjustments),
            )
    if save:
        is_changed = edited != grid
        new_levels = {
            name: {int(year): edited[year][name] / 100 for year in years if is_changed[year][name]}
            for name in grid.index[is_changed[years].any(axis=1)]
        }
        adjustments = {
            name: bool(edited["adjusted"][name]) for name in grid.index[is_changed["adjusted"]]
        }
        price_levels.update_price_levels(user, study, new_levels, adjustments, version)
    elif measure:
        price_levels.update_price_levels(user, study, measured_levels, {}, version)
    elif reset:
        price_levels.reset_price_levels(user, study, version)
    return save or measure or reset
