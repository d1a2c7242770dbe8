"""The registry of baseline classifiers. To add one, write a `@_register_classifier` function.

Libraries are imported lazily, so that screens can read the names quickly.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController
lazy from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
lazy from sklearn.linear_model import LogisticRegression
lazy from sklearn.naive_bayes import GaussianNB
lazy from sklearn.neighbors import KNeighborsClassifier
lazy from sklearn.neural_network import MLPClassifier

from ...arrays import FloatArray, IntArray
from ...i18n import Message, message
from ..encoding import EncodedDataset
from ..preprocessing import FeatureScaler
lazy from ..trees.classifiers import fit_bagged_trees, fit_boosted_trees, fit_decision_tree
lazy from .svm import (
    MAX_COMPONENTS,
    OneVsOneSvm,
    QuadraticFeatures,
    append_intercept,
)


@dataclass(frozen=True)
class FittedClassifier:
    predict: Callable[[FloatArray], IntArray]
    approximation_note: Message | None = None  # how the fit deviates from the stated setting


FitFunction = Callable[[EncodedDataset, int], FittedClassifier]
"""Receives the training set and a seed."""


@dataclass(frozen=True)
class ClassifierSpec:
    name: Message
    description: Message
    fit: FitFunction
    in_paper: bool
    max_rows: int | None  # a larger training set is subsampled


CLASSIFIERS: dict[str, ClassifierSpec] = {}


def _register_classifier(
    key: str,
    name: Message,
    setting: Message,
    *,
    in_paper: bool = False,
    max_rows: int | None = None,
) -> Callable[[FitFunction], FitFunction]:
    """Return a decorator that registers a fit function. Studies store `key`: never change it."""

    def register(fit: FitFunction) -> FitFunction:
        CLASSIFIERS[key] = ClassifierSpec(name, setting, fit, in_paper, max_rows)
        return fit

    return register


@cache
def _get_threadpool_controller() -> ThreadpoolController:
    """Cached, because discovering the pools takes longer than fitting some classifiers."""
    return ThreadpoolController()


def _fit_standardized(estimator: Any, train: EncodedDataset) -> FittedClassifier:
    scaler = FeatureScaler.fit(train.x, train.categorical)
    estimator.fit(scaler.transform(train.x), train.y)
    return FittedClassifier(lambda x: estimator.predict(scaler.transform(x)))


@_register_classifier(
    "tree", message("Decision tree"), message("Gini, at most 100 splits"), in_paper=True
)
def fit_tree(train: EncodedDataset, seed: int) -> FittedClassifier:
    return FittedClassifier(fit_decision_tree(train, max_splits=100).predict)


@_register_classifier(
    "discriminant", message("Linear discriminant"), message("Pooled covariance"), in_paper=True
)
def fit_discriminant(train: EncodedDataset, seed: int) -> FittedClassifier:
    # Minimal shrinkage keeps the covariance invertible with collinear columns.
    return _fit_standardized(LinearDiscriminantAnalysis(solver="lsqr", shrinkage=1e-6), train)


@_register_classifier(
    "linear_svm",
    message("Linear SVM"),
    message("C = 1, standardised"),
    in_paper=True,
    max_rows=20_000,
)
def fit_linear_svm(train: EncodedDataset, seed: int) -> FittedClassifier:
    scaler = FeatureScaler.fit(train.x, train.categorical)
    svm = OneVsOneSvm.fit(append_intercept(scaler.transform(train.x)), train.y, seed=seed)
    return FittedClassifier(lambda x: svm.predict(append_intercept(scaler.transform(x))))


@_register_classifier(
    "neighbours",
    message("Medium KNN"),
    message("10 neighbours, Euclidean, standardised"),
    in_paper=True,
    max_rows=7500,
)
def fit_knn(train: EncodedDataset, seed: int) -> FittedClassifier:
    fitted = _fit_standardized(KNeighborsClassifier(min(10, len(train)), algorithm="brute"), train)
    # Ties between equidistant neighbors would otherwise depend on the CPU count.
    return FittedClassifier(
        _get_threadpool_controller().wrap(limits=1, user_api="openmp")(fitted.predict)
    )


@_register_classifier(
    "quadratic_svm",
    message("Quadratic SVM"),
    message("Polynomial of degree 2, C = 1, standardised"),
    in_paper=True,
    max_rows=15_000,
)
def fit_quadratic_svm(train: EncodedDataset, seed: int) -> FittedClassifier:
    scaler = FeatureScaler.fit(train.x, train.categorical)
    transformed = scaler.transform(train.x)
    features = QuadraticFeatures.fit(transformed)
    svm = OneVsOneSvm.fit(features(transformed), train.y, seed=seed)
    note = message(
        "To save time, only the {count} main directions in the data are multiplied together.",
        count=MAX_COMPONENTS,
    )
    return FittedClassifier(
        lambda x: svm.predict(features(scaler.transform(x))),
        note if transformed.shape[1] > MAX_COMPONENTS else None,
    )


@_register_classifier(
    "boosted", message("Boosted trees"), message("AdaBoost, 30 trees of 20 splits, rate 0.1")
)
def fit_adaboost(train: EncodedDataset, seed: int) -> FittedClassifier:
    return FittedClassifier(
        fit_boosted_trees(train, n_estimators=30, max_splits=20, learning_rate=0.1).predict
    )


@_register_classifier("bagged", message("Bagged trees"), message("30 deep trees"), max_rows=20_000)
def fit_bagging(train: EncodedDataset, seed: int) -> FittedClassifier:
    return FittedClassifier(fit_bagged_trees(train, n_estimators=30, seed=seed).predict)


@_register_classifier("logistic", message("Logistic regression"), message("C = 1, standardised"))
def fit_logistic(train: EncodedDataset, seed: int) -> FittedClassifier:
    return _fit_standardized(LogisticRegression(max_iter=200), train)


@_register_classifier("bayes", message("Naive Bayes"), message("Gaussian, standardised"))
def fit_naive_bayes(train: EncodedDataset, seed: int) -> FittedClassifier:
    # With less smoothing, one indicator value unseen in a tier would exclude that tier.
    return _fit_standardized(GaussianNB(var_smoothing=0.01), train)


@_register_classifier(
    "network",
    message("Neural network"),
    message("One layer of 10 units, standardised"),
    max_rows=20_000,
)
def fit_neural_network(train: EncodedDataset, seed: int) -> FittedClassifier:
    estimator = MLPClassifier((10,), solver="lbfgs", alpha=1, max_iter=100, random_state=seed)
    return _fit_standardized(estimator, train)


PAPER_KEYS = tuple(key for key, classifier in CLASSIFIERS.items() if classifier.in_paper)
ADDITIONAL_KEYS = tuple(key for key in CLASSIFIERS if key not in PAPER_KEYS)
