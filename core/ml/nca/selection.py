"""The feature selection pipeline: the penalty λ, then the weights, then the threshold."""

import math

import numpy as np

from ...arrays import FloatArray, IntArray
from ..encoding import EncodedDataset
from ..parallel import limit_blas_threads
from ..preprocessing import FeatureScaler
from ..progress import ProgressCallback, ignore_progress
from ..sampling import sample_balanced
from ..splitting import HOLDOUT, iter_fold_masks
from .cost_curve import compute_cost_curve
from .objective import NCAProblem
from .penalty_search import scale_dataset, search_penalty
from .results import WEIGHT_DECIMALS, FeatureSelection

# A fit costs rows² × columns, so the row limits are reduced for tables wider than this.
_REFERENCE_COLUMN_COUNT = 24
MAX_SEARCH_ROWS = 1800
MAX_FINAL_ROWS = 10_000


def select_features(
    dataset: EncodedDataset,
    folds: IntArray,
    cost_matrix: FloatArray,
    *,
    seed: int,
    progress: ProgressCallback = ignore_progress,
) -> FeatureSelection:
    """Fit NCA column weights to the rows in (n,) `folds`, excluding the hold-out.

    The (K, K) `cost_matrix` affects only the cost curve, and so the suggested threshold.
    """
    dataset, folds = dataset.select_rows(folds != HOLDOUT), folds[folds != HOLDOUT]
    splits = [(train, test) for train, test in iter_fold_masks(folds) if test.any()]
    row_factor = math.sqrt(min(1, _REFERENCE_COLUMN_COUNT / dataset.x.shape[1]))
    with limit_blas_threads():
        search, paths = search_penalty(
            dataset,
            splits,
            max_rows=int(row_factor * MAX_SEARCH_ROWS),
            seed=seed,
            progress=lambda fraction: progress(0.5 * fraction),
        )

        subset = dataset.select_rows(
            sample_balanced(dataset.y, int(row_factor * MAX_FINAL_ROWS), seed=seed)
        )
        scaler = FeatureScaler.fit(subset.x, subset.categorical, ranks=True)
        problem = NCAProblem.create_balanced(scale_dataset(subset, scaler))
        # λ offsets sampling noise, which is inversely proportional to the root of the sample size.
        size_ratio = problem.effective_size / np.mean([path.effective_size for path in paths])
        penalty = float(search.penalties[search.best_index] / math.sqrt(size_ratio))
        weights = problem.fit(penalty).round(WEIGHT_DECIMALS)
        progress(0.7)

        # Columns with zero weight are ranked by their total weight along the regularization path.
        rankings = [
            np.lexsort((-path.weights.sum(axis=0), -path.weights[search.best_index]))
            for path in paths
        ]
        curve = compute_cost_curve(
            dataset,
            splits,
            rankings,
            weights,
            cost_matrix,
            seed=seed,
            progress=lambda fraction: progress(0.7 + 0.3 * fraction),
        )
    return FeatureSelection(
        weights, scaler, penalty, len(subset), len(subset) < len(dataset), search, curve
    )
