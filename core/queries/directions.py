"""Checking costs against the study's directions."""

from ..arrays import FloatArray
from ..policy.costs import require_monotone_costs
from ..storage.records import training
from ..storage.study import Study


def require_costs_keep_directions(study: Study, cost_matrix: FloatArray) -> None:
    """Raise `InvalidInputError` if `cost_matrix` could move a tier against a direction."""
    require_monotone_costs(cost_matrix, training.read_required(study, training.TABLE))
