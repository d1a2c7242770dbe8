"""Encoding of a table as numeric arrays."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress

import numpy as np
import pandas as pd

from ..arrays import BoolArray, FloatArray, IntArray
from ..dataset.table import ColumnRole, Table
from ..dataset.years import parse_years
from .years.price_levels import PriceLevels


@dataclass(frozen=True, eq=False)
class EncodedDataset:
    """Labeled rows, with one encoded column for each uploaded predictor."""

    x: FloatArray  # (n, p): the number, or the category's code; NaN if unknown
    y: IntArray  # (n,): 0 is least need
    groups: IntArray  # (n,): equal for rows of one student or household
    categorical: BoolArray  # (p,)
    tier_count: int
    monotonic_cst: Mapping[int, int] = field(default_factory=dict)  # column index: -1 or 1

    @property
    def directions(self) -> IntArray:
        """(p,): each column's direction, -1, 0 or 1. A directed category's code is its rank."""
        signs = [self.monotonic_cst.get(index, 0) for index in range(self.x.shape[1])]
        return np.array(signs, dtype=np.int64)

    def __len__(self) -> int:
        return len(self.y)

    def select_rows(self, rows: IntArray | BoolArray) -> EncodedDataset:
        """Return the subset of `rows`, given as indices or an (n,) mask."""
        return replace(self, x=self.x[rows], y=self.y[rows], groups=self.groups[rows])

    def select_columns(self, columns: IntArray | BoolArray) -> EncodedDataset:
        """Return the subset of `columns`, given as indices or a (p,) mask."""
        signs = {index: int(sign) for index, sign in enumerate(self.directions[columns]) if sign}
        return replace(
            self, x=self.x[:, columns], categorical=self.categorical[columns], monotonic_cst=signs
        )


@dataclass(frozen=True)
class FeatureEncoder:
    """The predictor names, the known values of each category, and the price levels of amounts."""

    names: tuple[str, ...]
    categories: dict[str, tuple[str | float, ...]]
    directions: dict[str, int] = field(default_factory=dict)  # -1 or 1, for the directed predictors
    price_levels: PriceLevels | None = None  # None if the rows have no years

    @classmethod
    def fit_table(cls, table: Table) -> FeatureEncoder:
        """Fit to the predictors of `table`."""
        names = [column.name for column in table.predictors]
        categorical_names = [column.name for column in table.get_columns(ColumnRole.CATEGORY)]
        return cls.fit_frame(table.frame[names], categorical_names).with_directions(
            {column.name: column.direction for column in table.predictors},
            {column.name: column.order for column in table.predictors},
        )

    @classmethod
    def fit_frame(cls, frame: pd.DataFrame, categorical_names: Iterable[str]) -> FeatureEncoder:
        """Fit to all columns of `frame`. Category codes are in descending order of frequency."""
        categories: dict[str, tuple[str | float, ...]] = {}
        for name in categorical_names:
            counts = frame[name].value_counts().sort_index()
            values = counts.sort_values(ascending=False, kind="stable").index
            categories[name] = tuple(values.tolist())
        return cls(tuple(frame.columns), categories)

    def select_columns(self, columns: BoolArray) -> FeatureEncoder:
        """Return the encoder of the columns in the (p,) mask."""
        names = tuple(compress(self.names, columns))
        return replace(
            self,
            names=names,
            categories={name: self.categories[name] for name in names if name in self.categories},
            directions={name: self.directions[name] for name in names if name in self.directions},
        )

    def with_directions(
        self, directions: Mapping[str, int], orders: Mapping[str, Sequence[str | float]]
    ) -> FeatureEncoder:
        """Return the encoder with `directions`, in which a directed category's code is its rank.

        The rank is the index in `orders`, or in sorted order for a category without one. A value
        outside the order is missing.
        """
        directed = {name: directions[name] for name in self.names if directions.get(name)}
        ranked = {
            name: tuple(orders.get(name) or sorted(values))
            for name, values in self.categories.items()
            if name in directed
        }
        return replace(self, categories=self.categories | ranked, directions=directed)

    @property
    def monotonic_cst(self) -> dict[int, int]:
        return {self.names.index(name): sign for name, sign in self.directions.items()}

    @property
    def categorical(self) -> BoolArray:
        return np.array([name in self.categories for name in self.names], dtype=bool)

    def extend_categories(self, frame: pd.DataFrame) -> FeatureEncoder:
        """Return the encoder with codes appended for the unordered categories new in `frame`."""
        categories = {
            name: tuple(dict.fromkeys([*values, *sorted(frame[name].dropna().unique().tolist())]))
            for name, values in self.categories.items()
            if name not in self.directions
        }
        return replace(self, categories=self.categories | categories)

    def exclude_holdout(self) -> FeatureEncoder:
        """Return the encoder by which the hold-out is tested. See `PriceLevels.exclude_holdout`."""
        return replace(self, price_levels=self.price_levels and self.price_levels.exclude_holdout())

    def encode_table(self, table: Table, groups: IntArray) -> EncodedDataset:
        x, tier_count = self.transform(table.frame), len(table.tiers)
        return EncodedDataset(
            x, table.labels, groups, self.categorical, tier_count, self.monotonic_cst
        )

    def transform(self, frame: pd.DataFrame, years: FloatArray | None = None) -> FloatArray:
        """Return (n, p) floats. Missing values and unseen categories are NaN.

        Adjusted amounts are divided by the stored level of each row's year. The (n,) `years`
        default to the year column of `frame`, if it has one.
        """
        x = np.empty((len(frame), len(self.names)))
        for index, name in enumerate(self.names):
            if name in self.categories:
                codes = pd.Index(self.categories[name]).get_indexer(pd.Index(frame[name]))
                x[:, index] = np.where(codes < 0, np.nan, codes)
            else:
                x[:, index] = frame[name]
        if (levels := self.price_levels) is None:
            return x
        if years is None:
            years = parse_years(frame.get(levels.year_column, pd.Series(np.nan, frame.index)))
        return levels.deflate(x, self.names, years)
