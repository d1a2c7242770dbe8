"""Tier probabilities from logits, and from the log-odds between adjacent tiers.

The adjacent log-odds are z_k = ln(P(k + 1) / P(k)). If none of them falls, P(tier ≥ k) falls for
no k.
"""

from collections.abc import Callable

import numpy as np
lazy from scipy.optimize import Bounds, minimize

from ...arrays import BoolArray, FloatArray, IntArray


def compute_softmax(logits: FloatArray, *, axis: int = 1) -> FloatArray:
    """Return probabilities of the same shape as `logits` that sum to 1 along `axis`."""
    probabilities: FloatArray = np.exp(logits - logits.max(axis=axis, keepdims=True))
    probabilities /= probabilities.sum(axis=axis, keepdims=True)
    return probabilities


def compute_tier_probabilities(log_odds: FloatArray) -> FloatArray:
    """Return (K, n) probabilities for (K − 1, n) adjacent `log_odds`."""
    return compute_softmax(np.tri(len(log_odds) + 1, len(log_odds), -1) @ log_odds, axis=0)


def compute_log_loss(log_odds: FloatArray, y: IntArray) -> tuple[float, FloatArray]:
    """Return the summed log loss of (n,) `y`, and its gradient in (K − 1, n) `log_odds`."""
    residuals = compute_tier_probabilities(log_odds)
    true_indices = y * len(y) + np.arange(len(y))
    loss = -np.log(residuals.ravel()[true_indices] + 1e-300).sum()
    residuals.ravel()[true_indices] -= 1
    return float(loss), np.tri(len(residuals), len(log_odds), -1).T @ residuals


def minimize_bounded(
    evaluate: Callable[[FloatArray], tuple[float, FloatArray]],
    initial: FloatArray,
    *,
    curvature: FloatArray,
    nonnegative: BoolArray,
    tolerance: float,
) -> FloatArray:
    """Return the weights that minimize `evaluate`, which returns a value and its gradient.

    `curvature` approximates the Hessian's diagonal, for preconditioning. It and the mask of
    `nonnegative` weights broadcast to the shape of `initial`.
    """
    scale = np.broadcast_to(np.sqrt(curvature), initial.shape)

    def evaluate_scaled(flat_weights: FloatArray) -> tuple[float, FloatArray]:
        value, gradient = evaluate(flat_weights.reshape(scale.shape) / scale)
        return value, (gradient / scale).ravel()

    lower_bounds = np.broadcast_to(np.where(nonnegative, 0, -np.inf), scale.shape).ravel()
    solution = minimize(
        evaluate_scaled,
        (initial * scale).ravel(),
        jac=True,
        method="L-BFGS-B",
        bounds=Bounds(lower_bounds) if nonnegative.any() else None,
        options={"maxiter": 200, "ftol": tolerance},
    ).x
    return np.asarray(solution.reshape(scale.shape) / scale, dtype=np.float64)
