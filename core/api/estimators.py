"""Feature selection and tier classification as scikit-learn estimators.

`X` is an (n, p) DataFrame or array, and may have missing values. Text columns and columns of dtype
`category` are categorical; an unseen category counts as missing. `y` is (n,): numbers that increase
with need, or an ordered categorical. `groups` is (n,): rows with equal values, such as those of one
household, stay in the same cross-validation fold. Invalid data raises `ValueError`, usually its
subclass `InvalidInputError`.
"""

from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags, check_random_state, check_scalar
from sklearn.utils.validation import check_is_fitted, validate_data
lazy import shap

from ..arrays import BoolArray, FloatArray
from ..explanation.shap_values import compute_shap_values
from ..ml.metrics import predict_min_cost_tier
from ..ml.parallel import limit_blas_threads
from ..ml.tuning.space import SearchKind
from ..policy.costs import make_cost_matrix
from .inputs import (
    Features,
    MonotonicConstraints,
    TrainingData,
    convert_to_frame,
    encode_features,
    prepare_training_data,
    preserve_list_types,
    resolve_cost_matrix,
)
from .years import adjust_for_prices, encode_years
lazy from ..ml.ensemble.fitting import fit_model
lazy from ..ml.nca.selection import select_features
lazy from ..ml.tuning.search import run_search

type RandomState = int | np.random.RandomState | None


class _TierEstimator(BaseEstimator):  # type: ignore[misc]
    """The input handling that both estimators share."""

    random_state: RandomState

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        tags.target_tags.required = True
        return tags

    def _prepare_fit(
        self,
        X: Features,
        y: ArrayLike,
        groups: ArrayLike | None,
        tiers: Sequence[Any] | None = None,
        monotonic_cst: MonotonicConstraints = None,
    ) -> tuple[TrainingData, int]:
        """Record the features of `X`, and return the encoded data and the seed."""
        frame = convert_to_frame(X)
        validate_data(self, X, y, skip_check_array=True)
        rng = check_random_state(self.random_state)
        seed = self.random_state if isinstance(self.random_state, Integral) else rng.randint(2**31)
        data = prepare_training_data(
            frame, y, groups, tiers=tiers, monotonic_cst=monotonic_cst, seed=int(seed)
        )
        return data, int(seed)


