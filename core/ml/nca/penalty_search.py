"""Selection of the NCA penalty λ by five-fold cross-validation."""

from dataclasses import dataclass, replace

import numpy as np

from ...arrays import BoolArray, FloatArray, IntArray
from ..encoding import EncodedDataset
from ..parallel import map_in_threads
from ..preprocessing import FeatureScaler
from ..progress import ProgressCallback, ignore_progress
from ..sampling import sample_balanced
from .objective import NCAProblem
from .results import PenaltySearch

_PENALTY_COUNT = 20
_TOLERANCE = 1e-4
# Bounds the loss of a row that has no neighbor of its own tier.
_MIN_PROBABILITY = 0.01


@dataclass(frozen=True, eq=False)
class FoldPath:
    """One fold's regularization path, in ascending order of λ."""

    weights: FloatArray  # (steps, p)
    losses: FloatArray  # (steps,)
    effective_size: float


def scale_dataset(dataset: EncodedDataset, scaler: FeatureScaler) -> EncodedDataset:
    """Return `dataset` with its numeric columns imputed and scaled by `scaler`."""
    return replace(dataset, x=scaler.scale_numeric(dataset.x))


def search_penalty(
    dataset: EncodedDataset,
    splits: list[tuple[BoolArray, BoolArray]],
    *,
    max_rows: int,
    seed: int,
    progress: ProgressCallback = ignore_progress,
) -> tuple[PenaltySearch, list[FoldPath]]:
    """Evaluate λ from 1/n to 20/n, where n is the row count of one fit after subsampling.

    `splits` holds each fold's train and test masks. Returns the losses and each fold's path.
    """
    max_train_size = max(int(train.sum()) for train, _ in splits)
    row_count = min(max_rows, max_train_size)
    penalties = np.linspace(1, _PENALTY_COUNT, _PENALTY_COUNT) / row_count

    def sample_rows(rows: BoolArray, fold: int) -> IntArray:
        return np.flatnonzero(rows)[sample_balanced(dataset.y[rows], max_rows, seed=seed + fold)]

    def fit_path(fold: int) -> FoldPath:
        train, test = (dataset.select_rows(sample_rows(rows, fold)) for rows in splits[fold])
        scaler = FeatureScaler.fit(train.x, train.categorical, ranks=True)
        problem = NCAProblem.create_balanced(scale_dataset(train, scaler))
        test_problem = NCAProblem.create_balanced(scale_dataset(test, scaler))
        path, losses, weights = [], [], None
        for penalty in penalties:
            weights = problem.fit(penalty, initial_weights=weights, tolerance=_TOLERANCE)
            probabilities = problem.predict_true_tier_proba(weights, test_problem.dataset)
            path.append(weights)
            losses.append(
                -np.log(_MIN_PROBABILITY + (1 - _MIN_PROBABILITY) * probabilities)
                @ test_problem.row_weights
            )
        return FoldPath(np.array(path), np.array(losses), problem.effective_size)

    paths = map_in_threads(fit_path, range(len(splits)), progress=progress)
    losses = np.array([path.losses for path in paths])
    return PenaltySearch(
        penalties, losses, row_count, is_subsampled=max_train_size > max_rows
    ), paths
