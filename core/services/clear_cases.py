"""The evidence that a member sees before confirming clear cases in a batch."""

from ..auth.users import User
from ..policy.agreement import Agreement
from ..queries import clear_cases
from ..queries.policy import get_policy
from ..queries.scorers import get_active_points_table
from ..storage.study import Study


def get_batch_agreement(user: User, study: Study) -> Agreement | None:
    """The totals over all colleges, under the adopted costs, or None for a points table.

    Raises:
        InvalidInputError: The model is provisional, or has not beaten the best constant answer.
    """
    with study.transaction(write=False):
        if get_active_points_table(study):
            return None
        clear_cases.require_batch_allowed(study)
        return clear_cases.get_agreement(study, get_policy(study).cost_matrix)
