"""A points table as one step function for each encoded column."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ...arrays import FloatArray
from ...dataset.points import PointsTable, list_possible_cells
from ...dataset.table import ColumnRole, Table
from ..encoding import FeatureEncoder


@dataclass(frozen=True, eq=False)
class ColumnPoints:
    """A value earns the points of the first threshold that it does not exceed, or the last."""

    thresholds: FloatArray  # (m,), ascending
    points: FloatArray  # (m + 1,)

    def evaluate(self, values: FloatArray) -> FloatArray:
        return np.where(np.isnan(values), 0, self.points[self.thresholds.searchsorted(values)])


def encode_points(
    points_table: PointsTable, encoder: FeatureEncoder, frame: pd.DataFrame
) -> dict[int, ColumnPoints]:
    """Return the points of each column of `encoder` that the table uses, by its index.

    A limit that spans columns is not additive, so it becomes a factor on its group's points, fitted
    to the rows of `frame`. Points that go against a column's direction are flattened.
    """
    parts: dict[str, list[tuple[PointsTable, float]]] = {}
    for group in dict.fromkeys(row.group for row in points_table.rows):
        whole = PointsTable(tuple(row for row in points_table.rows if row.group == group))
        by_column = {name: whole.select_column(name) for name in whole.column_names}
        sums = np.sum([part.compute_totals(frame) for part in by_column.values()], axis=0)
        factor = sums @ whole.compute_totals(frame) / (sums @ sums) if sums.any() else 1.0
        for name, part in by_column.items():
            parts.setdefault(name, []).append((part, float(factor)))
    encoded = {}
    for name in filter(parts.__contains__, encoder.names):
        cells, starts = _list_cells(points_table.select_column(name), encoder, frame[name])
        points = np.sum(
            [part.compute_totals(cells.to_frame(name)) * factor for part, factor in parts[name]],
            axis=0,
        )
        if direction := encoder.directions.get(name):
            points = np.maximum.accumulate(points[::direction])[::direction]
        if len(cells):
            is_change = np.diff(points, prepend=np.nan) != 0
            thresholds = np.nextafter(starts[is_change][1:], -np.inf)
            encoded[encoder.names.index(name)] = ColumnPoints(thresholds, points[is_change])
    return encoded


def _list_cells(
    column_table: PointsTable, encoder: FeatureEncoder, values: pd.Series
) -> tuple[pd.Series, FloatArray]:
    """Return the cells at which the points can change, and their ascending encoded values."""
    (name,), conditions = column_table.column_names, [row.condition for row in column_table.rows]
    if name in encoder.categories:
        categories = encoder.categories[name]
        return pd.Series(categories), np.arange(len(categories), dtype=float)
    cells = {*values.dropna().tolist()} if any(c.values for c in conditions) else set()
    numbers = np.array(sorted(cells.union(list_possible_cells(conditions))), dtype=float)
    if levels := encoder.price_levels:
        year = np.full(len(numbers), float(max(levels.years)))
        return pd.Series(numbers), levels.deflate(numbers[:, None], [name], year)[:, 0]
    return pd.Series(numbers), numbers


def include_table_categories(encoder: FeatureEncoder, points_table: PointsTable) -> FeatureEncoder:
    """Return `encoder` with a code for each value of the table that no past student had."""
    categories = dict(encoder.categories)
    for condition in (row.condition for row in points_table.rows):
        if (name := condition.column) in categories and name not in encoder.directions:
            categories[name] = tuple(dict.fromkeys([*categories[name], *condition.values]))
    return replace(encoder, categories=categories)


def apply_table_directions(table: Table, points_table: PointsTable) -> Table:
    """Return `table` with a direction on each number whose points only rise, or only fall."""

    names = points_table.column_names

    def find_direction(name: str) -> int:
        cells = table.frame[[name]].dropna().drop_duplicates().sort_values(name)
        changes = np.diff(points_table.select_column(name).compute_totals(cells))
        return int((changes > 0).any()) - int((changes < 0).any())

    columns = (
        replace(column, direction=find_direction(column.name))
        if column.role is ColumnRole.NUMBER and column.name in names
        else column
        for column in table.columns
    )
    return replace(table, columns=tuple(columns))
