"""Training as a background job, or in the caller's process for the command line."""

from collections.abc import Sequence
from pathlib import Path

from ..auth.users import User
from ..dataset.table import UNLABELED, Table
from ..errors import ConflictError, InvalidInputError
from ..i18n import Message, message
from ..ingestion.report import ImportResult
from ..queries.scorers import get_points_settings, require_trainable
from ..storage.codec import compute_digest
from ..storage.records import training
from ..storage.records.job import Step
from ..storage.records.points import PointsSettings
from ..storage.records.training import TrainingSettings
from ..storage.study import Study
from ..training import job
from ..training.steps import FEATURE_STEPS, TUNING_STEPS, StepCallback
from . import data
lazy from ..training.runner import run_steps


def create_or_resume_study(
    user: User,
    path: Path,
    import_result: ImportResult,
    settings: TrainingSettings,
    points: PointsSettings | None = None,
) -> Study:
    """A new study, or the one at `path` if it has the same data and settings."""
    user.require_analyst()
    if not path.exists():
        return data.create_study(user, path, import_result, settings, points)
    study = Study.open(path)
    if _compute_past_digest(training.read_required(study, training.TABLE)) != _compute_past_digest(
        import_result.table
    ):
        raise ConflictError(
            "study_data_differs",
            message(
                "{file} holds other data, columns or tiers, so it was left as it is. "
                "Give --study a new file name.",
                file=path.name,
            ),
        )
    if compute_digest(training.read_required(study, training.SETTINGS)) != compute_digest(settings):
        raise ConflictError(
            "study_settings_differ",
            message(
                "{file} has other costs, trials or seed, so it was left as it is. "
                "Repeat its settings, or give --study a new file name.",
                file=path.name,
            ),
        )
    if points is not None and points != get_points_settings(study):
        raise ConflictError(
            "study_points_differ",
            message(
                "{file} has another points table or current method, so it was left as it is. "
                "Change it on the Points table screen, or give --study a new file name.",
                file=path.name,
            ),
        )
    return study


def find_training_obstacle(user: User, study: Study) -> Message | None:
    """Return why the study's past decisions cannot train a model, or None if they can."""
    try:
        require_trainable(study)
    except InvalidInputError as error:
        return error.message
    return None


def run_training(user: User, study: Study, on_progress: StepCallback) -> None:
    """Run every step that is not up to date, except the provisional model."""
    user.require_analyst()

    require_trainable(study)
    with job.acquire_job_lock(study):
        run_steps(study, (*FEATURE_STEPS, *TUNING_STEPS), on_progress)


def _compute_past_digest(table: Table) -> str:
    table = table.sort_by_year()  # as a study stores it
    roles = [(column.name, column.role, column.direction, column.order) for column in table.columns]
    is_past = table.labels != UNLABELED
    rows = table.take(is_past) if is_past.any() else table  # else the applicants are its only data
    return compute_digest(rows.frame, roles, table.tiers, table.group_column)


def start_job(user: User, study: Study, steps: Sequence[Step]) -> None:
    """Run `steps` in a child process. Returns once the study's status shows the job."""
    user.require_analyst()
    require_trainable(study)
    job.start_job(study, steps)


def stop_job(user: User, study: Study) -> None:
    """Returns once the job has ended. Its finished steps and trials are kept."""
    user.require_analyst()
    job.stop_job(study)
