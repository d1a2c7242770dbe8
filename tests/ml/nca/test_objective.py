import tracemalloc

import numpy as np
import pytest
from scipy.special import softmax

from core.ml.encoding import EncodedDataset
from core.ml.nca.objective import NCAProblem


@pytest.fixture(scope="module")
def reference_problem():
    """MathWorks' example for `fscnca`, in which columns 3, 9 and 15 decide the class."""
    x = np.random.RandomState(5489).rand(20, 100).T
    y = (x[:, 2] * x[:, 8] / x[:, 14] < 0.4).astype(int)
    return NCAProblem(
        EncodedDataset(x, y, np.arange(100), np.zeros(20, bool), 2), np.full(100, 0.01)
    )


@pytest.fixture(scope="module")
def mixed_problem():
    """Imbalanced tiers, groups, a categorical column, and more rows than one batch."""
    rng = np.random.default_rng(0)
    x = np.column_stack([rng.normal(size=(600, 5)), rng.integers(-1, 6, 600)])
    y = np.digitize(x[:, 0] + (x[:, 5] == 3) + rng.normal(size=600), [1, 2])
    return NCAProblem.create_balanced(
        EncodedDataset(x, y, rng.integers(0, 300, 600), np.arange(6) == 5, 3)
    )


def compute_reference_objective(dataset, weights, penalty):
    """The objective from its definition, in float64."""
    differences = np.abs(dataset.x[:, None] - dataset.x)
    distances = np.where(dataset.categorical, differences > 0, differences) @ weights**2
    distances[dataset.groups[:, None] == dataset.groups] = np.inf
    probabilities = softmax(-distances - np.log(np.bincount(dataset.y)[dataset.y]), axis=1)
    true_tier_probabilities = (probabilities * (dataset.y[:, None] == dataset.y)).sum(axis=1)
    by_tier = [
        true_tier_probabilities[dataset.y == tier].mean() for tier in range(dataset.tier_count)
    ]
    return penalty * weights @ weights - np.mean(by_tier)


def test_initial_objective_matches_mathworks(reference_problem):
    assert reference_problem.compute_objective(np.ones(20), 0.01)[0] == pytest.approx(
        -0.3550320564, abs=1e-7
    )


def test_optimum_matches_mathworks(reference_problem):
    weights = reference_problem.fit(0.01, tolerance=1e-9)
    assert reference_problem.compute_objective(weights, 0.01)[0] == pytest.approx(
        -0.6293402, abs=2e-7
    )
    assert weights[[2, 8, 14]] == pytest.approx([2.4516, 2.2842, 2.4707], abs=2e-3)
    assert np.delete(weights, [2, 8, 14]).max() < 0.001


@pytest.mark.parametrize("scale", [0.3, 1, 8])
def test_objective_and_gradient_match_definition(mixed_problem, scale):
    weights = scale * np.array([1.2, -0.7, 0.4, 0, 0.9, 1.5])
    value, gradient = mixed_problem.compute_objective(weights, 0.003)
    finite_differences = [
        compute_reference_objective(mixed_problem.dataset, weights + step, 0.003)
        - compute_reference_objective(mixed_problem.dataset, weights - step, 0.003)
        for step in 1e-5 * np.eye(6)
    ]
    assert value == pytest.approx(
        compute_reference_objective(mixed_problem.dataset, weights, 0.003), abs=1e-6
    )
    assert gradient == pytest.approx(np.array(finite_differences) / 2e-5, abs=2e-6)


def test_neighbors_exclude_same_group():
    rng = np.random.default_rng(1)
    households = np.arange(600) // 3
    x, y = rng.normal(size=(200, 4))[households], rng.integers(0, 2, 200)[households]

    def compute_fitted_accuracy(groups):
        problem = NCAProblem.create_balanced(EncodedDataset(x, y, groups, np.zeros(4, bool), 2))
        return -problem.compute_objective(problem.fit(0.005), 0)[0]

    assert compute_fitted_accuracy(np.arange(600)) > 0.9
    assert compute_fitted_accuracy(households) < 0.6


def test_row_without_neighbors_has_zero_gradient():
    single_group = EncodedDataset(np.eye(2), np.arange(2), np.zeros(2, int), np.zeros(2, bool), 2)
    value, gradient = NCAProblem.create_balanced(single_group).compute_objective(np.ones(2), 0)
    assert value == 0
    assert not gradient.any()


def test_memory_is_subquadratic(reference_problem):
    reference_problem.compute_objective(np.ones(20), 0)
    large_problem = NCAProblem.create_balanced(
        reference_problem.dataset.select_rows(np.arange(4000) % 100)
    )
    tracemalloc.start()
    large_problem.compute_objective(np.ones(20), 0)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4000 * 4000 / 4
