"""The peers, configured as their users would. Imports nothing from this checkout.

`python program.py PEER INPUTS.npz RESULT.json` calls `prepare_PEER`, which imports its libraries
and returns the task to time, so that imports are not counted.
"""

import json
import sys
import time
import warnings
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Task = Callable[[], Any]

TRIAL_COUNT = 30


def _get_fold_indices(folds: Array) -> list[tuple[Array, Array]]:
    return [
        (np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)) for fold in np.unique(folds)
    ]


def _impute_medians(x: Array, reference: Array) -> Array:
    return np.where(np.isnan(x), np.nanmedian(reference, axis=0), x)


def _create_adaboost(rounds: int, rate: float, splits: int, leaf: int) -> Any:
    from sklearn.ensemble import AdaBoostClassifier
    from sklearn.tree import DecisionTreeClassifier

    tree = DecisionTreeClassifier(max_leaf_nodes=splits + 1, min_samples_leaf=leaf)
    return AdaBoostClassifier(tree, n_estimators=rounds, learning_rate=rate, random_state=0)


def prepare_skopt_adaboost(x: Array, y: Array, folds: Array, costs: Array, test: Array) -> Task:
    """The paper's recipe: rows weighted by their tier's row sum of costs, and the top score."""
    from sklearn.model_selection import cross_val_predict
    from skopt import gp_minimize

    x, test, weights = _impute_medians(x, x), _impute_medians(test, x), costs.sum(axis=1)[y]
    space = [(*bounds, "log-uniform") for bounds in ((10, 500), (0.001, 1.0), (1, 64), (1, 200))]

    def compute_cost(params: list[Any]) -> float:
        fit_params = {"sample_weight": weights}
        predicted = cross_val_predict(
            _create_adaboost(*params),
            x,
            y,
            cv=_get_fold_indices(folds),
            params=fit_params,
            n_jobs=-1,
        )
        return float(costs[y, predicted].mean())

    def run_task() -> Any:
        best = gp_minimize(compute_cost, space, n_calls=TRIAL_COUNT, random_state=0).x
        return _create_adaboost(*best).fit(x, y, sample_weight=weights).predict(test).tolist()

    return run_task


def prepare_optuna_lightgbm(x: Array, y: Array, folds: Array, costs: Array, test: Array) -> Task:
    """Minimizes the cross-validated cost under the least-expected-cost rule."""
    import optuna
    from lightgbm import LGBMClassifier
    from sklearn.model_selection import cross_val_predict

    optuna.logging.set_verbosity(optuna.logging.ERROR)

    def compute_cost(trial: Any) -> float:
        model = LGBMClassifier(
            n_estimators=trial.suggest_int("n_estimators", 10, 500, log=True),
            learning_rate=trial.suggest_float("learning_rate", 0.001, 1, log=True),
            num_leaves=trial.suggest_int("num_leaves", 2, 65, log=True),
            min_child_samples=trial.suggest_int("min_child_samples", 1, 200, log=True),
            colsample_bytree=trial.suggest_float("colsample_bytree", 0.3, 1),
            verbose=-1,
        )
        probabilities = cross_val_predict(
            model, x, y, cv=_get_fold_indices(folds), method="predict_proba"
        )
        return float(costs[y, (probabilities @ costs).argmin(axis=1)].mean())

    def run_task() -> Any:
        study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=0))
        study.optimize(compute_cost, n_trials=TRIAL_COUNT)
        model = LGBMClassifier(**study.best_params, verbose=-1).fit(x, y)
        return np.asarray(model.predict_proba(test)).tolist()

    return run_task


def prepare_autogluon(x: Array, y: Array, groups: Array, test: Array, cpu_seconds: Array) -> Task:
    """`best_quality` on one thread, with `cpu_seconds` of CPU time, and folds by household.

    It optimizes the log loss, since its probabilities go through the cost rule.
    """
    import pandas as pd
    from autogluon.tabular import TabularPredictor  # type: ignore[import-not-found]

    # Its time limit reads the wall clock, so other processes would reduce its budget.
    time.time = time.process_time
    train, options = pd.DataFrame(x).add_prefix("x").assign(label=y), {}
    test_frame = pd.DataFrame(test).add_prefix("x")
    ignored_columns = []
    if len(set(groups)) < len(y):
        train["household"], test_frame["household"], ignored_columns = groups, -1, ["household"]
        options["validation_structure"] = {"group_on": "household"}

    def run_task() -> Any:
        predictor = TabularPredictor(
            "label",
            eval_metric="log_loss",
            verbosity=0,
            learner_kwargs={"ignored_columns": ignored_columns},
        )
        predictor.fit(
            train,
            presets="best_quality",
            time_limit=float(cpu_seconds),
            num_cpus=1,
            ag_args_ensemble={"fold_fitting_strategy": "sequential_local"},
            **options,
        )
        return predictor.predict_proba(test_frame).to_numpy().tolist()

    return run_task


