"""The search loop. Each trial is determined by the seed and the preceding trials."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np

from ...arrays import FloatArray, IntArray
from ...i18n import message
from ..encoding import EncodedDataset
from ..parallel import limit_blas_threads
from ..splitting import HOLDOUT, assign_stratified_groups
from .objective import EnsembleObjective, PaperObjective
from .space import (
    INITIAL_TRIAL_PARAMS,
    SEARCH_SPACES,
    Hyperparameters,
    SearchKind,
    create_hyperparameters,
)
from .surrogate import Surrogate
from .svm import cross_validate_svm
from .trial import BestTrial, Trial

MAX_ROWS = {SearchKind.ENSEMBLE: 16_000, SearchKind.PAPER: 16_000, SearchKind.SVM: 2_000}


def run_search(
    kind: SearchKind,
    dataset: EncodedDataset,
    folds: IntArray,
    cost_matrix: FloatArray,
    completed: Sequence[Trial] = (),
    *,
    n_trials: int,
    seed: int,
    random_search: bool = False,
) -> Iterator[Trial]:
    """Yield the trials that follow `completed`, until the requested total is reached.

    `folds` is (n,) and `cost_matrix` is (K, K). An exception in a trial is recorded in its
    `failure` and is not raised. Random search is available as a baseline for benchmarks.
    """
    if len(completed) >= n_trials:
        return
    rows = _sample_rows(dataset, folds, MAX_ROWS[kind], seed)
    sampled = len(rows) < np.count_nonzero(folds != HOLDOUT)
    objective: Callable[[Hyperparameters, float], tuple[Hyperparameters, float]]
    if kind is SearchKind.SVM:
        objective = partial(cross_validate_svm, dataset.select_rows(rows), folds[rows], cost_matrix)
    else:
        objective_class = EnsembleObjective if kind is SearchKind.ENSEMBLE else PaperObjective
        objective = objective_class(dataset.select_rows(rows), folds[rows], cost_matrix, seed)
    evaluated_params = [trial.params for trial in completed]
    trial_costs = [trial.cost for trial in completed]
    params = (
        completed[-1].next_params
        if completed
        else _propose_params(kind, 0, None, seed, random_search)
    )
    while len(evaluated_params) < n_trials:
        start_time = time.perf_counter()
        with limit_blas_threads():
            cost: float | None = None
            failure = None
            try:
                params, cost = objective(
                    params, _get_best_method_cost(params, evaluated_params, trial_costs)
                )
            except Exception as error:  # other hyperparameters may succeed
                failure = message(
                    "These settings could not be fitted ({error}).", error=type(error).__name__
                )
            evaluated_params.append(params)
            trial_costs.append(cost)
            surrogate = _fit_surrogate(kind, evaluated_params, trial_costs)
            estimates = surrogate.predict_evaluated().tolist() if surrogate else []
            next_params = _propose_params(
                kind, len(evaluated_params), surrogate, seed, random_search
            )
            surface = surrogate.predict_surface(next_params) if surrogate else None
        yield Trial(
            params=params,
            cost=cost,
            failure=failure,
            seconds=time.perf_counter() - start_time,
            row_count=len(rows),
            is_subsampled=bool(sampled),
            best_observed=_find_best_trial(trial_costs, trial_costs),
            best_estimated=_find_best_trial(estimates, trial_costs),
            estimated_costs=tuple(estimates),
            next_params=next_params,
            surface=surface,
        )
        params = next_params


def _sample_rows(dataset: EncodedDataset, folds: IntArray, max_rows: int, seed: int) -> IntArray:
    """Return the rows outside the hold-out, subsampled by group to about `max_rows`."""
    rows = np.flatnonzero(folds != HOLDOUT)
    if len(rows) <= max_rows:
        return rows
    partition_count = math.ceil(8 * len(rows) / max_rows)
    return rows[
        assign_stratified_groups(
            dataset.y[rows], dataset.groups[rows], partition_count=partition_count, seed=seed
        )
        < 8
    ]


def _get_best_method_cost(
    params: Hyperparameters,
    evaluated_params: list[Hyperparameters],
    trial_costs: list[float | None],
) -> float:
    """Return the best cost of `params.method`, since each method's best is an ensemble member."""
    method_costs = (
        cost
        for other, cost in zip(evaluated_params, trial_costs, strict=True)
        if other.method is params.method
    )
    return min((cost for cost in method_costs if cost is not None), default=math.inf)


def _fit_surrogate(
    kind: SearchKind, evaluated_params: list[Hyperparameters], trial_costs: list[float | None]
) -> Surrogate | None:
    """Fit the surrogate, imputing the worst cost for failed trials; None if all failed."""
    successful_costs = [cost for cost in trial_costs if cost is not None]
    if not successful_costs:
        return None
    return Surrogate(
        SEARCH_SPACES[kind],
        evaluated_params,
        [max(successful_costs) if cost is None else cost for cost in trial_costs],
    )


def _propose_params(
    kind: SearchKind, index: int, surrogate: Surrogate | None, seed: int, at_random: bool
) -> Hyperparameters:
    if not at_random and index < len(INITIAL_TRIAL_PARAMS[kind]):
        return INITIAL_TRIAL_PARAMS[kind][index]
    space = SEARCH_SPACES[kind]
    rng = np.random.default_rng([seed, index])
    if surrogate and not at_random:
        # Every method is an ensemble member, so odd trials cycle through the methods.
        methods = [list(space)[index // 2 % len(space)]] if index % 2 else list(space)
        return surrogate.propose_next(methods, rng)
    method = list(space)[rng.integers(len(space))]
    return create_hyperparameters(method, space[method], rng.random(len(space[method])).tolist())


def _find_best_trial(
    values: Sequence[float | None], trial_costs: Sequence[float | None]
) -> BestTrial | None:
    """Return the minimum of `values` among the successful trials."""
    eligible = [
        BestTrial(index, value)
        for index, value in enumerate(values)
        if value is not None and trial_costs[index] is not None
    ]
    return min(eligible, key=lambda best: best.cost, default=None)
