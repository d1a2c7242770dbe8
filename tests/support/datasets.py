"""Small synthetic datasets, and models fitted to them without a search."""

import numpy as np

from core.ml.encoding import EncodedDataset
from core.ml.ensemble.fitting import fit_model
from core.ml.splitting import assign_holdout_and_folds
from core.ml.tuning.space import Hyperparameters, Method
from core.ml.tuning.trial import Trial

MEMBER_PARAMS = (
    Hyperparameters(Method.MONOTONE_BOOSTING, 20, 0.2, 5, 5, 1.0),
    Hyperparameters(Method.RANDOMIZED_BOOSTING, 20, 0.2, 12, 2, 0.6),
    Hyperparameters(Method.MONOTONE_ORDINAL, 20, 0.2, 5, 5, 1.0),
)


def make_synthetic_dataset(row_count=500, *, proportions=(0.6, 0.25, 0.15), seed=0):
    """Columns: skewed, numeric with informative missingness, categorical, binary and noise."""
    rng = np.random.default_rng(seed)
    income, debt, noise = rng.normal(size=(3, row_count))
    housing = rng.integers(6, size=row_count)
    loan = rng.random(row_count) < 0.3
    missing = rng.random(row_count) < 0.15
    need = -income + np.where(missing, 1.5, debt * loan) + np.array([0, 1, -1, 1, -1, 0])[housing]
    need += rng.normal(scale=0.6, size=row_count)
    y = np.searchsorted(np.quantile(need, np.cumsum(proportions)[:-1]), need)
    x = np.column_stack([np.exp(income), np.where(missing, np.nan, debt), housing, loan, noise])
    return EncodedDataset(x, y, np.arange(row_count), np.arange(5) == 2, len(proportions))


def make_folds(dataset):
    return assign_holdout_and_folds(dataset.y, dataset.groups, seed=0)


def make_trials(member_params, costs=None):
    costs = costs or [1.0] * len(member_params)
    estimates = tuple(cost or 0.0 for cost in costs)
    return [
        Trial(params, cost, None, 0.0, 0, False, None, None, estimates, params, None)
        for params, cost in zip(member_params, costs, strict=True)
    ]


def fit_small_model(dataset, *, folds=None, member_params=MEMBER_PARAMS):
    folds = make_folds(dataset) if folds is None else folds
    return fit_model(dataset, folds, make_trials(member_params), seed=0)
