"""Matching of any table's rows to past rows: identical ones, and a student's earlier years."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ..arrays import FloatArray, IntArray
from ..dataset.identifiers import fold_identifiers
from ..dataset.table import ROW_NUMBER_COLUMN, Table
from ..policy.roster import NO_TIER
from ..storage import audit_log
from ..storage.records.decisions import EARLIER_TIERS
from ..storage.study import Study
from .training_data import get_past_table, get_price_levels


def get_effective_years(study: Study, table: Table) -> FloatArray:
    """Return (n,) years, with the default year for a blank. They are NaN in a study with none."""
    levels = get_price_levels(study)
    return np.nan_to_num(table.years, nan=levels.default_year if levels else np.nan)


def find_identical_rows(
    study: Study, table: Table, used_names: Sequence[str] | None, *, in_any_year: bool
) -> IntArray:
    """Return the index of the past row with each row's identifier, year and predictors, or -1.

    A row may be blank in the predictors that are not in `used_names`.
    """
    past = get_past_table(study)
    names = [column.name for column in past.predictors]

    def match_columns(columns: list[str]) -> IntArray:
        def hash_rows(source: Table) -> pd.Series[int]:
            frame = source.frame[columns]
            if source.identifier in columns:
                frame[source.identifier] = fold_identifiers(source.ids)
            if past.year_column and not in_any_year:
                frame[past.year_column] = get_effective_years(study, source)
            return pd.util.hash_pandas_object(frame, index=False)

        def build_index() -> pd.Series[int]:
            hashes = hash_rows(past).drop_duplicates()
            return pd.Series(hashes.index, index=hashes)

        index = study.get_cached(("past rows", in_any_year, *columns), past, build_index)
        return np.append(index.to_numpy(), -1)[index.index.get_indexer(pd.Index(hash_rows(table)))]

    rows = match_columns([past.identifier, *names])
    if past.identifier == ROW_NUMBER_COLUMN:
        # Row numbers change when a file is sorted or filtered.
        return np.where(rows < 0, match_columns(names), rows)
    if used_names is None:
        return rows
    candidates = match_columns([past.identifier, *used_names])
    for name in {*names} - {*used_names}:
        cells = table.frame[name]
        past_cells = past.frame[name].iloc[candidates].set_axis(cells.index)
        candidates = np.where(cells.isna() | (cells == past_cells), candidates, -1)
    return np.where(rows < 0, candidates, rows)


def find_previous_rows(study: Study, table: Table) -> IntArray:
    """Return the index of each student's latest past row of an earlier year, or -1.

    In a study with no year it is the student's last past row.
    """
    past = get_past_table(study)
    rows = np.full(len(table), -1)
    if past.identifier == ROW_NUMBER_COLUMN:  # a row number identifies no student across years
        return rows

    def build_indices() -> dict[float, pd.Series[int]]:
        all_rows = pd.Series(np.arange(len(past)), index=fold_identifiers(past.ids))
        years = np.nan_to_num(past.years)
        by_year = {float(year): all_rows[years == year] for year in np.unique(years)}
        return {
            year: index[~index.index.duplicated(keep="last")] for year, index in by_year.items()
        }

    student_ids, row_years = (
        pd.Index(fold_identifiers(table.ids)),
        get_effective_years(study, table),
    )
    for year, index in study.get_cached("past rows by year", past, build_indices).items():
        matches = index.index.get_indexer(student_ids)
        rows = np.where((matches < 0) | (row_years <= year), rows, index.to_numpy()[matches])
    return rows


def get_past_tiers(study: Study, table: Table) -> IntArray:
    """Return each student's latest tier of an earlier year, or `NO_TIER`."""
    past = get_past_table(study)

    def load_tiers() -> tuple[IntArray, pd.Series[int]]:
        entries = audit_log.get_entries(study, EARLIER_TIERS)
        student_ids = pd.Series([entry.student_id for entry in entries], dtype="str")
        indices = pd.Index(past.tiers).get_indexer(pd.Index([entry.body for entry in entries]))
        tiers = pd.Series(indices, index=fold_identifiers(student_ids))
        return np.append(past.labels, NO_TIER), tiers[~tiers.index.duplicated(keep="last")]

    labels, logged_tiers = study.get_cached("past tiers", past, load_tiers)
    tiers = labels[find_previous_rows(study, table)]
    # A logged decision did not become a label, and is later than the student's labeled rows.
    matches = logged_tiers.index.get_indexer(pd.Index(fold_identifiers(table.ids)))
    if levels := get_price_levels(study):
        matches[get_effective_years(study, table) < levels.default_year] = -1
    return np.where(matches < 0, tiers, np.append(logged_tiers.to_numpy(), NO_TIER)[matches])
