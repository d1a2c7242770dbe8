"""The stored model that maps encoded rows to tier probabilities."""

from dataclasses import dataclass

import numpy as np

from ...arrays import FloatArray
from ..parallel import map_in_threads
from ..trees.binning import Bins
from ..trees.forest import Forest
from .additive import compute_additive_scores
from .softmax import compute_softmax

BACKGROUND_SIZE = 64  # so that a subset of the background rows fits in a 64-bit mask
_BATCH_SIZE = 2048


@dataclass(frozen=True, eq=False)
class CalibratedEnsemble:
    """Tree ensembles and an additive member, with the calibration weights folded in."""

    bins: Bins
    forest: Forest  # its scores are logits
    additive_table: FloatArray  # (total code count, K) logits
    intercept: FloatArray  # (K,)
    background: FloatArray  # (at most BACKGROUND_SIZE, p): training rows, the SHAP reference

    def decision_function(self, x: FloatArray) -> FloatArray:
        """Return (n, K) logits for (n, p) encoded rows. Each row is scored independently."""
        logits = np.empty((len(x), len(self.intercept)))
        offsets = self.bins.offsets

        def score_batch(start: int) -> None:
            codes = self.bins.transform(x[start : start + _BATCH_SIZE])
            additive_scores = compute_additive_scores(self.additive_table, offsets, codes)
            tree_scores = self.forest.decision_function(codes)
            logits[start : start + _BATCH_SIZE] = self.intercept + additive_scores + tree_scores

        map_in_threads(score_batch, range(0, len(x), _BATCH_SIZE))
        return logits

    def predict_proba(self, x: FloatArray) -> FloatArray:
        """Return (n, K) tier probabilities for (n, p) encoded rows."""
        return compute_softmax(self.decision_function(x))
