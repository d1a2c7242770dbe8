"""The leaderboard of baseline classifiers as a DataFrame."""

import pandas as pd
from numpy.typing import ArrayLike

from ..ml.baselines.classifiers import CLASSIFIERS
from ..ml.baselines.cross_validation import cross_validate_classifiers
from ..ml.baselines.ranking import rank_classifiers
from .inputs import Features, convert_to_frame, prepare_training_data, resolve_cost_matrix


def compare_classifiers(
    X: Features,
    y: ArrayLike,
    *,
    groups: ArrayLike | None = None,
    cost_matrix: ArrayLike | None = None,
) -> pd.DataFrame:
    """Cross-validate every baseline classifier on the same five folds, with no hold-out.

    Parameters
    ----------
    X : DataFrame or array of shape (n, p)
        May have missing values. Text columns and columns of dtype `category` are categorical.
    y : array of shape (n,)
        Numbers that increase with need, or an ordered categorical.
    groups : array of shape (n,) or None
        Rows with equal values stay in the same fold.
    cost_matrix : array of shape (K, K) or None
        True tiers are rows. The default is 5 for each tier too low and 1 for each tier too high.

    Returns
    -------
    DataFrame
        One row for each classifier and one for the best constant prediction, indexed by key, in
        ascending order of `mean_cost`. A classifier that failed is last, with the cause in `notes`.

    Raises
    ------
    InvalidInputError
        If a column, the labels or the cost matrix is invalid.
    """
    data = prepare_training_data(convert_to_frame(X), y, groups, seed=0)
    dataset, matrix = data.dataset, resolve_cost_matrix(cost_matrix, len(data.classes))
    results = cross_validate_classifiers(list(CLASSIFIERS), dataset, data.folds, seed=0)
    records = {
        standing.result.key: {
            "name": str(standing.result.name),
            "mean_cost": standing.mean_cost,
            "accuracy": standing.accuracy,
            "macro_f1": standing.macro_f1,
            "tied_with_best": standing.is_tied_with_best,
            "training_seconds": standing.result.training_seconds,
            "predictions_per_second": standing.result.predictions_per_second,
            "notes": " ".join(map(str, standing.result.notes)),
        }
        for standing in rank_classifiers(results, dataset.y, dataset.groups, matrix)
    }
    records |= {
        result.key: {
            "name": str(result.name),
            "tied_with_best": False,
            "notes": str(result.failure),
        }
        for result in results
        if result.failure
    }
    return pd.DataFrame(list(records.values()), index=pd.Index(list(records), name="classifier"))
