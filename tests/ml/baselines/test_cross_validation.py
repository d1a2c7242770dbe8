from dataclasses import replace

import numpy as np
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from core.ml import parallel
from core.ml.baselines.classifiers import CLASSIFIERS, FittedClassifier
from core.ml.baselines.cross_validation import cross_validate_classifier
from core.ml.baselines.ranking import NO_PREDICTION, CrossValidationResult
from core.ml.encoding import EncodedDataset
from core.ml.splitting import HOLDOUT, assign_holdout_and_folds
from core.storage.codec import decode_value, encode_value


def make_dataset(column_count=5):
    """Return 300 rows with a tier of 10 rows, missing values and a categorical column."""
    rng = np.random.default_rng(0)
    y = np.repeat([0, 1, 2], [190, 100, 10])
    x = rng.normal(size=(300, column_count))
    x[:, 0] += 4 * y
    x[:, 1] = rng.integers(0, 4, 300)
    x[:, 1:][rng.random((300, column_count - 1)) < 0.05] = np.nan
    return EncodedDataset(x, y, np.arange(300), np.arange(column_count) == 1, 3)


FOLDS = assign_holdout_and_folds(make_dataset().y, make_dataset().groups, seed=100)
IN_FOLDS = FOLDS != HOLDOUT


def patch_tree_classifier(monkeypatch, **changes):
    monkeypatch.setitem(CLASSIFIERS, "tree", replace(CLASSIFIERS["tree"], **changes))


@pytest.mark.parametrize("key", CLASSIFIERS)
def test_classifier_is_accurate_out_of_fold(key):
    dataset = make_dataset()
    result = decode_value(
        encode_value(cross_validate_classifier(key, dataset, FOLDS, seed=0)), CrossValidationResult
    )
    assert np.mean(result.predictions[IN_FOLDS] == dataset.y[IN_FOLDS]) > 0.8
    assert set(result.predictions[~IN_FOLDS]) == {NO_PREDICTION}
    assert result.notes == ()


@pytest.mark.parametrize("key", CLASSIFIERS)
def test_predictions_are_independent_of_holdout_and_cpu_count(key, monkeypatch):
    dataset = make_dataset()
    result = cross_validate_classifier(key, dataset, FOLDS, seed=0)
    dataset.x[~IN_FOLDS], dataset.y[~IN_FOLDS] = 99, 2
    monkeypatch.setattr(parallel, "get_cpu_count", lambda: 7)
    assert (
        cross_validate_classifier(key, dataset, FOLDS, seed=0).predictions.tolist()
        == result.predictions.tolist()
    )


@pytest.mark.parametrize(
    ("key", "reference"),
    [("discriminant", LinearDiscriminantAnalysis()), ("neighbours", KNeighborsClassifier(10))],
)
def test_predictions_match_cross_val_predict(key, reference):
    x = np.random.default_rng(1).normal(size=(300, 20))
    dataset = replace(make_dataset(20), x=x, categorical=np.zeros(20, bool))
    expected = cross_val_predict(
        make_pipeline(StandardScaler(), reference),
        x[IN_FOLDS],
        dataset.y[IN_FOLDS],
        cv=PredefinedSplit(FOLDS[IN_FOLDS]),
    )
    assert (
        cross_validate_classifier(key, dataset, FOLDS, seed=0).predictions[IN_FOLDS].tolist()
        == expected.tolist()
    )


@pytest.mark.parametrize("key", CLASSIFIERS)
def test_small_fold_with_one_tier_succeeds(key):
    dataset = make_dataset().select_rows(np.r_[:9, 200])
    assert cross_validate_classifier(key, dataset, np.arange(10) % 5, seed=0).failure is None


def test_quadratic_svm_notes_approximation_on_wide_data():
    (note,) = cross_validate_classifier("quadratic_svm", make_dataset(140), FOLDS, seed=0).notes
    assert note.arguments == {"count": 40}


def test_large_training_set_is_subsampled_with_note(monkeypatch):
    sizes = []

    def fit(dataset, seed):
        sizes.append(len(dataset))
        return FittedClassifier(lambda x: np.zeros(len(x), int))

    patch_tree_classifier(monkeypatch, fit=fit, max_rows=100)
    (note,) = cross_validate_classifier("tree", make_dataset(), FOLDS, seed=0).notes
    assert max(sizes) == 100
    assert note.arguments == {"count": 100}


def test_classifier_exception_is_recorded_as_failure(monkeypatch):
    patch_tree_classifier(monkeypatch, fit=lambda dataset, seed: np.linalg.inv(np.zeros((2, 2))))
    result = cross_validate_classifier("tree", make_dataset(), FOLDS, seed=0)
    assert result.failure.arguments == {"reason": "Singular matrix"}
    assert set(result.predictions) == {NO_PREDICTION}


def test_stored_classifier_keys_are_stable():
    assert list(CLASSIFIERS) == [
        "tree",
        "discriminant",
        "linear_svm",
        "neighbours",
        "quadratic_svm",
        "boosted",
        "bagged",
        "logistic",
        "bayes",
        "network",
    ]


def test_progress_exception_propagates():
    def cancel(fraction):
        raise ValueError("stopped")

    with pytest.raises(ValueError, match="stopped"):
        cross_validate_classifier("discriminant", make_dataset(), FOLDS, seed=0, progress=cancel)
