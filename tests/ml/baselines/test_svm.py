import numpy as np
import pytest
from sklearn.metrics.pairwise import polynomial_kernel
from sklearn.svm import SVC

from core.ml.baselines.svm import MAX_COMPONENTS, OneVsOneSvm, QuadraticFeatures, append_intercept

RNG = np.random.default_rng(0)
X = RNG.normal(size=(2000, 6))
Y = np.digitize(X[:, 0] + X[:, 1] * X[:, 2] + 0.5 * RNG.normal(size=2000), [0, 1.3])
GAMMA = 1 / X[:1000].var(axis=0).sum()


def test_feature_map_reproduces_quadratic_kernel():
    features = QuadraticFeatures.fit(X[:1000])(X[:50])
    kernel = polynomial_kernel(X[:50], degree=2, gamma=GAMMA, coef0=1)
    assert features @ features.T == pytest.approx(kernel, abs=1e-4)


def test_feature_count_is_linear_beyond_max_components():
    wide = np.random.default_rng(0).normal(size=(200, 140))
    assert (
        QuadraticFeatures.fit(wide)(wide).shape[1]
        == 141 + MAX_COMPONENTS * (MAX_COMPONENTS + 1) // 2
    )


@pytest.mark.parametrize(
    ("features", "reference"),
    [
        (append_intercept, SVC(kernel="linear")),
        (QuadraticFeatures.fit(X[:1000]), SVC(kernel="poly", degree=2, gamma=GAMMA, coef0=1)),
    ],
)
def test_predictions_match_libsvm(features, reference):
    actual = OneVsOneSvm.fit(features(X[:1000]), Y[:1000], seed=0).predict(features(X[1000:]))
    assert np.mean(actual == reference.fit(X[:1000], Y[:1000]).predict(X[1000:])) > 0.98


def test_tier_absent_from_training_is_never_predicted():
    y = 2 * (X[:, 0] > 0)
    features = append_intercept(X)
    assert np.mean(OneVsOneSvm.fit(features, y, seed=0).predict(features) == y) > 0.99
