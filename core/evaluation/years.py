"""Results by year, for returning and new students, and for a round that people have decided."""

from dataclasses import dataclass

import numpy as np

from ..arrays import BoolArray, FloatArray
from ..ml.metrics import compute_mean_cost, get_need_probability, predict_min_cost_tier
from ..policy.cohort import Cohort
from ..policy.roster import NO_TIER, Roster
from .error_rates import ErrorRates, compute_error_rates

MIN_DECISION_COUNT = 20


@dataclass(frozen=True)
class HoldoutPeriod:
    """The years on each side of the hold-out."""

    row_counts: dict[int, int]  # of each labeled year, ascending; empty in a study with no year
    holdout_year: int | None  # None if the hold-out is a random sample
    applicant_year: int | None


@dataclass(frozen=True, eq=False)
class SubsetResult:
    errors: ErrorRates
    mean_cost: float


@dataclass(frozen=True, eq=False)
class YearResults:
    """A subset with no students is None or absent."""

    returning: SubsetResult | None  # the hold-out's students who have an earlier row
    new: SubsetResult | None
    by_year: dict[int, SubsetResult]  # each tested on the years before it


@dataclass(frozen=True, eq=False)
class RoundOutcome:
    """The model's tiers against the decisions that people made one by one."""

    errors: ErrorRates
    applicant_count: int
    expected_miss_count: float  # of the same students, by the model's own probabilities


def evaluate_subset(
    cohort: Cohort, probabilities: FloatArray, rows: BoolArray, cost_matrix: FloatArray
) -> SubsetResult | None:
    """Evaluate (n, K) `probabilities` on the (n,) `rows` of `cohort`, if there are any."""
    if not rows.any():
        return None
    y, predicted = cohort.labels[rows], predict_min_cost_tier(probabilities[rows], cost_matrix)
    errors = compute_error_rates(y, predicted, cohort.groups[rows], tier_count=len(cost_matrix))
    return SubsetResult(errors, compute_mean_cost(y, predicted, cost_matrix))


def evaluate_round(roster: Roster, *, min_count: int = MIN_DECISION_COUNT) -> RoundOutcome | None:
    """Return None for fewer than `min_count` decisions. Batch decisions are excluded."""
    decisions = roster.decisions
    rows = (decisions.tier != NO_TIER) & (decisions.model_tier != NO_TIER) & ~decisions.in_batch
    if rows.sum() < min_count:
        return None
    errors = compute_error_rates(
        decisions.tier[rows],
        decisions.model_tier[rows],
        roster.cohort.groups[rows],
        tier_count=len(roster.cost_matrix),
    )
    excluded_probabilities = roster.cohort.probabilities[rows & (decisions.model_tier == 0)]
    return RoundOutcome(
        errors, len(roster), float(np.sum(get_need_probability(excluded_probabilities)))
    )
