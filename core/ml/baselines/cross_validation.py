"""Five-fold cross-validation of the baseline classifiers."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from time import perf_counter

import numpy as np

from ...arrays import BoolArray, IntArray
from ...i18n import Message, message
from ..encoding import EncodedDataset
from ..parallel import limit_blas_threads, map_in_threads
from ..progress import ProgressCallback, ignore_progress
from ..sampling import sample_balanced, sample_stratified
from ..splitting import iter_fold_masks
from .classifiers import CLASSIFIERS, ClassifierSpec, FittedClassifier
from .ranking import NO_PREDICTION, CrossValidationResult

_WARMUP_ROWS = 60
_BATCH_SIZE = 5000


class _ClassifierError(Exception):
    """An error from the classifier, as opposed to a cancellation raised by `progress`."""


@dataclass(frozen=True, eq=False)
class _FoldResult:
    predictions: IntArray
    training_seconds: float
    prediction_seconds: float
    notes: tuple[Message, ...]


def cross_validate_classifiers(
    keys: Sequence[str],
    dataset: EncodedDataset,
    folds: IntArray,
    *,
    seed: int,
    progress: ProgressCallback = ignore_progress,
) -> tuple[CrossValidationResult, ...]:
    """Cross-validate the classifier of each of `keys` on the same (n,) `folds`."""
    results = []
    for key in keys:
        results.append(cross_validate_classifier(key, dataset, folds, seed=seed))
        progress(len(results) / len(keys))
    return tuple(results)


def cross_validate_classifier(
    key: str,
    dataset: EncodedDataset,
    folds: IntArray,
    *,
    seed: int,
    progress: ProgressCallback = ignore_progress,
) -> CrossValidationResult:
    """Return the out-of-fold predictions of `CLASSIFIERS[key]` for (n,) `folds`.

    An exception from the classifier is recorded in the result's `failure` and is not raised.
    """
    classifier = CLASSIFIERS[key]
    splits = [(train, test) for train, test in iter_fold_masks(folds) if test.any()]
    predictions = np.full(len(dataset), NO_PREDICTION, dtype=np.int8)

    def evaluate_split(split: tuple[BoolArray, BoolArray]) -> _FoldResult:
        return _evaluate_fold(classifier, dataset, *map(np.flatnonzero, split), seed=seed)

    try:
        # Non-convergence and very small tiers show in the metrics, so their warnings add nothing.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            # A warm-up run excludes import and compilation from the timings.
            train_rows = np.flatnonzero(splits[0][0])
            warmup_rows = train_rows[
                sample_balanced(dataset.y[train_rows], _WARMUP_ROWS, seed=seed)
            ]
            _evaluate_fold(classifier, dataset, warmup_rows, warmup_rows, seed=seed)
            with limit_blas_threads():
                results = map_in_threads(evaluate_split, splits, progress=progress)
    except _ClassifierError as error:
        reason = message("It could not be trained on this table: {reason}", reason=error)
        return CrossValidationResult(key, predictions, failure=reason)
    for (_, test), fold in zip(splits, results, strict=True):
        predictions[test] = fold.predictions
    return CrossValidationResult(
        key,
        predictions,
        training_seconds=float(np.mean([fold.training_seconds for fold in results])),
        predictions_per_second=sum(len(fold.predictions) for fold in results)
        / sum(fold.prediction_seconds for fold in results),
        notes=max((fold.notes for fold in results), key=len),
    )


def _evaluate_fold(
    classifier: ClassifierSpec,
    dataset: EncodedDataset,
    train: IntArray,
    test: IntArray,
    *,
    seed: int,
) -> _FoldResult:
    notes = []
    max_rows = classifier.max_rows
    if max_rows is not None and len(train) > max_rows:
        train = train[sample_stratified(dataset.y[train], max_rows, seed=seed)]
        notes.append(
            message("To save time, it learns from a sample of {count:,} students.", count=max_rows)
        )
    batches = np.split(test, range(_BATCH_SIZE, len(test), _BATCH_SIZE))
    try:
        start_time = perf_counter()
        fitted = _fit_classifier(classifier, dataset.select_rows(train), seed)
        fit_end_time = perf_counter()
        predictions = np.concatenate([fitted.predict(dataset.x[batch]) for batch in batches])
    except Exception as error:  # one classifier's failure must not stop the others
        raise _ClassifierError(error) from error
    if fitted.approximation_note:
        notes.append(fitted.approximation_note)
    return _FoldResult(
        predictions, fit_end_time - start_time, perf_counter() - fit_end_time, tuple(notes)
    )


def _fit_classifier(
    classifier: ClassifierSpec, train: EncodedDataset, seed: int
) -> FittedClassifier:
    # A rare tier can be absent from a fold, and most libraries reject a single class.
    if train.y.min() == train.y.max():
        return FittedClassifier(lambda x: np.full(len(x), train.y[0]))
    return classifier.fit(train, seed)
