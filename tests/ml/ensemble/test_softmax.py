import numpy as np
import pytest
from scipy.optimize import approx_fprime, nnls
from scipy.special import softmax
from sklearn.metrics import log_loss

from core.ml.ensemble.softmax import compute_log_loss, minimize_bounded

LOG_ODDS = np.random.default_rng(0).normal(size=(3, 8))
Y = np.arange(8) % 4


def test_log_loss_matches_scikit_learn():
    probabilities = softmax(np.vstack([np.zeros(8), LOG_ODDS.cumsum(axis=0)]).T, axis=1)
    expected = log_loss(Y, probabilities, normalize=False)
    assert compute_log_loss(LOG_ODDS, Y)[0] == pytest.approx(expected)


def test_gradient_matches_finite_differences():
    expected = approx_fprime(LOG_ODDS.ravel(), lambda z: compute_log_loss(z.reshape(3, 8), Y)[0])
    assert compute_log_loss(LOG_ODDS, Y)[1].ravel() == pytest.approx(expected, abs=1e-5)


def test_bounded_minimum_matches_nonnegative_least_squares():
    rng = np.random.default_rng(0)
    design, target = rng.normal(size=(30, 6)), rng.normal(size=30)

    def evaluate(weights):
        residuals = design @ weights - target
        return residuals @ residuals / 2, design.T @ residuals

    actual = minimize_bounded(
        evaluate,
        np.ones(6),
        curvature=np.arange(1.0, 7),
        nonnegative=np.ones(6, bool),
        tolerance=1e-12,
    )
    assert actual == pytest.approx(nnls(design, target)[0], abs=1e-4)
