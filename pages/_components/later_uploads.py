"""Parsing uploads with the study's import configuration."""

from collections.abc import Callable, Hashable, Sequence

import streamlit as st
from streamlit.typing import UploadedFile

from core.dataset.table import ColumnKind, Table
from core.i18n import _
from core.ingestion.parsing.columns import AmbiguousValueError
from core.ingestion.readers.sheet import Upload
from core.ingestion.report import Finding
from core.services import data
from pages._app import session
from pages._components import uploads
from pages._components.ambiguity import DATE_ORDERS, DATE_QUESTION, DECIMAL_MARKS, DECIMAL_QUESTION

type ParsedFiles = tuple[Table, tuple[Finding, ...]]


def parse_uploads(
    files: Sequence[UploadedFile],
    encoding: str | None,
    read_files: Callable[..., ParsedFiles],
    **options: Hashable,
) -> ParsedFiles:
    """Parse `files` with caching, and prompt for an ambiguous decimal mark or date order.

    `read_files` is a service with the signature of `read_applicant_files`, plus `options`.
    """
    user, study, cache = session.get_user(), session.get_study(), uploads.get_upload_cache()
    file_ids = [file.file_id for file in files]
    ambiguous_kinds: set[ColumnKind] = cache.setdefault(f"ambiguous-kinds-{file_ids}", set())
    if ambiguous_kinds - {ColumnKind.DATE}:
        options["decimal"] = st.radio(
            str(DECIMAL_QUESTION), DECIMAL_MARKS, None, lambda mark: str(DECIMAL_MARKS[mark])
        )
    if ColumnKind.DATE in ambiguous_kinds:
        options["day_first"] = st.radio(
            str(DATE_QUESTION), DATE_ORDERS, None, lambda order: str(DATE_ORDERS[order])
        )
    cache_key = file_ids, encoding, options, study.path, data.get_settings_version(user, study)
    if cache.get("parsed-files-key") != cache_key:
        sources = [Upload(file.name, file.getvalue(), encoding) for file in files]
        try:
            with st.spinner(_("Reading the file")):
                cache["parsed-files"] = read_files(user, study, sources, **options)
        except AmbiguousValueError as error:
            if error.kind not in ambiguous_kinds:
                ambiguous_kinds.add(error.kind)
                st.rerun()
            raise
        cache["parsed-files-key"] = cache_key
    parsed_files: ParsedFiles = cache["parsed-files"]
    return parsed_files
