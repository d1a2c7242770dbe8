"""Diagonal NCA (Yang, Wang and Zuo 2012): its objective, and the weights that minimize it."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

from ...arrays import FloatArray
from ..encoding import EncodedDataset
from ..parallel import map_in_threads
from .kernel import BLOCK_SIZE, accumulate_neighbor_sums, allocate_aligned

# Columns below this are skipped. With a higher limit, a weight that dips could not recover.
_MIN_ACTIVE_WEIGHT = 0.01
# Convergence to an optimum of 0 is slow, so final weights below this are set to 0.
_MIN_FINAL_WEIGHT = 0.05
# Independent of the CPU count, so that floating-point sums are reproducible.
_BATCH_SIZE = 256
_MAX_ITERATIONS = 60


@dataclass(frozen=True, eq=False)
class NCAProblem:
    """The NCA problem on scaled rows with no missing values, each with a sample weight."""

    dataset: EncodedDataset
    row_weights: FloatArray  # (n,): they sum to 1

    @classmethod
    def create_balanced(cls, dataset: EncodedDataset) -> NCAProblem:
        """Weight the rows so that all tiers have equal total weight, as queries and neighbors."""
        row_weights = 1 / np.bincount(dataset.y)[dataset.y]
        return cls(dataset, row_weights / row_weights.sum())

    @property
    def effective_size(self) -> float:
        """Kish's effective sample size of the weighted rows."""
        return float(1 / np.sum(self.row_weights**2))

    def predict_true_tier_proba(self, weights: FloatArray, queries: EncodedDataset) -> FloatArray:
        """Return (m,): the probability that each query's random neighbor has its tier."""
        return self._accumulate(weights, queries, with_gradient=False)[0]

    def compute_objective(self, weights: FloatArray, penalty: float) -> tuple[float, FloatArray]:
        """Return F = −mean(p_i) + λ Σ w² and its (p,) gradient. `penalty` is λ."""
        probabilities, gradient_sums = self._accumulate(weights, self.dataset, with_gradient=True)
        value = penalty * np.sum(weights**2) - np.sum(probabilities * self.row_weights)
        return float(value), 2 * weights * (penalty + gradient_sums)

    def fit(
        self, penalty: float, *, initial_weights: FloatArray | None = None, tolerance: float = 1e-5
    ) -> FloatArray:
        """Return (p,) weights by L-BFGS, which stops at an improvement below `tolerance`.

        `initial_weights` is (p,) and defaults to ones.
        """
        result = minimize(
            self.compute_objective,
            np.ones(self.dataset.x.shape[1]) if initial_weights is None else initial_weights,
            args=(penalty,),
            jac=True,
            method="L-BFGS-B",
            options={"ftol": tolerance, "gtol": 0, "maxiter": _MAX_ITERATIONS, "maxls": 6},
        )
        return np.where(np.abs(result.x) > _MIN_FINAL_WEIGHT, np.abs(result.x), 0.0)

    def _accumulate(
        self, weights: FloatArray, queries: EncodedDataset, *, with_gradient: bool
    ) -> tuple[FloatArray, FloatArray]:
        reference = self.dataset
        active = np.flatnonzero(np.abs(weights) > _MIN_ACTIVE_WEIGHT)
        # The kernel expects the numeric columns first.
        column_order = active[np.argsort(reference.categorical[active], kind="stable")]
        categorical = reference.categorical[column_order]
        numeric_count = int(np.count_nonzero(~categorical))
        squared_weights = (weights[column_order] ** 2).astype(np.float32)
        caps = np.where(categorical, squared_weights, np.finfo(np.float32).max)
        columns = allocate_aligned(len(column_order), len(reference))
        columns[:, : len(reference)] = (
            reference.x.T[column_order].astype(np.float32) * squared_weights[:, None]
        )
        query_rows = (
            np.ascontiguousarray(queries.x[:, column_order], dtype=np.float32) * squared_weights
        )
        row_weights = self.row_weights.astype(np.float32)
        labels, groups = reference.y.astype(np.int32), reference.groups.astype(np.int32)
        query_labels, query_groups = queries.y.astype(np.int32), queries.groups.astype(np.int32)
        probabilities = np.empty(len(queries))

        def process_batch(start: int) -> FloatArray:
            batch = slice(start, start + _BATCH_SIZE)
            gradient_sums = np.zeros(len(column_order) if with_gradient else 0)
            buffer = allocate_aligned(BLOCK_SIZE, len(reference))
            query_arrays = (
                query_rows[batch],
                query_labels[batch],
                query_groups[batch],
                row_weights[batch],
            )
            result = probabilities[batch]
            accumulate_neighbor_sums(
                *query_arrays,
                columns,
                labels,
                groups,
                row_weights,
                caps,
                numeric_count,
                buffer,
                result,
                gradient_sums,
            )
            return gradient_sums

        total_sums = np.sum(
            map_in_threads(process_batch, range(0, len(queries), _BATCH_SIZE)), axis=0
        )
        gradient_sums = np.zeros(len(weights))
        if with_gradient:
            gradient_sums[column_order] = total_sums / squared_weights
        return probabilities, gradient_sums
