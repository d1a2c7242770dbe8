"""A student's facts and tiers year by year."""

import pandas as pd
import streamlit as st

from core.i18n import _
from core.policy.roster import Case
from core.services import student_history
from core.services.student_history import YearRecord
from pages._app import session
from pages._components import text


def render_changed_facts(case: Case) -> None:
    user, study = session.get_user(), session.get_study()
    if description := student_history.describe_changed_facts(user, study, case):
        text.render_caption(description)


def render_yearly_records(case: Case) -> None:
    records = student_history.get_yearly_records(session.get_user(), session.get_study(), case)
    if len(records) < 2:
        return
    text.render_subheading(_("Year by year"))
    labels = [_("Tier"), *(column.display_name for column in records[0].facts)]
    columns = [labels, *([record.tier, *map(str, record.facts.values())] for record in records)]
    titles = [_("Fact"), *map(_format_title, records)]
    st.dataframe(
        pd.DataFrame(columns).T.rename(columns=str),
        column_config={str(index): title for index, title in enumerate(titles)},
        hide_index=True,
        alt=_("Year by year"),
    )


def _format_title(record: YearRecord) -> str:
    if record.year is not None:
        return str(record.year)
    return _("Past decision") if record.is_past else _("This student")
