"""The effect of an alternative cost matrix, compared with the adopted one."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import FloatArray, IntArray
from ..ml.metrics import compute_confusion_matrix, predict_min_cost_tier
from ..policy.cohort import Cohort
from ..policy.roster import Roster
from .error_rates import ErrorRates, compute_error_rates


@dataclass(frozen=True, eq=False)
class CostSimulation:
    """Head counts and transitions describe `roster`; error rates describe `past`."""

    cost_matrix: FloatArray
    roster: Roster  # under the adopted costs: the applicants, or else the students of `past`
    has_applicants: bool
    past: Cohort  # out-of-fold students only

    @property
    def tiers(self) -> tuple[str, ...]:
        return self.past.tiers

    @cached_property
    def suggested_tier(self) -> IntArray:
        """`Roster.suggested_tier` under `cost_matrix`."""
        model_tier = predict_min_cost_tier(self.roster.cohort.probabilities, self.cost_matrix)
        return self.roster.suggest_tiers(model_tier)

    @property
    def needs_person_count(self) -> int:
        """The students who are in no head count, since no costs give them a suggestion."""
        return int(self.roster.needs_person.sum())

    @cached_property
    def transition_counts(self) -> IntArray:
        """Head counts, with adopted tiers as rows and these tiers as columns."""
        has_suggestion = ~self.roster.needs_person
        adopted = self.roster.suggested_tier[has_suggestion]
        return compute_confusion_matrix(
            adopted, self.suggested_tier[has_suggestion], len(self.cost_matrix)
        )

    @property
    def head_counts(self) -> IntArray:
        return np.asarray(self.transition_counts.sum(axis=0))

    @property
    def raised_count(self) -> int:
        return int(np.triu(self.transition_counts, 1).sum())

    @property
    def lowered_count(self) -> int:
        return int(np.tril(self.transition_counts, -1).sum())

    @cached_property
    def error_rates(self) -> ErrorRates:
        predicted = predict_min_cost_tier(self.past.probabilities, self.cost_matrix)
        return compute_error_rates(
            self.past.labels, predicted, self.past.groups, tier_count=len(self.cost_matrix)
        )
