"""Tests of each year on the years before it."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ...arrays import FloatArray, IntArray
from ...dataset.table import Table
from ..encoding import FeatureEncoder
from ..ensemble.fitting import fit_model
from ..ensemble.results import FittedModel
from ..splitting import FOLD_COUNT, assign_folds, is_testable_year
from .adjustment import fit_price_levels


def rescore_holdout(model: FittedModel, test_x: FloatArray) -> FittedModel:
    """Return `model` with its hold-out scored on (n, p) `test_x`, at forecast price levels."""
    is_holdout, probabilities = model.ensemble_indices == FOLD_COUNT, model.probabilities.copy()
    probabilities[is_holdout] = model.ensembles[FOLD_COUNT].predict_proba(test_x[is_holdout])
    return replace(model, probabilities=probabilities)


def predict_earlier_years(
    table: Table, encoder: FeatureEncoder, groups: IntArray, *, seed: int
) -> FloatArray:
    """Return (n, K) probabilities from an untuned model of the years before each row's.

    Price levels are learned anew for each year. The result is NaN for the first year, for a year
    that is too small, and for the hold-out year.
    """
    dataset = replace(encoder, price_levels=None).encode_table(table, groups)
    years, students = table.years.astype(np.int64), pd.factorize(table.ids)[0]
    holdout_year = encoder.price_levels and encoder.price_levels.holdout_year
    probabilities = np.full((len(dataset), dataset.tier_count), np.nan)
    for year in np.unique(years[years != holdout_year]).tolist():
        if is_testable_year(dataset.y, groups, years, year):
            is_train, is_test = years < year, years == year
            train = dataset.select_rows(is_train)
            levels = fit_price_levels(train, encoder.names, years[is_train], students[is_train])
            x = levels.deflate(dataset.x, encoder.names, table.years)
            folds = assign_folds(train.y, train.groups, seed=seed)
            model = fit_model(replace(train, x=x[is_train]), folds, seed=seed)
            probabilities[is_test] = model.final_ensemble.predict_proba(x[is_test])
    return probabilities
