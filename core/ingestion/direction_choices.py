"""Applying directions that are chosen by column name to an import."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from ..dataset.ordering import infer_order, list_past_values
from ..dataset.table import Column, ColumnRole, Table, format_category
from ..dataset.vocabulary import normalize_header, normalize_text
from ..errors import InvalidInputError
from ..i18n import message
from .report import ImportResult


def replace_columns(import_result: ImportResult, changed: Iterable[Column]) -> ImportResult:
    """Return `import_result` with `changed` instead of the columns that have their names."""
    columns_by_name = {column.name: column for column in changed}
    columns = tuple(
        columns_by_name.get(column.name, column) for column in import_result.table.columns
    )
    return replace(
        import_result,
        table=replace(import_result.table, columns=columns),
        config=replace(import_result.config, columns=columns),
    )


def resolve_directions(
    table: Table,
    names_by_direction: Mapping[int, Sequence[str]],
    orders: Mapping[str, Sequence[str]],
) -> list[Column]:
    """Return the named predictors with their directions, and the categories with their orders.

    Raises:
        InvalidInputError: A name is no predictor's or has two directions, or an order is not of
            a directed category's values.
    """
    columns: dict[str, Column] = {}
    for direction, names in names_by_direction.items():
        for name in names:
            column = replace(_find_predictor(table, name), direction=direction)
            if not direction:
                column = replace(column, order=())
            elif column.role is ColumnRole.CATEGORY and not column.order:
                column = replace(column, order=infer_order(table, column))
            if columns.setdefault(column.name, column).direction != direction:
                raise InvalidInputError(
                    "conflicting_directions",
                    message("Column {column} is given two directions. Choose one.", column=name),
                )
    for name, texts in orders.items():
        column = _find_predictor(table, name)
        column = columns.get(column.name, column)
        columns[column.name] = replace(column, order=_resolve_order(table, column, texts))
    return list(columns.values())


def _find_predictor(table: Table, name: str) -> Column:
    matches = [
        column
        for column in table.predictors
        if normalize_header(column.name) == normalize_header(name)
    ]
    if not matches:
        raise InvalidInputError(
            "unknown_direction_column",
            message(
                "Only a column that predicts can have a direction, and {column} is not one. "
                "They are: {columns}.",
                column=name,
                columns=[column.name for column in table.predictors[:40]],
            ),
        )
    return next((column for column in matches if column.name == name), matches[0])


def _resolve_order(table: Table, column: Column, texts: Sequence[str]) -> tuple[str | float, ...]:
    if column.role is not ColumnRole.CATEGORY or not column.direction:
        raise InvalidInputError(
            "order_without_directed_category",
            message("Column {column} is not a category with a direction.", column=column.name),
        )
    values = list_past_values(table, column)
    values_by_key = {normalize_text(format_category(value)): value for value in values}
    keys = [*map(normalize_text, texts)]
    if sorted(keys) != sorted(values_by_key):
        raise InvalidInputError(
            "invalid_category_order",
            message(
                "The order of column {column} must have each of its values once: {values}.",
                column=column.name,
                values=[*map(format_category, values[:40])],
            ),
        )
    return tuple(values_by_key[key] for key in keys)
