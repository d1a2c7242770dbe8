"""Conditions as the text cells `column`, `value`, `min` and `max` of a file or an editable grid."""

import math
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

import pandas as pd

from ..dataset import vocabulary
from ..dataset.cells import CellValue, format_for_input
from ..dataset.conditions import CONDITION_ROLES, Condition, get_condition_column, split_cell_items
from ..dataset.table import Column, ColumnKind, Table
from ..errors import InvalidInputError
from ..i18n import message
from .config import ImportConfig
from .parsing.columns import parse_value
from .parsing.text import get_text_key

CONDITION_HEADERS = ("column", "value", "min", "max")

type TextRows = Mapping[int, Mapping[str, str]]
"""Cells by header, under the row number that a message names. A blank is the empty string."""

_VALUE_SEPARATOR = " | "
_PLAIN_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,2})?")


def parse_conditions(rows: TextRows, table: Table, config: ImportConfig) -> tuple[Condition, ...]:
    """Parse `rows` into the types, units and spellings of the columns of `table`.

    Raises:
        InvalidInputError: A row is invalid. The message names it.
    """
    conditions = []
    for row_number, cells in rows.items():
        with name_row_in_errors(row_number):
            conditions.append(_parse_condition(cells, table, config))
    return tuple(conditions)


def format_conditions(conditions: Sequence[Condition], table: Table) -> pd.DataFrame:
    """Return the text cells that `parse_conditions` reads back as `conditions`."""

    def format_cells(condition: Condition) -> list[str]:
        column = get_condition_column(condition, table)
        return [
            condition.column,
            _VALUE_SEPARATOR.join(format_for_input(column, value) for value in condition.values),
            *(
                "" if bound is None else format_for_input(column, bound)
                for bound in (condition.min, condition.max)
            ),
        ]

    return pd.DataFrame(map(format_cells, conditions), columns=CONDITION_HEADERS, dtype="str")


@contextmanager
def name_row_in_errors(row_number: int) -> Iterator[None]:
    try:
        yield
    except InvalidInputError as error:
        raise InvalidInputError(
            error.identifier, message("Row {row}: {problem}", row=row_number, problem=error.message)
        ) from error


def parse_plain_number(text: str) -> float | None:
    text = unicodedata.normalize("NFKC", text).strip().replace("−", "-")
    return float(text) if _PLAIN_NUMBER.fullmatch(text) else None


def find_condition_column(name: str, table: Table) -> Column:
    """Return the column with the header or title `name`, in any case, width or spacing."""
    columns, key = table.get_columns(*CONDITION_ROLES), vocabulary.normalize_header(name)
    matches = [column for column in columns if column.name == name] or [
        column
        for column in columns
        if key in map(vocabulary.normalize_header, (column.name, column.display_name))
    ]
    if not matches:
        raise InvalidInputError(
            "unknown_column",
            message(
                "There is no column “{column}” of facts about the students. Use one of: {columns}.",
                column=name,
                columns=[column.name for column in columns],
            ),
        )
    return matches[0]


def _parse_condition(cells: Mapping[str, str], table: Table, config: ImportConfig) -> Condition:
    column = find_condition_column(cells["column"], table)
    if bool(cells["value"]) == bool(cells["min"] or cells["max"]):
        raise InvalidInputError(
            "value_or_range_required",
            message(
                "For {column}, give either a value, or a range in min and max.", column=column.name
            ),
        )
    if cells["value"]:
        texts = cells["value"].split(_VALUE_SEPARATOR)
        return Condition(
            column.name, tuple(_parse_cell(text, column, table, config) for text in texts)
        )
    low, high = (_parse_bound(cells[header], column, table, config) for header in ("min", "max"))
    if low is not None and high is not None and low >= high:
        raise InvalidInputError(
            "reversed_range",
            message(
                "For {column}, min is {low}, which is not below max, {high}. A range includes min "
                "and excludes max.",
                column=column.name,
                low=cells["min"],
                high=cells["max"],
            ),
        )
    return Condition(column.name, (), low, high)


def _parse_bound(text: str, column: Column, table: Table, config: ImportConfig) -> float | None:
    if not text:
        return None
    if column.kind is not ColumnKind.TEXT:
        return float(_parse_cell(text, column, table, config))
    number, cells = parse_plain_number(text), table.frame[column.name].dropna().drop_duplicates()
    if number is None or pd.to_numeric(cells, errors="coerce").isna().any():
        raise InvalidInputError(
            "range_on_text",
            message(
                "{column} holds text, so it takes a value instead of min and max.",
                column=column.name,
            ),
        )
    return number


def _parse_cell(text: str, column: Column, table: Table, config: ImportConfig) -> CellValue:
    if column.kind is ColumnKind.TEXT:
        cells = table.frame[column.name].dropna().unique().tolist()
        known = [*cells, *(str(item) for cell in cells for item in split_cell_items(cell))]
        if text in known:
            return text
        key = get_text_key(text)
        if spellings := [cell for cell in known if get_text_key(cell) == key]:
            return str(spellings[0])
    elif column.kind is not ColumnKind.DATE and (number := parse_plain_number(text)) is not None:
        return number
    value = parse_value(text, column, config, stored_table=table)
    if isinstance(value, float) and math.isnan(value):
        raise InvalidInputError(
            "unknown_as_value",
            message(
                "“{value}” in {column} means unknown, which no row can apply to.",
                value=text,
                column=column.name,
            ),
        )
    return value
