"""Stored cross-validation results, and their ranking under any cost matrix."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum

import numpy as np
from numpy.typing import NDArray

from ...arrays import FloatArray, IntArray
from ...i18n import Message, message
from ..metrics import (
    Estimate,
    bootstrap_mean,
    compute_confusion_matrix,
    find_best_constant_tier,
)
from .classifiers import CLASSIFIERS

NO_PREDICTION = -1
CONSTANT_KEY = "constant"


class RankingMetric(StrEnum):
    """The metric that ranks the leaderboard."""

    COST = "cost"
    ACCURACY = "accuracy"


@dataclass(frozen=True, eq=False)
class CrossValidationResult:
    """One classifier's cross-validation result. It is independent of the cost matrix."""

    key: str
    predictions: NDArray[np.int8]  # (n,): out-of-fold tiers; -1 in the hold-out or on failure
    training_seconds: float | None = None  # the mean over the folds
    predictions_per_second: float | None = None
    notes: tuple[Message, ...] = ()  # what was sampled or approximated
    failure: Message | None = None

    @property
    def name(self) -> Message:
        if self.key == CONSTANT_KEY:
            return message("Best constant answer")
        return CLASSIFIERS[self.key].name


@dataclass(frozen=True, eq=False)
class LeaderboardEntry:
    """One classifier's metrics under a cost matrix."""

    result: CrossValidationResult
    confusion_matrix: IntArray  # (K, K), with true tiers as rows
    mean_cost: float
    difference_from_best: Estimate  # paired difference from the best classifier

    @property
    def is_tied_with_best(self) -> bool:
        """Whether the difference from the best classifier is not significant. True for the best."""
        return self.difference_from_best.low <= 0

    @property
    def accuracy(self) -> float:
        return float(np.trace(self.confusion_matrix) / self.confusion_matrix.sum())

    @property
    def recalls(self) -> FloatArray:
        return np.asarray(
            np.diag(self.confusion_matrix) / np.maximum(self.confusion_matrix.sum(axis=1), 1)
        )

    @property
    def macro_f1(self) -> float:
        totals = self.confusion_matrix.sum(axis=0) + self.confusion_matrix.sum(axis=1)
        return float(np.mean(2 * np.diag(self.confusion_matrix)[totals > 0] / totals[totals > 0]))


def rank_classifiers(
    results: Iterable[CrossValidationResult],
    y: IntArray,
    groups: IntArray,
    cost_matrix: FloatArray,
    *,
    metric: RankingMetric = RankingMetric.COST,
) -> tuple[LeaderboardEntry, ...]:
    """Rank the successful `results` and the best constant prediction, best first.

    `y` and `groups` are (n,), and `cost_matrix` is (K, K). The ranking is empty if every classifier
    failed.
    """
    successful = [result for result in results if result.failure is None]
    if not successful:
        return ()
    evaluated = successful[0].predictions != NO_PREDICTION
    y, groups = y[evaluated], groups[evaluated]
    ranking_costs = cost_matrix if metric is RankingMetric.COST else 1 - np.eye(len(cost_matrix))
    constant = np.where(evaluated, find_best_constant_tier(y, ranking_costs), NO_PREDICTION).astype(
        np.int8
    )

    def get_row_costs(result: CrossValidationResult, matrix: FloatArray) -> FloatArray:
        return np.asarray(matrix[y, result.predictions[evaluated]])

    # The sort is stable, so a classifier that only equals the constant ranks below it.
    ranked = sorted(
        [CrossValidationResult(CONSTANT_KEY, constant), *successful],
        key=lambda result: get_row_costs(result, ranking_costs).mean(),
    )
    best_costs = get_row_costs(ranked[0], ranking_costs)
    return tuple(
        LeaderboardEntry(
            result,
            compute_confusion_matrix(
                y, result.predictions[evaluated].astype(np.int64), len(cost_matrix)
            ),
            float(get_row_costs(result, cost_matrix).mean()),
            bootstrap_mean(get_row_costs(result, ranking_costs) - best_costs, groups),
        )
        for result in ranked
    )
