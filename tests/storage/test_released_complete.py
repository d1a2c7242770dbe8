"""A synthetic study of each format version, with every record and most fields off their defaults.

`complete.json` and `score.csv` hold what the release that wrote it computed and printed.
From version 2, `points-score.csv` holds the output of `points.tierwise`, which has no model.
"""

import io
import json
import re
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import msgspec
import numpy as np
import pandas as pd
import pytest

from benchmarks.drivers.product import run_tierwise
from core.i18n import use_language
from core.policy.stages import Stage
from core.services import adjustments, awards, decisions, explanations, price_levels, review
from core.services.backup import create_backup
from core.storage import audit_log, codec
from core.storage.records.job import Step
from core.storage.study import Study
from core.training.steps import StepState, get_step_state
from tests.storage.test_released import VERSION_DIRECTORIES
from tests.storage.test_stored_keys import find_stored_types

since_version_2 = pytest.mark.parametrize(
    "directory", VERSION_DIRECTORIES[1:], ids=lambda directory: directory.name
)


@pytest.fixture(params=VERSION_DIRECTORIES, ids=lambda directory: directory.name)
def directory(request):
    return request.param


@pytest.fixture
def expected(directory):
    return json.loads((directory / "complete.json").read_text(encoding="utf-8"))


@pytest.fixture
def study(directory, tmp_path):
    return Study.open(Path(shutil.copy(directory / "complete.tierwise", tmp_path)))


def read_raw_values(directory):
    """(stored name, bytes) of each record and log entry, read without the product."""
    uri = f"{(directory / 'complete.tierwise').as_uri()}?immutable=1"
    with closing(sqlite3.connect(uri, uri=True)) as connection:
        query = "SELECT name, data FROM chunks UNION ALL SELECT topic, body FROM log"
        return connection.execute(query).fetchall()


def read_decisions(user, study, stage):
    rows = []
    for entry in decisions.get_decision_history(user, study, stage=stage):
        body = entry.body
        tiers = [body.tier, body.previous_tier, body.model_tier, body.suggested_tier]
        rows.append([entry.user_name, entry.student_id, *tiers, body.decision_type, body.reason])
    return rows


def read_version_2_results(user, study):
    students = adjustments.get_round_result(user, study).students
    settings = price_levels.get_price_settings(user, study)
    years = [*settings.levels.years, settings.applicant_year]
    return {
        "class_proposals": read_decisions(user, study, Stage.CLASS),
        "college_reviews": read_decisions(user, study, Stage.COLLEGE),
        "adjusted_result": students[["student_id", "tier", "amount", "reason"]].to_dict("list"),
        "price_levels": {
            name: [round(settings.levels.get_level(name, year), 9) for year in years]
            for name in settings.levels.measured_levels
        },
    }


def assert_contains(actual, expected, path):
    """`actual` may have more keys than `expected`, since later versions add fields."""
    if isinstance(expected, dict):
        for key, item in expected.items():
            assert_contains(actual[key], item, f"{path}/{key}")
    elif isinstance(expected, list):
        for actual_item, item in zip(actual, expected, strict=True):
            assert_contains(actual_item, item, path)
    elif isinstance(expected, bytes) and expected.startswith(b"PAR1"):
        frames = (pd.read_parquet(io.BytesIO(data)) for data in (actual, expected))
        pd.testing.assert_frame_equal(*frames)
    else:
        assert actual == expected, path


def approximate_floats(value):
    """`pytest.approx` for a JSON value of any depth."""
    return json.loads(json.dumps(value), parse_float=lambda text: pytest.approx(float(text)))


def test_every_stored_value_survives_decoding_and_encoding(directory):
    stored_types, raw_values = find_stored_types(), read_raw_values(directory)
    paths = (directory / "keys.txt").read_text(encoding="utf-8").splitlines()
    assert {name for name, _data in raw_values} == {re.split("[/=]", path)[0] for path in paths}
    for name, data in raw_values:
        encoded = codec.encode_value(codec.decode_value(data, stored_types[name]))
        assert_contains(*(msgspec.msgpack.decode(value[:-4]) for value in (encoded, data)), name)


def test_no_result_is_out_of_date(study):
    assert {get_step_state(study, step) for step in Step} == {StepState.CURRENT}


@pytest.mark.slow
def test_probabilities_tiers_and_reasons_are_unchanged(study, analyst, expected):
    roster = review.get_roster(analyst, study)
    assert roster.cohort.table.ids.tolist() == expected["students"]
    np.testing.assert_allclose(roster.cohort.probabilities, expected["probabilities"], atol=1e-9)
    assert roster.model_tier.tolist() == expected["model_tiers"]
    assert roster.rule_tier.tolist() == expected["rule_tiers"]
    assert roster.past_tier.tolist() == expected["past_tiers"]
    assert roster.decided_tier.tolist() == expected["decided_tiers"]
    reasons = explanations.iter_main_reasons(analyst, study, roster)
    assert [[str(reason.text) for reason in row] for row in reasons] == expected["reasons"]


def test_backup_does_not_modify_the_study(study, analyst, directory):
    create_backup(analyst, study)
    assert study.path.read_bytes() == (directory / "complete.tierwise").read_bytes()


def test_awards_are_unchanged(study, analyst, expected):
    award_list = awards.get_awards(analyst, study)
    assert award_list.is_snapshot
    assert award_list.allocation.paid_amounts.tolist() == expected["paid"]


def test_decisions_are_unchanged(study, analyst, expected):
    assert read_decisions(analyst, study, Stage.FINAL) == expected["decisions"]


@since_version_2
def test_stages_adjustments_and_price_levels_are_unchanged(study, analyst, expected):
    for key, actual in read_version_2_results(analyst, study).items():
        assert actual == expected[key], key


@pytest.mark.parametrize(("language", "key"), [("en", "log"), ("zh_CN", "log_zh_CN")])
def test_log_is_unchanged(study, expected, language, key):
    with use_language(language):
        entries = audit_log.get_entries(study, audit_log.ACTIONS)
        assert [str(entry.body) for entry in entries] == expected[key]


@pytest.mark.slow
def test_score_prints_the_same_results(study, directory):
    result = run_tierwise("score", directory / "applicants.csv", "--study", study.path)
    actual, expected = pd.read_csv(io.StringIO(result.stdout)), pd.read_csv(directory / "score.csv")
    if directory.name == "version-1":  # its suggested_tier is the tier before rules
        actual = actual.drop(columns="suggested_tier")
        expected = expected.rename(columns={"suggested_tier": "model_tier"})
    pd.testing.assert_frame_equal(actual, expected, check_like=True, atol=1e-9)
    assert study.path.read_bytes() == (directory / "complete.tierwise").read_bytes()


@pytest.mark.slow
@since_version_2
def test_points_table_gives_the_same_scores(directory, tmp_path):
    study_path = shutil.copy(directory / "points.tierwise", tmp_path)
    result = run_tierwise("score", directory / "applicants.csv", "--study", study_path)
    assert result.stdout == (directory / "points-score.csv").read_text(encoding="utf-8")


@pytest.mark.slow
def test_explain_prints_the_same_results(study, expected):
    expected = expected["explain"]
    result = run_tierwise("explain", expected["student"], "--study", study.path, "--json")
    assert_contains(json.loads(result.stdout), approximate_floats(expected), "explain")
