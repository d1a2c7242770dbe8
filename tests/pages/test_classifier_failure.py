from dataclasses import replace

import pytest

from core.i18n import message
from core.queries.training_data import get_data_digest
from core.storage.records import training
from tests.pages.interactions import get_text

pytestmark = pytest.mark.slow


def test_failed_classifier_keeps_its_leaderboard_row(open_screen, study):
    first, *rest = study.read(training.LEADERBOARD)
    failed = replace(first, failure=message("It ran out of memory."))
    study.write(training.LEADERBOARD, (failed, *rest), input_digest=get_data_digest(study))
    app = open_screen("leaderboard")
    assert "Decision tree: It ran out of memory." in get_text(app)
    assert "Decision tree" in app.dataframe[0].value.to_csv()
