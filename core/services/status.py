"""The state of a study that any signed-in user may see. It holds no student's data."""

from dataclasses import dataclass

from ..auth.users import User
from ..i18n import message
from ..queries import cohorts, scorers
from ..queries.imports import is_synthetic
from ..queries.policy import get_policy
from ..queries.provisional import is_provisional
from ..queries.training_data import get_past_table
from ..storage.records.decisions import LOCKED, is_locked
from ..storage.records.job import Job, Step
from ..storage.records.policy import Scenario
from ..storage.study import Study
from ..training.job import get_job_status
from ..training.steps import StepState, get_step_state

PROVISIONAL_NOTE = message(
    "Provisional: these suggestions are from an untuned model, and some may change when training "
    "finishes."
)


@dataclass(frozen=True)
class StudyStatus:
    """Each member reads the study afresh."""

    _study: Study

    @property
    def is_synthetic(self) -> bool:
        return is_synthetic(self._study)

    @property
    def is_locked(self) -> bool:
        return is_locked(self._study)

    @property
    def has_model(self) -> bool:
        return cohorts.has_model(self._study)

    @property
    def uses_points_table(self) -> bool:
        """Whether the suggestions come from a points table, with no probabilities."""
        return scorers.get_active_points_table(self._study) is not None

    @property
    def has_suggestions(self) -> bool:
        return scorers.has_suggestions(self._study)

    @property
    def has_past_decisions(self) -> bool:
        return len(get_past_table(self._study)) > 0

    @property
    def is_provisional(self) -> bool:
        """Whether the suggestions must be shown with `PROVISIONAL_NOTE`."""
        return is_provisional(self._study)

    @property
    def policy(self) -> Scenario:
        return get_policy(self._study)

    @property
    def job(self) -> Job | None:
        return get_job_status(self._study)

    def get_lock_state(self) -> tuple[bool, str]:
        """Whether the round is locked, and the version of the lock at the same moment."""
        with self._study.transaction(write=False):
            return self.is_locked, self._study.get_version(LOCKED)

    def get_step_state(self, step: Step) -> StepState:
        return get_step_state(self._study, step)

    def require_model(self) -> None:
        """Raise `InvalidInputError` unless a model or a points table gives suggestions."""
        if not self.uses_points_table:
            cohorts.get_trained_model(self._study)


def get_study_status(user: User, study: Study) -> StudyStatus:
    return StudyStatus(study)
