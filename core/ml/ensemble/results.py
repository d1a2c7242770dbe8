"""The stored results of model fitting."""

from dataclasses import dataclass

from ...arrays import FloatArray, IntArray
from ..tuning.space import Hyperparameters
from .calibrated import CalibratedEnsemble


@dataclass(frozen=True, eq=False)
class FittedModel:
    """Out-of-sample probabilities for all labeled rows, and the ensemble for new rows."""

    probabilities: FloatArray  # (n, K)
    ensemble_indices: IntArray  # (n,): the index of the ensemble that scored each row
    ensembles: tuple[CalibratedEnsemble, ...]  # one for each fold, then the hold-out's
    final_ensemble: CalibratedEnsemble  # trained on all labeled rows
    member_params: tuple[Hyperparameters, ...]  # the hyperparameters of the tree members


@dataclass(frozen=True, eq=False)
class PaperPredictions:
    """The (hold-out rows,) tier predictions of the paper's two models, in row order."""

    initial: IntArray
    tuned: IntArray
