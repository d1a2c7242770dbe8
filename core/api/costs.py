"""Cost matrices for the Python API."""

from numbers import Integral

from sklearn.utils import check_scalar

from ..arrays import FloatArray
from ..policy import costs


def make_cost_matrix(tier_count: int, *, miss_cost: float = costs.DEFAULT_MISS_COST) -> FloatArray:
    """Return a (K, K) matrix with `miss_cost` for each tier too low and 1 for each tier too high.

    Rows are true tiers and columns are predicted tiers, from least to most need. Raises
    `ValueError` if `tier_count` is below 2 or `miss_cost` is not positive.
    """
    check_scalar(tier_count, "tier_count", Integral, min_val=2)
    return costs.make_cost_matrix(tier_count, miss_cost=miss_cost)
