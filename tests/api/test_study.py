"""`load_study` on a study written by release 0.2.0, against what that release printed."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from core.api.study import load_study
from core.api.tables import read_table
from core.auth.users import get_local_user
from core.errors import InvalidInputError, StorageError
from core.services import review
from core.storage.study import Study

RELEASE_DIRECTORY = Path(__file__).parents[1] / "storage" / "released" / "version-1"
APPLICANTS_PATH = RELEASE_DIRECTORY / "applicants.csv"
EXPECTED_PROBABILITIES = pd.read_csv(RELEASE_DIRECTORY / "score.csv").filter(regex="^p_")


@pytest.fixture
def path(tmp_path):
    return Path(shutil.copy(RELEASE_DIRECTORY / "complete.tierwise", tmp_path))


def test_classifier_gives_the_released_probabilities(path):
    study = load_study(path)
    for table in (read_table(APPLICANTS_PATH), study.read_table(APPLICANTS_PATH)):
        actual = study.classifier.predict_proba(table.X.iloc[:, ::-1])
        np.testing.assert_allclose(actual, EXPECTED_PROBABILITIES, atol=1e-12)


def test_classifier_scores_a_file_with_one_applicant(path, tmp_path):
    lines = APPLICANTS_PATH.read_bytes().splitlines(keepends=True)
    (tmp_path / "one.csv").write_bytes(b"".join(lines[:2]))
    actual = load_study(path).classifier.predict_proba(read_table(tmp_path / "one.csv").X)
    np.testing.assert_allclose(actual, EXPECTED_PROBABILITIES[:1], atol=1e-12)


def test_classifier_predicts_with_the_adopted_costs(path):
    roster = review.get_roster(get_local_user(), Study.open(path))
    table = roster.cohort.table
    actual = load_study(path).classifier.predict(table.frame)
    assert actual.tolist() == [table.tiers[tier] for tier in roster.model_tier]


def test_missing_model_column_is_named(path):
    X = read_table(APPLICANTS_PATH).X.drop(columns="income_family")
    with pytest.raises(InvalidInputError, match="income_family") as error:
        load_study(path).classifier.predict(X)
    assert error.value.identifier == "missing_columns"


def test_decisions_are_the_latest_of_current_applicants(path):
    roster = review.get_roster(get_local_user(), Study.open(path))
    table = roster.cohort.table
    expected = {
        student_id: table.tiers[tier]
        for student_id, tier in zip(table.ids, roster.decided_tier, strict=True)
        if tier >= 0
    }
    assert expected
    assert load_study(path).get_decisions().set_index("student_id")["tier"].to_dict() == expected


@pytest.mark.parametrize("name", ["complete.tierwise", "synthetic.tierwise"])
def test_reading_leaves_the_file_and_its_directory_unchanged(name, tmp_path):
    path = Path(shutil.copy(RELEASE_DIRECTORY / name, tmp_path))
    modification_times = path.stat().st_mtime_ns, tmp_path.stat().st_mtime_ns
    study = load_study(str(path))
    assert study.get_suggestions()["model_tier"].isin(study.classifier.classes_).all()
    assert len(study.get_decisions())
    assert path.read_bytes() == (RELEASE_DIRECTORY / name).read_bytes()
    assert (path.stat().st_mtime_ns, tmp_path.stat().st_mtime_ns) == modification_times


def test_missing_file_is_reported_and_not_created(tmp_path):
    with pytest.raises(StorageError) as error:
        load_study(tmp_path / "absent.tierwise")
    assert error.value.identifier == "file_not_found"
    assert list(tmp_path.iterdir()) == []