class NCAFeatureSelector(SelectorMixin, _TierEstimator):  # type: ignore[misc]
    """Selects columns by their weight in diagonal neighborhood component analysis.

    Parameters
    ----------
    threshold : "auto" or float
        The minimum weight of a selected column. "auto" selects the fewest columns that keep the
        cross-validated cost, under the default cost matrix, within 1% of that of all columns.
        At least one column is always selected.
    random_state : int, RandomState or None
        The seed of the folds and of subsampling.

    Attributes
    ----------
    feature_importances_ : array of shape (p,)
        The non-negative weight of each column.
    threshold_ : float
        The threshold in effect.
    """

    def __init__(
        self, threshold: Literal["auto"] | float = "auto", random_state: RandomState = 0
    ) -> None:
        self.threshold = threshold
        self.random_state = random_state

    def fit(self, X: Features, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Fit the column weights to (n, p) `X` and (n,) `y`, with no hold-out."""
        if self.threshold != "auto":
            check_scalar(self.threshold, "threshold", Real, min_val=0)
        data, seed = self._prepare_fit(X, y, groups)
        cost_matrix = make_cost_matrix(len(data.classes))
        selection = select_features(data.dataset, data.folds, cost_matrix, seed=seed)
        self.feature_importances_ = selection.weights
        self.threshold_ = (
            selection.get_suggested_threshold() if self.threshold == "auto" else self.threshold
        )
        self.support_ = selection.get_support(self.threshold_)
        return self

    def transform(self, X: Features) -> Any:
        """Return the selected columns of (n, p) `X`. A DataFrame keeps its names and dtypes."""
        support = self.get_support()
        if not isinstance(X, pd.DataFrame):
            return super().transform(preserve_list_types(X))
        # An array would turn categorical codes into numbers for the next step of a pipeline.
        validate_data(self, X, reset=False, skip_check_array=True)
        return X.loc[:, support]

    def _get_support_mask(self) -> BoolArray:
        check_is_fitted(self, "support_")
        return self.support_


class TierClassifier(ClassifierMixin, _TierEstimator):  # type: ignore[misc]
    """A tuned, calibrated ensemble that predicts the tier of minimum expected cost.

    Parameters
    ----------
    tiers : sequence or None
        The labels from least to most need. Text labels need this or an ordered categorical `y`.
    cost_matrix : array of shape (K, K) or None
        `cost_matrix[i, j]` is the cost of predicting tier j when the true tier is i. The default
        is 5 for each tier too low and 1 for each tier too high.
    n_trials : int
        The number of trials of the Bayesian hyperparameter search.
    monotonic_cst : array of shape (p,), dict by column name, or None
        1 if a larger value never means less need, -1 if it never means more, and 0 for no
        constraint. Between known values, neither P(tier ≥ k) nor the prediction moves against it.
        A constrained categorical column must be ordered.
    random_state : int, RandomState or None
        The seed of the folds, the search and the ensemble.

    Attributes
    ----------
    classes_ : array of shape (K,)
        The labels in tier order, which is also the column order of `predict_proba`. Metrics that
        assume alphabetical columns, such as scikit-learn's log loss, need numeric labels.
    cost_matrix_ : array of shape (K, K)
        The cost matrix in effect.
    """

    def __init__(
        self,
        tiers: Sequence[Any] | None = None,
        cost_matrix: ArrayLike | None = None,
        n_trials: int = 30,
        monotonic_cst: MonotonicConstraints = None,
        random_state: RandomState = 0,
    ) -> None:
        self.tiers = tiers
        self.cost_matrix = cost_matrix
        self.n_trials = n_trials
        self.monotonic_cst = monotonic_cst
        self.random_state = random_state

    def fit(
        self,
        X: Features,
        y: ArrayLike,
        groups: ArrayLike | None = None,
        years: ArrayLike | None = None,
    ) -> Self:
        """Tune by cross-validation, then fit to all rows of (n, p) `X` and (n,) `y`.

        With (n,) `years`, amounts are put on one price level where that predicts better. Rows to
        predict are then in the year after the latest, unless they are given `years` too.
        """
        check_scalar(self.n_trials, "n_trials", Integral, min_val=1)
        data, seed = self._prepare_fit(X, y, groups, self.tiers, self.monotonic_cst)
        data = adjust_for_prices(data, years)
        dataset, folds = data.dataset, data.folds
        cost_matrix = resolve_cost_matrix(
            self.cost_matrix, len(data.classes), monotone=bool(data.encoder.directions)
        )
        with limit_blas_threads():
            trials = run_search(
                SearchKind.ENSEMBLE, dataset, folds, cost_matrix, n_trials=self.n_trials, seed=seed
            )
            self.ensemble_ = fit_model(dataset, folds, list(trials), seed=seed).final_ensemble
        self.encoder_, self.classes_, self.cost_matrix_ = data.encoder, data.classes, cost_matrix
        return self

    def predict_proba(self, X: Features, years: ArrayLike | None = None) -> FloatArray:
        """Return (n, K) probabilities for (n, p) `X`, in the order of `classes_`."""
        x = self._encode_features(X, years)
        return self.ensemble_.predict_proba(x)

    def predict(
        self, X: Features, cost_matrix: ArrayLike | None = None, years: ArrayLike | None = None
    ) -> NDArray[Any]:
        """Return the (n,) labels of minimum expected cost, which need not be the most probable.

        A (K, K) `cost_matrix` overrides `cost_matrix_` without refitting.
        """
        probabilities = self.predict_proba(X, years)
        matrix = self.cost_matrix_
        if cost_matrix is not None:
            matrix = resolve_cost_matrix(
                cost_matrix, len(matrix), monotone=bool(self.encoder_.directions)
            )
        return self.classes_[predict_min_cost_tier(probabilities, matrix)]

    def explain_predictions(self, X: Features, years: ArrayLike | None = None) -> shap.Explanation:
        """Return exact interventional SHAP values of the logits, of shape (n, p, K).

        The softmax of `base_values + values.sum(axis=1)` is `predict_proba(X)`. `data` holds the
        encoded values, and `display_data` the values of `X`.
        """
        x = self._encode_features(X, years)
        result = compute_shap_values(self.ensemble_, x)
        return shap.Explanation(
            result.contributions,
            base_values=np.tile(result.base_values, (len(x), 1)),
            data=x,
            display_data=convert_to_frame(X).to_numpy(),
            feature_names=list(self.encoder_.names),
            output_names=[str(label) for label in self.classes_],
        )

    def _encode_features(self, X: Features, years: ArrayLike | None) -> FloatArray:
        check_is_fitted(self, "ensemble_")
        frame = convert_to_frame(X)
        validate_data(self, X, reset=False, skip_check_array=True)
        return encode_features(frame, self.encoder_, encode_years(years, len(frame)))
