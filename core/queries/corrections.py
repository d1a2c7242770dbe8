"""The log's record of corrected facts, which a later upload must not overwrite."""

from dataclasses import dataclass

import pandas as pd

from ..dataset.cells import CellValue, format_for_input, format_value
from ..dataset.table import Column, Table
from ..i18n import Message, message
from ..storage import audit_log
from ..storage.study import Study

_CORRECTION_TEMPLATE = "Corrected {column} from {before} to {after}"


@dataclass(frozen=True)
class CorrectionConflict:
    """A corrected fact for which an uploaded file has another value."""

    student: str
    column: Column
    corrected_value: CellValue
    file_value: CellValue


def describe_correction(column: Column, before: CellValue, after: CellValue) -> Message:
    """The log entry of a correction, which is its only record."""
    entry = message(
        "Corrected {column} from {before} to {after}",
        column=column.display_name,
        before=format_value(column, before),
        after=format_value(column, after),
    )
    # The displayed arguments follow the column's title and unit, and are rounded.
    exact = {"column_name": column.name, "exact_value": format_for_input(column, after)}
    return Message(entry.template, entry.arguments | exact)


def find_corrected_cells(study: Study, table: Table) -> set[tuple[str, str]]:
    """The (student, column name) cells of the applicants' `table` that hold a corrected value."""
    entries = [
        entry
        for entry in audit_log.get_entries(study, audit_log.ACTIONS)
        if entry.body.template == _CORRECTION_TEMPLATE
    ]
    rows = pd.Index(table.ids).get_indexer(pd.Index([entry.student_id for entry in entries]))
    return {
        (table.ids[row], column.name)
        for entry, row in zip(entries, rows.tolist(), strict=True)
        if row >= 0
        for column in _find_columns(table, entry.body)
        if _has_corrected_value(entry.body, column, table.frame[column.name][row])
    }


def _find_columns(table: Table, entry: Message) -> list[Column]:
    if name := entry.arguments.get("column_name"):
        return [column for column in table.columns if column.name == name]
    # Version 0.2.0 logged only the title. If that was renamed, the value identifies the column.
    title = entry.arguments["column"]
    titled = [column for column in table.columns if title in (column.display_name, column.name)]
    return titled or list(table.columns)


def _has_corrected_value(entry: Message, column: Column, value: CellValue) -> bool:
    if "exact_value" in entry.arguments:
        return entry.arguments["exact_value"] == format_for_input(column, value)
    logged, current = entry.arguments["after"], format_value(column, value)
    return isinstance(logged, Message) and _strip_unit(logged) == _strip_unit(current)


def _strip_unit(value: Message) -> object:
    return value.arguments.get("value", value.template)
