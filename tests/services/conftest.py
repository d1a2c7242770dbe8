import shutil
from pathlib import Path

import pytest

from core.auth.users import get_local_user
from core.policy.awards import AwardLimit, AwardPlan
from core.services import awards, decisions
from core.storage.study import Study
from tests.services.test_documents import decide_all

PLAN = AwardPlan((0, 250_000, 500_000), AwardLimit(20))


@pytest.fixture(scope="session")
def locked_path(trained_path, tmp_path_factory):
    study = Study.open(Path(shutil.copy(trained_path, tmp_path_factory.mktemp("locked"))))
    with study.transaction():
        decide_all(get_local_user(), study)
        awards.save_award_plan(get_local_user(), study, PLAN)
        decisions.lock_round(get_local_user(), study)
    return study.path


@pytest.fixture
def locked_study(locked_path, tmp_path):
    return Study.open(Path(shutil.copy(locked_path, tmp_path)))
