"""Recording and finding the source files of stored facts."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from ..arrays import BoolArray
from ..dataset.table import Table
from ..i18n import Message
from ..ingestion.sheets.headers import get_column_names
from ..storage import audit_log
from ..storage.records.fact_sources import ALL_COLUMNS, FACT_SOURCES, FactSource
from ..storage.records.ingestion import IMPORT_REPORT
from ..storage.study import Study
from . import cohorts
from .imports import get_import_config

_ADDITION_PREFIX = "Added {count:,} applicant"
_CORRECTION_PREFIX = "Corrected {column}"


def record_fact_sources(
    study: Study,
    file_names: Sequence[str],
    student_ids: pd.Series[str],
    is_new: BoolArray,
    is_changed: pd.DataFrame,
) -> None:
    """Record one import. `is_changed` has a row of cells for each student who is not new."""
    rows, columns = np.nonzero(is_changed.to_numpy(dtype=bool))
    cells = {
        "student": [*student_ids[is_new].tolist(), *student_ids[is_changed.index[rows]].tolist()],
        "column": [ALL_COLUMNS] * int(is_new.sum()) + is_changed.columns[columns].tolist(),
    }
    source = FactSource(tuple(file_names), pd.DataFrame(cells, dtype="str"))
    study.write(FACT_SOURCES, (*(study.read(FACT_SOURCES) or ()), source))


def prune_fact_sources(study: Study, redact_text: Callable[[str], str] = str) -> None:
    """Keep only the current applicants' cells, and apply `redact_text` to the file names."""
    if sources := study.read(FACT_SOURCES):
        student_ids = cohorts.get_applicant_table(study).ids
        pruned = tuple(
            FactSource(
                tuple(map(redact_text, source.file_names)),
                source.cells[source.cells["student"].isin(student_ids)],
            )
            for source in sources
        )
        study.write(FACT_SOURCES, pruned)


def find_source_files(
    study: Study, student_id: str, column_names: Sequence[str], *, past: bool
) -> dict[str, tuple[str, ...]]:
    """Return the files of the import that last set each column, or () if they are not recorded."""
    sources = study.read(FACT_SOURCES) or ()
    file_names = dict.fromkeys(column_names, tuple[str, ...]())
    if _has_only_recorded_imports(study, len(sources), past):
        layouts = [layout for layout in get_import_config(study).layouts if layout.is_used]
        for name in column_names:
            files = (layout.file for layout in layouts if name in get_column_names(layout))
            file_names[name] = tuple(dict.fromkeys(files))
    for source in () if past else sources:
        for name in source.cells["column"][source.cells["student"] == student_id]:
            names = column_names if name == ALL_COLUMNS else [name]
            file_names |= dict.fromkeys(names, source.file_names)
    return file_names


def get_corrections(
    study: Study, table: Table
) -> dict[str, list[audit_log.AuditLogEntry[Message]]]:
    """The logged corrections of the one applicant in `table`, by column name."""
    names_by_title = {column.display_name: column.name for column in table.columns}
    corrections: dict[str, list[audit_log.AuditLogEntry[Message]]] = {}
    for entry in audit_log.get_entries(study, audit_log.ACTIONS, student_id=table.ids[0]):
        if entry.body.template.startswith(_CORRECTION_PREFIX):
            title = str(entry.body.arguments["column"])  # all that version 0.2.0 logged
            name = entry.body.arguments.get("column_name", names_by_title.get(title, title))
            corrections.setdefault(str(name), []).append(entry)
    return corrections


def _has_only_recorded_imports(study: Study, source_count: int, past: bool) -> bool:
    """Whether a row with no `FactSource` must be from the files of the import configuration."""
    if study.get_metadata(IMPORT_REPORT) is None:  # a new year inherits the configuration alone
        return False
    return past or source_count == sum(
        entry.body.template.startswith(_ADDITION_PREFIX)
        for entry in audit_log.get_entries(study, audit_log.ACTIONS)
    )
