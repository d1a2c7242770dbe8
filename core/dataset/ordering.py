"""The order of a column's values, which a direction refers to."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from ..arrays import FloatArray
from ..errors import InvalidInputError
from ..i18n import message
from .table import UNLABELED, Column, ColumnKind, ColumnRole, Table, format_category
from .vocabulary import normalize_text

# Each scale runs from smallest to largest. Synonyms are separated by a vertical bar.
_SCALES = (
    "none|no verylow low|small medium|middle|moderate high|large veryhigh",
    "none|no mild|minor|slight moderate severe|major|serious profound|verysevere",
    "无|没有 很低|极低 低|少 较低|较少 中|中等|一般 较高|较多 高|多 很高|极高",
    "无|没有 轻|轻度|轻微 中|中度|一般 较重 重|重度|严重 极重|极重度|特别严重",
)
_AMOUNT_BAND = re.compile(
    r"(?P<below>[<≤]=?|under|below|lessthan|低于|少于)?(?:[>≥]=?|over|above|morethan|高于)?[¥$€£]?"
    r"(?P<start>\d+(?:\.\d+)?)(?:(?:[-~–—至到]|to)[¥$€£]?\d+(?:\.\d+)?)?元?"
    r"(?:(?P<or_less>及?以下|以内|orless)|及?以上|\+|ormore)?"
)


def list_past_values(table: Table, column: Column) -> list[str | float]:
    """Return the sorted distinct values of `column` among the labelled rows."""
    return sorted(table.frame[column.name][table.labels != UNLABELED].dropna().unique().tolist())


def infer_order(table: Table, column: Column) -> tuple[str | float, ...]:
    """Order a category's numbers, bands of amounts or grades of a scale. Otherwise return ()."""
    values = list_past_values(table, column)
    if column.kind is not ColumnKind.TEXT:
        return tuple(values)
    texts = [normalize_text(str(value)).replace(",", "") for value in values]
    candidates: list[list[float | None]] = [[_get_band_start(text) for text in texts]]
    for scale in _SCALES:
        ranks = {
            word: rank for rank, words in enumerate(scale.split()) for word in words.split("|")
        }
        candidates.append([ranks.get(text) for text in texts])
    for keys in candidates:
        if len({*keys} - {None}) == len(values):
            return tuple(value for _key, value in sorted(zip(keys, values, strict=True)))
    return ()


def _get_band_start(text: str) -> float | None:
    if match := _AMOUNT_BAND.fullmatch(text):
        return -np.inf if match["below"] or match["or_less"] else float(match["start"])
    return None


def get_ordered_values(table: Table, column: Column) -> FloatArray:
    """Return (n,) numbers that rise with the column: its values, or their ranks in its order."""
    cells = table.frame[column.name]
    if column.role is ColumnRole.CATEGORY and (column.order or column.kind is ColumnKind.TEXT):
        ranks = pd.Index(column.order).get_indexer(pd.Index(cells))
        return np.where(ranks < 0, np.nan, ranks)
    return cells.to_numpy(dtype=float)


def check_category_orders(table: Table) -> None:
    """Raise `InvalidInputError` if a directed category's order lacks a past student's value."""
    for column in table.get_columns(ColumnRole.CATEGORY):
        if column.direction and (column.order or column.kind is ColumnKind.TEXT):
            values = list_past_values(table, column)
            if missing_values := [value for value in values if value not in column.order]:
                raise InvalidInputError(
                    "incomplete_category_order",
                    message(
                        "Column {column} has a direction, so its values need an order from "
                        "smallest to largest. The order lacks: {values}.",
                        column=column.display_name,
                        values=[*map(format_category, missing_values[:20])],
                    ),
                )


def prune_orders(before: Table, after: Table) -> Table:
    """Return `after` without, in its categories' orders, the values that only `before` has."""

    def prune_order(column: Column) -> Column:
        removed = {*before.frame[column.name].unique()} - {*after.frame[column.name].unique()}
        return replace(column, order=tuple(value for value in column.order if value not in removed))

    columns = (prune_order(column) if column.order else column for column in after.columns)
    return replace(after, columns=tuple(columns))
