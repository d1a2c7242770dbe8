"""The cross-validated cost of a Gaussian SVM, which is tuned for comparison only."""

import numpy as np
from sklearn.svm import SVC

from ...arrays import BoolArray, FloatArray, IntArray
from ..encoding import EncodedDataset
from ..parallel import map_in_threads
from ..preprocessing import FeatureScaler
from ..splitting import HOLDOUT, iter_fold_masks
from .space import Hyperparameters


def cross_validate_svm(
    dataset: EncodedDataset,
    folds: IntArray,
    cost_matrix: FloatArray,
    params: Hyperparameters,
    best_cost: float,
) -> tuple[Hyperparameters, float]:
    """Return `params` and the mean cost over (n,) `folds`, with the paper's sample weights.

    `best_cost` is part of the objective interface and is unused: no trial is pruned.
    """

    def compute_fold_cost(masks: tuple[BoolArray, BoolArray]) -> float:
        train, test = dataset.select_rows(masks[0]), dataset.select_rows(masks[1])
        if not len(test):
            return 0.0
        scaler = FeatureScaler.fit(train.x, train.categorical)
        # libsvm drops a class with zero weight and prints a warning to standard error.
        weights = np.maximum(cost_matrix.sum(axis=1), 1e-3 * cost_matrix.max())[train.y]
        svm = SVC(C=params.C, gamma=params.kernel_scale**-2)
        svm.fit(scaler.transform(train.x), train.y, sample_weight=weights / weights.mean())
        return float(cost_matrix[test.y, svm.predict(scaler.transform(test.x))].sum())

    return params, sum(map_in_threads(compute_fold_cost, iter_fold_masks(folds))) / int(
        np.sum(folds != HOLDOUT)
    )
