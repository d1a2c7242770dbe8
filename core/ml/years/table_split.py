"""The split and the encoder of a table of labeled rows."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ...arrays import IntArray
from ...dataset.table import Table
from ..encoding import FeatureEncoder
from ..splitting import (
    HOLDOUT,
    assign_holdout_and_folds,
    assign_year_holdout_and_folds,
    compute_group_ids,
    is_testable_year,
)
from .adjustment import fit_price_levels
from .price_levels import PriceLevels


def assign_table_folds(table: Table, seed: int) -> IntArray:
    """Return (n,) folds, with `HOLDOUT` for the latest year if testable, else for a random fifth.

    Each row gets the fold that it has once a study has sorted `table` by year.
    """
    order = np.argsort(table.years, kind="stable")
    table = table.sort_by_year()
    y, groups = table.labels, compute_group_ids(table)
    years = np.nan_to_num(table.years).astype(np.int64)
    if is_testable_year(y, groups, years, int(years.max(initial=0))):
        folds = assign_year_holdout_and_folds(y, groups, years, seed=seed)
    else:
        folds = assign_holdout_and_folds(y, groups, seed=seed)
    return folds[np.argsort(order)]


def split_table(
    table: Table, seed: int, previous_levels: PriceLevels | None = None
) -> tuple[IntArray, IntArray, FeatureEncoder]:
    """Return (n,) folds, (n,) groups, and the encoder that is learned without the hold-out.

    The user's edits in `previous_levels` are kept where they still apply.
    """
    groups, years = compute_group_ids(table), np.nan_to_num(table.years).astype(np.int64)
    folds, latest_year = assign_table_folds(table, seed), int(years.max(initial=0))
    is_by_year = is_testable_year(table.labels, groups, years, latest_year)
    encoder = FeatureEncoder.fit_table(table.take(folds != HOLDOUT))
    if table.year_column is None:
        return folds, groups, encoder

    if is_by_year:  # the final model must know a category that first occurs in the latest year
        encoder = encoder.extend_categories(table.frame)
    rows = (folds != HOLDOUT) | is_by_year
    levels = fit_price_levels(
        encoder.encode_table(table, groups).select_rows(rows),
        encoder.names,
        years[rows],
        pd.factorize(table.ids)[0][rows],
        holdout_year=latest_year if is_by_year else None,
    )
    levels = replace(levels, year_column=table.year_column, default_year=latest_year + 1)
    if previous_levels and previous_levels.years == levels.years:
        names = levels.measured_levels.keys()
        manual_levels, manual_adjustments = (
            previous_levels.manual_levels,
            previous_levels.manual_adjustments,
        )
        levels = replace(
            levels,
            default_year=previous_levels.default_year,
            manual_levels={name: manual_levels[name] for name in names & manual_levels},
            manual_adjustments={
                name: manual_adjustments[name] for name in names & manual_adjustments
            },
        )
    return folds, groups, replace(encoder, price_levels=levels)
