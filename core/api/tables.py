"""Reading files into the arguments of the estimators."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any, Self

import pandas as pd

from ..dataset.table import ColumnRole, Table, format_category
from ..ingestion.config import NO_COLUMN, ImportConfig
from ..ingestion.inference.year_column import holds_years
from ..ingestion.pipeline import ingest_uploads
from ..ingestion.readers.sheet import Upload
from ..ingestion.report import Finding
from ..ml.splitting import compute_group_ids

type FilePath = str | PathLike[str]
type FilePaths = FilePath | Iterable[FilePath]


@dataclass(frozen=True, eq=False)
class TableData:
    """A cleaned table of n rows. Each attribute but `findings` is indexed by identifier.

    Attributes
    ----------
    X : DataFrame of shape (n, p)
        The predictors: floats, or dtype `category`.
    y : Series of shape (n,)
        The tiers as a categorical, missing for unlabeled rows.
    groups : Series of shape (n,)
        Integers that are equal for the rows of one student or household.
    years : Series of shape (n,) or None
        Each row's year, if the files have tiers and years. It is not in `X`.
    findings : tuple of str
        Notes and warnings, including the reason for each column that is not in `X`.
    """

    X: pd.DataFrame = field(repr=False)
    y: pd.Series[Any] = field(repr=False)
    groups: pd.Series[int] = field(repr=False)
    years: pd.Series[float] | None = field(repr=False)
    findings: tuple[str, ...]

    @classmethod
    def from_table(cls, table: Table, findings: Iterable[Finding], *, is_ordered: bool) -> Self:
        index = pd.Index(table.ids)
        X = table.frame[_list_predictors(table)].set_axis(index)
        for column in table.get_columns(ColumnRole.CATEGORY):
            X[column.name] = (
                X[column.name].map(format_category, na_action="ignore").astype("category")
            )
        dtype = pd.CategoricalDtype(list(table.tiers), ordered=is_ordered)
        return cls(
            X,
            pd.Series(pd.Categorical.from_codes(table.labels, dtype=dtype), index, name="tier"),
            pd.Series(compute_group_ids(table), index, name="group"),
            pd.Series(table.years, index, name="year") if table.year_column else None,
            tuple(str(finding.text) for finding in findings),
        )


def read_table(
    paths: FilePaths,
    *,
    id_column: str | None = None,
    label_column: str | None = None,
    tiers: Iterable[str | float] | None = None,
) -> TableData:
    """Read, join and clean files as the dashboard does, and remove private columns.

    Parameters
    ----------
    paths : path or iterable of paths
    id_column : str or None
        The header of the identifier. None infers it.
    label_column : str or None
        The header of the tier. None infers it if `tiers` is given, and otherwise means no labels.
    tiers : iterable or None
        The labels from least to most need. With None, `y` is an unordered categorical, since a
        wrongly inferred order would reverse the costs.

    Raises
    ------
    InvalidInputError
        If the files cannot be read as one table, a column is missing, or a label is not in `tiers`.
    """
    tier_order = () if tiers is None else tuple(map(format_category, tiers))
    if label_column is None and not tier_order:
        label_column = NO_COLUMN
    config = ImportConfig(identifier=id_column, label=label_column, tiers=tier_order)
    result = ingest_uploads(load_uploads(paths), config)
    return TableData.from_table(result.table, result.findings, is_ordered=bool(tier_order))


def load_uploads(paths: FilePaths) -> list[Upload]:
    path_list = [paths] if isinstance(paths, str | PathLike) else paths
    return [Upload.from_path(Path(path)) for path in path_list]


def _list_predictors(table: Table) -> list[str]:
    """Without labels, include constant and empty columns, which a fitted model may require."""
    is_unlabeled = bool((table.labels < 0).all())
    return [
        column.name
        for column in table.columns
        if column in table.predictors
        or (
            is_unlabeled
            and column.role is ColumnRole.IGNORED
            and column.name != table.class_column
            and table.frame[column.name].nunique() <= 1
            and not holds_years(column.name, table.frame[column.name])
        )
    ]
