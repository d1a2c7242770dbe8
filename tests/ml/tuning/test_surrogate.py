import numpy as np

from core.ml.tuning import surrogate
from core.ml.tuning.space import (
    KERNEL_SCALE,
    REGULARIZATION,
    SEARCH_SPACES,
    Method,
    SearchKind,
    create_hyperparameters,
)
from core.ml.tuning.surrogate import Surrogate


def fit_surrogate(positions, costs):
    evaluated_params = [
        create_hyperparameters(Method.SVM, (REGULARIZATION, KERNEL_SCALE), position)
        for position in positions
    ]
    return Surrogate(SEARCH_SPACES[SearchKind.SVM], evaluated_params, list(costs))


def evaluate_noisy_quadratic(positions):
    noise = np.random.default_rng(1).normal(scale=0.02, size=len(positions))
    return ((positions - [0.8, 0.3]) ** 2).sum(axis=1) + noise


def test_best_estimate_ignores_noisy_outlier():
    positions = [[0.2, 0.2]] * 6 + [[0.8, 0.8]] * 6
    costs = [1.0, 1.3, 1.25, 1.35, 1.3, 1.2, 1.1, 1.15, 1.05, 1.1, 1.12, 1.08]
    assert fit_surrogate(positions, costs).predict_evaluated().argmin() >= 6


def test_surface_minimum_matches_objective_minimum():
    positions = np.random.default_rng(0).random((40, 2))
    midpoint = create_hyperparameters(Method.SVM, (REGULARIZATION, KERNEL_SCALE), [0.5, 0.5])
    surface = fit_surrogate(positions, evaluate_noisy_quadratic(positions)).predict_surface(
        midpoint
    )
    y_index, x_index = np.unravel_index(surface.cost.argmin(), surface.cost.shape)
    assert (surface.x_dimension, surface.y_dimension) == (REGULARIZATION, KERNEL_SCALE)
    assert np.hypot(x_index / 15 - 0.8, y_index / 15 - 0.3) < 0.15


def test_expected_improvement_plus_avoids_overexploitation(monkeypatch):
    rng = np.random.default_rng(0)
    positions = np.vstack([rng.random((30, 2)), rng.normal([0.8, 0.3], 0.08, (30, 2))])
    model = fit_surrogate(positions, evaluate_noisy_quadratic(positions))

    def get_proposal_distance():
        params = model.propose_next([Method.SVM], np.random.default_rng(0))
        return np.hypot(
            REGULARIZATION.get_position(params) - 0.8, KERNEL_SCALE.get_position(params) - 0.3
        )

    with_plus = get_proposal_distance()
    monkeypatch.setattr(surrogate, "_MAX_RETRIES", 0)
    assert get_proposal_distance() < 0.1 < with_plus