def prepare_previous_release(
    x: Array, y: Array, groups: Array, costs: Array, test: Array, seed: Array
) -> Task:
    """The search and the final model of the checkout on `PYTHONPATH`, which has 0.2.0's names."""
    modules = ("sample", "folds", "search.run", "search.space", "model_fitting")
    sample, splitting, search, space, fitting = (
        import_module(f"core.learn.{name}") for name in modules
    )
    dataset = sample.Sample(x, y, groups, np.zeros(x.shape[1], dtype=bool), len(costs))
    folds = splitting.split(y, groups, seed=int(seed))

    def run_task() -> Any:
        trials = search.search(
            space.Kind.OURS, dataset, folds, costs, trials=TRIAL_COUNT, seed=int(seed)
        )
        return (
            fitting.fit_model(dataset, folds, list(trials), seed=int(seed))
            .final.probabilities(test)
            .tolist()
        )

    return run_task


def prepare_optbinning(x: Array, y: Array, test: Array) -> Task:
    """A scorecard of the tier index on the ten best columns. Returns training and test scores."""
    import pandas as pd
    from optbinning import BinningProcess, Scorecard  # type: ignore[import-not-found]
    from sklearn.linear_model import LinearRegression

    names = [f"x{index}" for index in range(x.shape[1])]
    frames = [pd.DataFrame(rows, columns=names) for rows in (x, test)]

    def fit_scorecard() -> list[list[float]]:
        criteria = {"quality_score": {"strategy": "highest", "top": 10}}
        binning = BinningProcess(names, selection_criteria=criteria)
        # Whole-number targets would be taken for unordered classes, which it refuses.
        scorecard = Scorecard(binning, LinearRegression()).fit(frames[0], y + 0.5)
        return [scorecard.predict(frame).tolist() for frame in frames]

    return fit_scorecard


def prepare_adaboost_folds(x: Array, y: Array, folds: Array, rounds: Array, splits: Array) -> Task:
    from sklearn.model_selection import cross_val_predict

    model, x = _create_adaboost(int(rounds), 1.0, int(splits), 1), _impute_medians(x, x)
    return lambda: float(
        np.mean(cross_val_predict(model, x, y, cv=_get_fold_indices(folds), n_jobs=-1) == y)
    )


def prepare_five_classifiers(x: Array, y: Array, folds: Array) -> Task:
    from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
    from sklearn.impute import SimpleImputer
    from sklearn.model_selection import cross_val_predict
    from sklearn.neighbors import KNeighborsClassifier
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler
    from sklearn.svm import SVC, LinearSVC
    from sklearn.tree import DecisionTreeClassifier

    models = (
        DecisionTreeClassifier(max_leaf_nodes=101, random_state=0),
        LinearDiscriminantAnalysis(),
        LinearSVC(C=1),
        KNeighborsClassifier(10),
        SVC(kernel="poly", degree=2, coef0=1, C=1),
    )

    def compute_accuracy(model: Any) -> float:
        steps = make_pipeline(SimpleImputer(strategy="median"), StandardScaler(), model)
        return float(
            np.mean(cross_val_predict(steps, x, y, cv=_get_fold_indices(folds), n_jobs=-1) == y)
        )

    return lambda: [compute_accuracy(model) for model in models]


def prepare_ncafs(x: Array, y: Array) -> Task:
    from ncafs import NCAFSC

    return lambda: NCAFSC().fit(_impute_medians(x, x), y).weights_.tolist()


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    task = globals()[f"prepare_{sys.argv[1]}"](**np.load(sys.argv[2]))
    start, cpu_start = time.perf_counter(), time.process_time()
    result = task()
    times = {"seconds": time.perf_counter() - start, "cpu_seconds": time.process_time() - cpu_start}
    Path(sys.argv[3]).write_text(json.dumps({**times, "result": result}))
