"""A test of one column's cell, shared by rules and the rows of a points table."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..arrays import BoolArray
from ..i18n import Message, message
from .cells import CellValue, format_for_input, format_value
from .table import Column, ColumnKind, ColumnRole, Table

CONDITION_ROLES = (
    ColumnRole.NUMBER,
    ColumnRole.CATEGORY,
    ColumnRole.GROUP,
    ColumnRole.YEAR,
    ColumnRole.IGNORED,
)
"""The roles of the columns that a condition may test."""

_ITEM_SEPARATOR = re.compile(r"\s*[、，,;；]\s*")


@dataclass(frozen=True)
class Condition:
    """The cell is one of `values` or, if there are none, `min` ≤ cell < `max`.

    A bound of None is open. A blank cell satisfies no condition.
    """

    column: str
    values: tuple[str | float, ...] = ()
    min: float | None = None
    max: float | None = None

    def get_mask(self, frame: pd.DataFrame) -> BoolArray:
        """Mark the (n,) rows that satisfy it. A missing column is blank."""
        if self.column not in frame:
            return np.zeros(len(frame), dtype=bool)
        codes, cells = pd.factorize(frame[self.column])
        return np.append(self.match_cells(cells), False)[codes]  # a blank cell's code is -1

    def match_cells(self, cells: pd.Index) -> BoolArray:
        """Mark the known `cells`. Items of a cell match whole, since 低保 is part of 非低保."""
        if self.values:
            values = set(self.values)
            return np.array(
                [cell in values or not values.isdisjoint(split_cell_items(cell)) for cell in cells],
                dtype=bool,
            )
        numbers = pd.to_numeric(pd.Series(cells), errors="coerce").to_numpy(dtype=np.float64)
        low = -np.inf if self.min is None else self.min
        return (numbers >= low) & (numbers < (np.inf if self.max is None else self.max))


def split_cell_items(cell: CellValue) -> Sequence[CellValue]:
    return _ITEM_SEPARATOR.split(cell) if isinstance(cell, str) else [cell]


def get_condition_column(condition: Condition, table: Table) -> Column:
    """Return the column of `table` that `condition` tests, or a bare one if it is missing."""
    if condition.column in table.frame:
        return table.get_column(condition.column)
    return Column(condition.column, ColumnKind.NUMBER, ColumnRole.IGNORED)


def describe_answer(condition: Condition, column: Column) -> Message:
    """Return the cells that satisfy `condition`, such as "under 6,000"."""
    if condition.values:
        return message(
            "{values}", values=[format_value(column, value) for value in condition.values]
        )

    def format_bound(bound: float) -> str:
        if column.kind is ColumnKind.DATE:
            return format_for_input(column, bound)
        return f"{bound:,.12g} {column.unit}".strip()

    if condition.min is not None and condition.max is not None:
        low, high = format_bound(condition.min), format_bound(condition.max)
        return message("{low} to under {high}", low=low, high=high)
    if condition.min is not None:
        return message("{low} or more", low=format_bound(condition.min))
    if condition.max is not None:
        return message("under {high}", high=format_bound(condition.max))
    return message("any number")


def describe_condition(condition: Condition, table: Table) -> Message:
    column = get_condition_column(condition, table)
    answer = describe_answer(condition, column)
    return message("{column}: {answer}", column=column.display_name, answer=answer)
