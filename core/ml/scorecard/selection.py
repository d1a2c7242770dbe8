"""Forward selection of steps under a limit on columns, with swaps, on a quadratic loss."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import cholesky, solve_triangular
from scipy.optimize import nnls

from ...arrays import FloatArray, IntArray

_MAX_STEPS_PER_COLUMN = 4
_MAX_STEPS = 28  # so that the table prints on one page
_MIN_GAIN = 4.0  # in deviance


@dataclass(frozen=True, eq=False)
class QuadraticLoss:
    """w' gram w − 2 moments' w, for the weights w of c steps. `gram` is positive definite."""

    gram: FloatArray  # (c, c)
    moments: FloatArray  # (c,)
    columns: IntArray  # (c,): the column of each step

    def solve_weights(self, active: list[int]) -> FloatArray:
        """Return the non-negative weights of least loss for the steps `active`."""
        if not active:
            return np.zeros(0)
        factor = cholesky(self.gram[np.ix_(active, active)], lower=True)
        target = solve_triangular(factor, self.moments[active], lower=True)
        return np.asarray(nnls(factor.T, target)[0])

    def select_steps(self, max_columns: int) -> list[int]:
        """Return step indices. Each column is dropped in turn, in case a refill is better."""
        active = self._add_steps([], max_columns, excluded_column=-1)
        for column in dict.fromkeys(self.columns[active].tolist()):
            others = [step for step in active if self.columns[step] != column]
            refills = [self._add_steps(others, max_columns, excluded) for excluded in (-1, column)]
            active = max(active, *refills, key=self._compute_penalized_gain)
        return active

    def _compute_penalized_gain(self, active: list[int]) -> float:
        return float(self.solve_weights(active) @ self.moments[active]) - _MIN_GAIN * len(active)

    def _add_steps(self, initial: list[int], max_columns: int, excluded_column: int) -> list[int]:
        # An incremental Cholesky factorization keeps each step's residual moment and variance.
        factor = np.zeros((_MAX_STEPS, len(self.moments)))
        residuals, variances = self.moments.copy(), self.gram.diagonal().copy()
        active: list[int] = []
        while len(active) < _MAX_STEPS:
            if len(active) < len(initial):
                step = initial[len(active)]
            else:
                counts = np.bincount(self.columns[active], minlength=self.columns.max() + 1)
                is_open = (counts > 0) | (np.count_nonzero(counts) < max_columns)
                is_allowed = (is_open & (counts < _MAX_STEPS_PER_COLUMN))[self.columns]
                is_allowed &= (self.columns != excluded_column) & (residuals > 0)
                is_allowed[active] = False
                gains = np.where(is_allowed, residuals**2 / variances.clip(1e-9), 0)
                step = int(gains.argmax())
                if gains[step] <= (_MIN_GAIN if active else 0):
                    break
            scale = np.sqrt(variances[step])
            row = factor[len(active)] = (self.gram[step] - factor[:, step] @ factor) / scale
            residuals -= row * (residuals[step] / scale)
            variances -= row**2
            active.append(step)
        weights = self.solve_weights(active)
        return [step for step, weight in zip(active, weights, strict=True) if weight > 0]
