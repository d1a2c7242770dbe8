"""Cost matrices. Entry [i, j] is the cost of giving tier j to a student whose true tier is i."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import FloatArray
from ..dataset.table import Table
from ..errors import InvalidInputError
from ..i18n import Message, message
from ..ml.metrics import find_cost_reversal
lazy from ..ingestion.matrix import read_matrix
lazy from ..ingestion.readers.sheet import Upload

DEFAULT_MISS_COST = 5.0
PAPER_COST = 20.0
MAX_COST = 1e9


@dataclass(frozen=True, eq=False)
class CostPreset:
    title: Message
    cost_matrix: FloatArray


def make_cost_matrix(tier_count: int, miss_cost: float = DEFAULT_MISS_COST) -> FloatArray:
    """Return a (K, K) matrix that costs `miss_cost` per tier too low and 1 per tier too high.

    Raises:
        InvalidInputError: `miss_cost` is not positive, or is too large.
    """
    if not 0 < miss_cost * tier_count <= MAX_COST:
        raise InvalidInputError(
            "invalid_miss_cost",
            message(
                "The cost of a miss is {cost:g}. Use a positive number such as 5.", cost=miss_cost
            ),
        )
    steps = np.subtract.outer(np.arange(tier_count), np.arange(tier_count))
    return np.where(steps > 0, miss_cost * steps, -steps).astype(float)


def get_cost_presets(tier_count: int) -> tuple[CostPreset, ...]:
    uniform = 1 - np.eye(tier_count)
    miss_weighted = uniform.copy()
    miss_weighted[1:, 0] = PAPER_COST
    return (
        CostPreset(message("Standard: a miss is 5 times as bad"), make_cost_matrix(tier_count)),
        CostPreset(message("Every mistake counts the same"), uniform),
        CostPreset(message("The paper: missing need costs 20"), miss_weighted),
        CostPreset(message("The paper: wrongly including costs 20"), miss_weighted.T.copy()),
    )


def format_cost_matrix(cost_matrix: ArrayLike) -> str:
    """Format the matrix on one line, row by row, for the audit log."""
    return " / ".join(" ".join(f"{cost:.12g}" for cost in row) for row in np.asarray(cost_matrix))


def read_cost_matrix(path: Path, tier_count: int) -> FloatArray:
    return validate_cost_matrix(read_matrix(Upload.from_path(path)), tier_count)


def validate_cost_matrix(values: ArrayLike, tier_count: int) -> FloatArray:
    """Return `values` as a (K, K) float array.

    Raises:
        InvalidInputError: The shape is wrong, a cost is outside 0 to `MAX_COST`, the diagonal is
            not zero, or all costs are zero.
    """
    cost_matrix = np.array(values, dtype=float, ndmin=2)
    if cost_matrix.shape != (tier_count, tier_count):
        raise InvalidInputError(
            "cost_matrix_shape",
            message(
                "The cost grid is {rows} by {columns}, but there are {tiers} tiers. "
                "Give one row and one column for each tier, with no header.",
                rows=cost_matrix.shape[0],
                columns=cost_matrix.shape[1],
                tiers=tier_count,
            ),
        )
    for (row, column), cost in np.ndenumerate(cost_matrix):
        if not 0 <= cost <= MAX_COST:
            raise InvalidInputError(
                "invalid_cost",
                message(
                    "Row {row}, column {column} of the cost grid is blank, negative or too large. "
                    "Use a number from 0 to {largest:,.0f}.",
                    row=row + 1,
                    column=column + 1,
                    largest=MAX_COST,
                ),
            )
        if row == column and cost:
            raise InvalidInputError(
                "nonzero_diagonal_cost",
                message(
                    "Row {row}, column {row} of the cost grid is {cost:g}, but it is on the "
                    "diagonal, where the tier is right. Set it to 0.",
                    row=row + 1,
                    cost=cost,
                ),
            )
    if not cost_matrix.any():
        raise InvalidInputError(
            "all_costs_zero",
            message("Every cost in the grid is zero, so no mistake matters. Raise at least one."),
        )
    return cost_matrix


def require_monotone_costs(cost_matrix: FloatArray, table: Table) -> None:
    """Raise `InvalidInputError` if the costs could move a tier against a direction of `table`."""
    directed_names = [column.display_name for column in table.predictors if column.direction]
    if directed_names and (reversal := find_cost_reversal(cost_matrix)):
        lower, higher = reversal
        savings = cost_matrix[:, lower] - cost_matrix[:, higher]
        raise InvalidInputError(
            "costs_break_directions",
            message(
                "With these costs, giving “{higher}” is cheaper than giving “{lower}” to a student "
                "who is “{less_need}”, but dearer for one who is “{more_need}”. More need could "
                "then lower a tier, against the directions of {columns}. Change the costs, or "
                "set those columns to no rule.",
                higher=table.tiers[higher],
                lower=table.tiers[lower],
                less_need=table.tiers[np.flatnonzero(savings > 0)[0]],
                more_need=table.tiers[np.flatnonzero(savings < 0)[-1]],
                columns=directed_names,
            ),
        )


def get_miss_cost(cost_matrix: FloatArray) -> float | None:
    """Return the `miss_cost` whose `make_cost_matrix` is proportional to `cost_matrix`, or None."""
    if not cost_matrix[0, 1] or not cost_matrix[1, 0]:
        return None
    ratio = float(cost_matrix[1, 0] / cost_matrix[0, 1])
    steps = make_cost_matrix(len(cost_matrix), 1)
    expected = np.tril(steps) * ratio + np.triu(steps)
    is_proportional = np.allclose(cost_matrix / cost_matrix[0, 1], expected, rtol=1e-12, atol=0)
    return ratio if is_proportional else None
