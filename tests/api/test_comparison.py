from dataclasses import replace

import numpy as np
import pytest

from core.api.comparison import compare_classifiers
from core.ml.baselines.classifiers import CLASSIFIERS
from tests.support.datasets import make_synthetic_dataset

pytestmark = pytest.mark.slow

DATASET = make_synthetic_dataset(100)


@pytest.fixture(scope="module")
def leaderboard():
    return compare_classifiers(DATASET.x, DATASET.y, cost_matrix=1 - np.eye(3))


def test_all_classifiers_are_ranked_by_cost(leaderboard):
    assert set(leaderboard.index) == {*CLASSIFIERS, "constant"}
    assert leaderboard["mean_cost"].is_monotonic_increasing


def test_uniform_costs_equal_error_rate(leaderboard):
    np.testing.assert_allclose(leaderboard["mean_cost"], 1 - leaderboard["accuracy"])


def test_groups_prevent_leakage_between_duplicate_rows():
    rng = np.random.default_rng(0)
    groups = np.arange(240) // 4
    X, y = rng.normal(size=(60, 3))[groups], rng.integers(2, size=60)[groups]
    assert compare_classifiers(X, y).loc["tree", "accuracy"] > 0.9
    assert compare_classifiers(X, y, groups=groups).loc["tree", "accuracy"] < 0.7


def test_failed_classifier_is_last_with_its_cause(monkeypatch):
    failing = replace(CLASSIFIERS["tree"], fit=lambda *_: np.linalg.inv(np.zeros((2, 2))))
    monkeypatch.setitem(CLASSIFIERS, "tree", failing)
    last = compare_classifiers(DATASET.x, DATASET.y).iloc[-1]
    assert last.name == "tree"
    assert "Singular matrix" in last["notes"]
