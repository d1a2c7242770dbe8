import shutil
from pathlib import Path

import pytest

from core.auth.users import get_local_user
from core.demo.cohort import generate_cohort
from core.ingestion.config import ImportConfig
from core.ingestion.pipeline import ingest_uploads
from core.policy.costs import make_cost_matrix
from core.services import data
from core.storage.records.job import Step
from core.storage.records.training import TrainingSettings
from core.storage.study import Study
from core.training.runner import run_steps
from tests.pages.conftest import open_screen as open_screen
from tests.support.files import make_csv_upload


@pytest.fixture(scope="session")
def frames():
    """Synthetic past students of 2023–25 in random order, and the applicants of 2026."""
    past, applicants = generate_cohort(past_count=2400, applicant_count=400, with_years=True)
    return past.sample(frac=1, random_state=0), applicants.reset_index(drop=True)


@pytest.fixture(scope="session")
def yearly_path(frames, tmp_path_factory):
    config = ImportConfig("student_id", "tier", ("common", "poorer", "poorest"))
    result = ingest_uploads(list(map(make_csv_upload, frames)), config)
    path = tmp_path_factory.mktemp("years") / "years.tierwise"
    study = data.create_study(get_local_user(), path, result, TrainingSettings(make_cost_matrix(3)))
    run_steps(study, [Step.PROVISIONAL_MODEL, Step.BACKTEST], lambda step, fraction: None)
    return path


@pytest.fixture
def study(yearly_path, tmp_path):
    """A copy of a study with three past years and an untuned model."""
    return Study.open(Path(shutil.copy(yearly_path, tmp_path)))
