"""The provisional model, whose suggestions may change when training finishes."""

from ..errors import InvalidInputError
from ..i18n import message
from ..storage.study import Study
from . import cohorts
from .scorers import get_active_points_table


def is_provisional(study: Study) -> bool:
    with study.transaction(write=False):
        uses_model = cohorts.has_model(study) and get_active_points_table(study) is None
        return uses_model and cohorts.get_trained_model(study).is_provisional


def require_final_model(study: Study) -> None:
    """Raise `InvalidInputError` if locking the round would keep provisional suggestions."""
    if is_provisional(study):
        raise InvalidInputError(
            "lock_model_provisional",
            message(
                "The round cannot be locked while the suggestions are provisional. "
                "Let training finish first."
            ),
        )
