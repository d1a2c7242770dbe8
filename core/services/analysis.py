"""Training results and settings, for analysts. An out-of-date result reads as None."""

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import BoolArray, FloatArray, IntArray
from ..auth.users import User
from ..dataset.table import Table
from ..errors import InvalidInputError
from ..i18n import message
from ..ml.baselines.ranking import (
    CrossValidationResult,
    LeaderboardEntry,
    RankingMetric,
    rank_classifiers,
)
from ..ml.encoding import EncodedDataset
from ..ml.nca.results import Embedding, FeatureSelection
from ..ml.tuning.space import SearchKind
from ..ml.tuning.trial import Trial
from ..policy.costs import validate_cost_matrix
from ..queries.directions import require_costs_keep_directions
from ..queries.policy import get_policy
from ..queries.training_data import (
    get_column_choice,
    get_data_digest,
    get_encoded_dataset,
    get_kept_columns,
    get_past_table,
    get_stored_trials,
)
from ..storage.codec import compute_digest
from ..storage.records import training
from ..storage.records.decisions import require_unlocked
from ..storage.records.training import ColumnChoice, TrainingSettings
from ..storage.study import Study, require_same_version
from ..training import job
from ..training.steps import TUNING_STEPS, read_current_result


@dataclass(frozen=True, eq=False)
class Analysis:
    table: Table  # the labeled rows; its predictors are the columns of `dataset`
    dataset: EncodedDataset
    folds: IntArray
    cost_matrix: FloatArray  # the adopted one
    leaderboard: tuple[CrossValidationResult, ...] | None
    extra_leaderboard: tuple[CrossValidationResult, ...] | None
    selection: FeatureSelection | None
    choice: ColumnChoice
    kept: BoolArray
    kept_leaderboard: tuple[CrossValidationResult, ...] | None
    projection: Embedding | None

    @property
    def validation_results(self) -> tuple[CrossValidationResult, ...]:
        """The results of every classifier that was cross-validated on all columns."""
        return (self.leaderboard or ()) + (self.extra_leaderboard or ())

    def get_threshold(self, choice: ColumnChoice) -> float:
        """The threshold of `choice`, or the suggested one if it has none."""
        if choice.threshold is not None or self.selection is None:
            return choice.threshold or 0.0
        predictors = enumerate(self.table.predictors)
        forced_out = [index for index, column in predictors if column.name in choice.forced_out]
        return self.selection.get_suggested_threshold(forced_out)


def get_analysis(user: User, study: Study) -> Analysis:
    user.require_analyst()
    with study.transaction(write=False):
        return Analysis(
            get_past_table(study),
            get_encoded_dataset(study),
            training.read_required(study, training.SPLIT).folds,
            get_policy(study).cost_matrix,
            read_current_result(study, training.LEADERBOARD),
            read_current_result(study, training.EXTRA_LEADERBOARD),
            read_current_result(study, training.FEATURE_SELECTION),
            get_column_choice(study),
            get_kept_columns(study),
            read_current_result(study, training.KEPT_LEADERBOARD),
            read_current_result(study, training.PROJECTION),
        )


def get_ranking(
    user: User,
    study: Study,
    analysis: Analysis,
    metric: RankingMetric = RankingMetric.COST,
    *,
    on_kept: bool = False,
) -> tuple[LeaderboardEntry, ...]:
    """The classifiers ranked under the adopted costs, on all columns or on the kept ones."""
    user.require_analyst()
    results = (analysis.kept_leaderboard or ()) if on_kept else analysis.validation_results
    return study.get_cached(
        ("ranking", metric, on_kept),
        (results, analysis.cost_matrix.tobytes()),
        lambda: rank_classifiers(
            results,
            analysis.dataset.y,
            analysis.dataset.groups,
            analysis.cost_matrix,
            metric=metric,
        ),
    )


def preview_kept_columns(user: User, study: Study, choice: ColumnChoice) -> BoolArray:
    """(p,): the predictors that `choice` would keep. Nothing is saved."""
    user.require_analyst()
    return get_kept_columns(study, choice)


def get_expired_threshold(user: User, study: Study) -> float | None:
    """The saved threshold, if it is not in force because it was set for other data."""
    user.require_analyst()
    with study.transaction(write=False):
        stored_choice = study.read(training.COLUMN_CHOICE)
        if stored_choice is None or stored_choice == get_column_choice(study):
            return None
    return stored_choice.threshold


def get_choice_version(user: User, study: Study) -> str:
    """It also changes with the data, since a threshold refers to the weights of that data."""
    user.require_analyst()
    return compute_digest(study.get_version(training.COLUMN_CHOICE), get_data_digest(study))


def save_column_choice(
    user: User, study: Study, choice: ColumnChoice, *, expected_version: str | None = None
) -> None:
    """`expected_version` comes from `get_choice_version`."""
    user.require_analyst()
    if set(choice.forced_in) & set(choice.forced_out):
        raise InvalidInputError(
            "column_forced_in_and_out",
            message("A column cannot be forced both in and out. Remove it from one list."),
        )
    if set(choice.forced_out) >= set(training.read_required(study, training.SPLIT).encoder.names):
        raise InvalidInputError(
            "all_columns_forced_out", message("Every column is forced out. Leave at least one.")
        )
    with study.transaction():
        require_unlocked(study)
        if expected_version is not None:
            require_same_version(get_choice_version(user, study), expected_version)
        study.write(training.COLUMN_CHOICE, choice, input_digest=get_data_digest(study))


def get_training_settings(user: User, study: Study) -> TrainingSettings:
    user.require_analyst()
    return training.read_required(study, training.SETTINGS)


def get_settings_version(user: User, study: Study) -> str:
    user.require_analyst()
    return study.get_version(training.SETTINGS)


def is_tuned_for_adopted_costs(user: User, study: Study) -> bool:
    user.require_analyst()
    return np.array_equal(
        get_training_settings(user, study).cost_matrix, get_policy(study).cost_matrix
    )


def get_trials(user: User, study: Study, kind: SearchKind) -> tuple[Trial, ...]:
    user.require_analyst()
    return get_stored_trials(study, kind)


def start_tuning(
    user: User,
    study: Study,
    cost_matrix: FloatArray,
    *,
    n_trials: int | None = None,
    expected_version: str | None = None,
) -> None:
    """Start the search for `cost_matrix`, or resume it if that is the stored matrix.

    The adopted costs do not change. `expected_version` comes from `get_settings_version`.
    """
    user.require_analyst()
    with job.acquire_job_lock(study), study.transaction():
        require_unlocked(study)  # a new model would reorder the awards
        if expected_version is not None:
            study.require_version(training.SETTINGS, expected_version)
        settings = get_training_settings(user, study)
        cost_matrix = validate_cost_matrix(cost_matrix, len(settings.cost_matrix))
        require_costs_keep_directions(study, cost_matrix)
        study.write(
            training.SETTINGS,
            replace(settings, cost_matrix=cost_matrix, n_trials=n_trials or settings.n_trials),
        )
    job.start_job(study, TUNING_STEPS)
