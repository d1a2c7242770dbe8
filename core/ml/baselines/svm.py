"""One-vs-one support vector machines with training time linear in the row count.

A kernel solver is quadratic in the row count. The quadratic kernel has a small explicit feature
map, so both SVMs are solved as linear ones by dual coordinate descent (Hsieh et al. 2008).
scikit-learn's equivalent solver stores dense rows as sparse ones, and shares one random generator
between threads.
"""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from ...arrays import FloatArray, IntArray
from ..jit import compile_kernel

Float32Array = NDArray[np.float32]

MAX_COMPONENTS = 40
_C = 1.0
_TOLERANCE = 0.1
_MAX_EPOCHS = 150


def append_intercept(x: FloatArray) -> Float32Array:
    """Return (n, q + 1): (n, q) `x` and a constant column for the intercept."""
    return np.hstack([x, np.ones((len(x), 1))], dtype=np.float32)


@dataclass(frozen=True, eq=False)
class QuadraticFeatures:
    """Features whose inner product is (1 + x·x′/s)², where s is the columns' total variance.

    Beyond `MAX_COMPONENTS` columns, only the leading principal axes are multiplied together.
    """

    components: FloatArray  # (q, at most MAX_COMPONENTS)
    scale: float  # √s

    @classmethod
    def fit(cls, x: FloatArray) -> QuadraticFeatures:
        components = np.linalg.eigh(x.T @ x).eigenvectors[:, -MAX_COMPONENTS:]
        return cls(components, float(np.sqrt(x.var(axis=0).sum())) or 1.0)

    def __call__(self, x: FloatArray) -> Float32Array:
        projected = (x @ self.components / self.scale).astype(np.float32)
        doubled = projected * np.float32(np.sqrt(2))
        products = [doubled[:, [axis]] * projected[:, :axis] for axis in range(projected.shape[1])]
        linear = append_intercept(np.sqrt(2) / self.scale * x)
        return np.ascontiguousarray(np.hstack([linear, projected**2, *products]))


@dataclass(frozen=True, eq=False)
class OneVsOneSvm:
    """A hinge-loss machine with C = 1 for each pair of tiers."""

    pairs: IntArray  # (m, 2): the lower tier, then the higher
    coefficients: Float32Array  # (m, features): positive for the higher tier

    @classmethod
    def fit(cls, features: Float32Array, y: IntArray, *, seed: int) -> OneVsOneSvm:
        """Fit to (n, d) `features` and (n,) tier indices `y`."""
        rng = np.random.default_rng(seed)
        features = np.ascontiguousarray(features)
        pairs = np.array(list(combinations(np.unique(y), 2)))
        coefficients = [
            _fit_binary_svm(features, (y == high).astype(float) - (y == low), rng)
            for low, high in pairs
        ]
        return cls(pairs, np.array(coefficients))

    def predict(self, features: Float32Array) -> IntArray:
        """Return (n,) tiers by majority vote for (n, d) `features`."""
        winners = np.where(features @ self.coefficients.T > 0, self.pairs[:, 1], self.pairs[:, 0])
        votes = [(winners == tier).sum(axis=1) for tier in range(self.pairs.max() + 1)]
        return np.asarray(np.argmax(votes, axis=0), dtype=np.int64)


def _fit_binary_svm(
    features: Float32Array, signs: FloatArray, rng: np.random.Generator
) -> Float32Array:
    """Return (d,) coefficients that separate `signs` −1 from +1. Rows with 0 are ignored."""
    rows = np.flatnonzero(signs)
    squared_norms = np.einsum("ij,ij->i", features, features)
    coefficients = np.zeros(features.shape[1], dtype=np.float32)
    duals, projected_gradient = np.zeros(len(signs)), np.zeros(len(signs))
    remaining_updates = _MAX_EPOCHS * len(rows)
    while remaining_updates > 0:
        _run_coordinate_descent(
            features,
            squared_norms,
            signs,
            rng.permutation(rows),
            duals,
            coefficients,
            projected_gradient,
        )
        if projected_gradient.max() < _TOLERANCE:
            break
        # Shrinking: most duals are at a bound, so the active rows get extra passes.
        active_rows = np.flatnonzero(projected_gradient)
        order = np.concatenate([rng.permutation(active_rows) for _ in range(8)])
        _run_coordinate_descent(
            features, squared_norms, signs, order, duals, coefficients, projected_gradient
        )
        remaining_updates -= len(rows) + len(order)
    return coefficients


@compile_kernel(nogil=True, fastmath=True, error_model="numpy")
def _run_coordinate_descent(
    features: Float32Array,
    squared_norms: Float32Array,
    signs: FloatArray,
    order: IntArray,
    duals: FloatArray,
    coefficients: Float32Array,
    projected_gradient: FloatArray,
) -> None:
    """Update the dual variable of each row in `order`, `coefficients` and the gradient.

    `projected_gradient` receives the absolute gradient, or 0 where a bound is active.
    """
    for row_index in order:
        row = features[row_index]
        margin = np.float32(0)
        for feature in range(len(coefficients)):
            margin += coefficients[feature] * row[feature]
        gradient = signs[row_index] * margin - 1
        dual = min(max(duals[row_index] - gradient / squared_norms[row_index], 0.0), _C)
        if dual == duals[row_index]:
            projected_gradient[row_index] = 0
            continue
        projected_gradient[row_index] = abs(gradient)
        step = np.float32((dual - duals[row_index]) * signs[row_index])
        duals[row_index] = dual
        for feature in range(len(coefficients)):
            coefficients[feature] += step * row[feature]
