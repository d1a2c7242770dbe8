import subprocess
import sys

import numpy as np
import pytest
from sklearn import metrics

from core.i18n import message
from core.ml.baselines.ranking import (
    CONSTANT_KEY,
    NO_PREDICTION,
    CrossValidationResult,
    RankingMetric,
    rank_classifiers,
)

COST_MATRIX = np.array([[0.0, 1, 2], [5, 0, 1], [10, 5, 0]])
Y = np.random.default_rng(0).choice(3, 1000, p=[0.7, 0.25, 0.05])
SINGLETON_GROUPS = np.arange(1000)


def make_result(key, error_rows=slice(0)):
    """Return a result that is correct except at `error_rows`. Rows from 900 are the hold-out."""
    predictions = Y.astype(np.int8)
    predictions[error_rows] = (Y[error_rows] + 1) % 3
    predictions[900:] = NO_PREDICTION
    return CrossValidationResult(key, predictions)


def rank_by_key(results, groups=SINGLETON_GROUPS, cost_matrix=COST_MATRIX, **options):
    return {
        entry.result.key: entry
        for entry in rank_classifiers(results, Y, groups, cost_matrix, **options)
    }


def test_metrics_match_scikit_learn():
    tree = rank_by_key([make_result("tree", slice(200))])["tree"]
    pair = Y[:900], tree.result.predictions[:900]
    assert tree.accuracy == pytest.approx(metrics.accuracy_score(*pair))
    assert tree.macro_f1 == pytest.approx(metrics.f1_score(*pair, average="macro"))
    assert tree.recalls == pytest.approx(metrics.recall_score(*pair, average=None))
    assert tree.mean_cost == pytest.approx(
        (metrics.confusion_matrix(*pair) * COST_MATRIX).sum() / 900
    )


def test_constant_prediction_depends_on_costs_and_metric():
    def get_constant_tier(**options):
        return rank_by_key([make_result("tree")], **options)[CONSTANT_KEY].result.predictions[0]

    assert get_constant_tier() == 1
    assert get_constant_tier(cost_matrix=COST_MATRIX.T) == 0
    assert get_constant_tier(metric=RankingMetric.ACCURACY) == 0


def test_only_insignificant_differences_are_tied():
    results = [
        make_result("bayes", slice(200)),
        make_result("tree", slice(100)),
        make_result("bagged", slice(100, 203)),
    ]
    ranking = rank_by_key(results, metric=RankingMetric.ACCURACY)
    assert [(key, entry.is_tied_with_best) for key, entry in ranking.items()] == [
        ("tree", True),
        ("bagged", True),
        ("bayes", False),
        (CONSTANT_KEY, False),
    ]


def test_errors_within_one_group_count_as_one_observation():
    results = [make_result("tree"), make_result("bayes", slice(20))]
    assert not rank_by_key(results)["bayes"].is_tied_with_best
    assert rank_by_key(results, groups=SINGLETON_GROUPS // 20)["bayes"].is_tied_with_best


def test_failed_classifiers_are_not_ranked():
    failed = CrossValidationResult(
        "bayes", np.full(1000, NO_PREDICTION, np.int8), failure=message("No")
    )
    assert list(rank_by_key([failed, make_result("tree")])) == ["tree", CONSTANT_KEY]
    assert rank_by_key([failed]) == {}


def test_result_modules_import_no_training_library(pytestconfig):
    program = (
        "import sys, core.ml.baselines.ranking, core.ml.nca.results;"
        "sys.exit(' '.join({'numba', 'sklearn', 'scipy'} & set(sys.modules)) or 0)"
    )
    subprocess.run([sys.executable, "-c", program], cwd=pytestconfig.rootpath, check=True)
