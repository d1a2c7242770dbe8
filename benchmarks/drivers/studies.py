"""Studies of the synthetic cohort."""

from pathlib import Path

from core.auth.users import get_local_user
from core.demo.cohort import format_csv, generate_cohort
from core.ingestion.readers.sheet import Upload
from core.services import demo, training
from core.storage.study import Study


def train_synthetic_study(
    path: Path, *, past: int = 900, applicants: int = 120, trials: int = 4
) -> Study:
    """Create and train a study whose applicants have no decisions. The options are counts."""
    frames = generate_cohort(past_count=past, applicant_count=applicants)
    uploads = [
        Upload(f"{index}.csv", format_csv(frame).encode()) for index, frame in enumerate(frames)
    ]
    study = demo.create_demo_study(get_local_user(), path, files=uploads, n_trials=trials)
    training.run_training(get_local_user(), study, lambda step, fraction: None)
    return study
