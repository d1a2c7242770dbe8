import numpy as np
import pytest
from sklearn import metrics

from core.evaluation.curves import compute_threshold_curves


@pytest.mark.parametrize("distinct_count", [1, 7, 300])
def test_curves_match_scikit_learn(distinct_count):
    random = np.random.default_rng(distinct_count)
    probabilities = random.dirichlet(np.ones(4), distinct_count)
    probabilities = probabilities[random.integers(distinct_count, size=300)]
    labels = np.array([random.choice(4, p=row) for row in probabilities])
    curves = compute_threshold_curves(probabilities, labels)
    assert [curve.tier for curve in curves] == [1, 2, 3]
    for curve in curves:
        inputs = labels >= curve.tier, probabilities[:, curve.tier :].sum(axis=1)
        expected_roc = np.array(metrics.roc_curve(*inputs, drop_intermediate=False))[:, 1:]
        np.testing.assert_allclose(
            [curve.false_positive_rate, curve.recall, curve.thresholds], expected_roc
        )
        np.testing.assert_allclose(
            curve.precision, metrics.precision_recall_curve(*inputs)[0][-2::-1]
        )
        assert curve.roc_auc == pytest.approx(metrics.roc_auc_score(*inputs))
        assert curve.average_precision == pytest.approx(metrics.average_precision_score(*inputs))


@pytest.mark.parametrize(("labels", "expected"), [([1, 1], []), ([1, 2], [2]), ([0, 1], [1])])
def test_curve_requires_students_on_both_sides(labels, expected):
    curves = compute_threshold_curves(np.full((2, 3), 1 / 3), np.array(labels))
    assert [curve.tier for curve in curves] == expected
