"""A two-dimensional embedding by full-matrix NCA, as in section 2.1 of the paper."""

import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.neighbors import NeighborhoodComponentsAnalysis

from ...arrays import IntArray
from ..encoding import EncodedDataset
from ..parallel import limit_blas_threads
from ..preprocessing import FeatureScaler
from ..sampling import sample_balanced
from ..splitting import HOLDOUT
from .results import Embedding

_MAX_ROWS = 1200


def compute_embedding(dataset: EncodedDataset, folds: IntArray, *, seed: int) -> Embedding:
    """Embed a tier-balanced subsample with one row per group, excluding the hold-out."""
    rows = np.random.default_rng(seed).permutation(np.flatnonzero(folds != HOLDOUT))
    rows = np.sort(rows[np.unique(dataset.groups[rows], return_index=True)[1]])
    rows = rows[sample_balanced(dataset.y[rows], _MAX_ROWS, seed=seed)]
    x = FeatureScaler.fit(dataset.x[rows], dataset.categorical, ranks=True).transform(
        dataset.x[rows]
    )
    # Two components need at least two input columns.
    x = np.pad(x, ((0, 0), (0, max(0, 2 - x.shape[1]))))
    nca = NeighborhoodComponentsAnalysis(2, init="pca", max_iter=30, random_state=seed)
    with (
        limit_blas_threads(),
        warnings.catch_warnings(action="ignore", category=ConvergenceWarning),
    ):
        return Embedding(rows, nca.fit_transform(x, dataset.y[rows]))
