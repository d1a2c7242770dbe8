import io
import json
import shutil

import numpy as np
import pandas as pd
import pytest

from benchmarks.drivers.product import run_tierwise
from core.demo.cohort import format_csv, generate_cohort
from core.policy.costs import make_cost_matrix
from core.policy.roster import ReviewStatus, get_tier_names
from core.policy.rules import Rule
from core.queries import cohorts
from core.services import corrections, explanations, review, rules
from core.storage.records import training
from core.storage.records.job import Step
from core.training import runner

pytestmark = pytest.mark.slow


@pytest.fixture
def students_path(tmp_path):
    """The study's past students and applicants, shuffled into one file with no tiers."""
    frames = [
        pd.read_csv(io.StringIO(format_csv(item)))
        for item in generate_cohort(past_count=900, applicant_count=120)
    ]
    frame = pd.concat(frames).drop(columns="tier").sample(frac=1, random_state=0)
    frame.to_csv(tmp_path / "all.csv", index=False)
    return tmp_path / "all.csv"


def parse_scores(result):
    assert result.returncode == 0, result.stderr
    text = io.StringIO(result.stdout)
    return pd.read_csv(text, keep_default_na=False)


def test_score_matches_the_roster(study, analyst, students_path, tmp_path):
    tiers = review.get_roster(analyst, study).cohort.tiers
    rules.save_rule(analyst, study, Rule("Debt", tiers[1], "indebt", (1.0,)))
    original_bytes = study.path.read_bytes()
    result = run_tierwise("score", students_path, "--study", study.path)
    scores, probability_columns = parse_scores(result), [f"p_{tier}" for tier in tiers]
    assert list(scores) == [
        "student_id",
        "suggested_tier",
        *probability_columns,
        "status",
        "rule_tier",
        "model_tier",
    ]
    assert scores.student_id.tolist() == pd.read_csv(students_path).student_id.tolist()
    for past in (False, True):
        roster = review.get_roster(analyst, study, past=past)
        rows = scores.set_index("student_id").loc[roster.cohort.table.ids]
        assert np.array_equal(rows[probability_columns], roster.cohort.probabilities)
        assert rows.model_tier.tolist() == get_tier_names(tiers, roster.model_tier).tolist()
        assert rows.suggested_tier.tolist() == get_tier_names(tiers, roster.suggested_tier).tolist()
        assert rows.rule_tier.tolist() == get_tier_names(tiers, roster.rule_tier).tolist()
        assert rows.status.tolist() == [tuple(ReviewStatus)[item] for item in roster.status]
    assert scores.suggested_tier.eq("").equals(scores.status.eq("needs a person"))
    raised = scores[scores.status.eq("by rule") & scores.model_tier.eq(tiers[0])]
    assert set(raised.suggested_tier) == {tiers[1]}
    assert study.path.read_bytes() == original_bytes
    (tmp_path / "别处").mkdir()
    copy = shutil.copy(study.path, tmp_path / "别处")
    assert run_tierwise("score", students_path, "--study", copy).stdout == result.stdout


def test_score_applies_miss_cost_and_reports_a_missing_rule_column(study, analyst, students_path):
    roster = review.get_roster(analyst, study)
    rules.save_rule(analyst, study, Rule("Flooded", roster.cohort.tiers[1], "class", ("MED-7",)))
    frame = pd.read_csv(students_path).drop(columns="class")
    frame.loc[0, "student_id"] = "=1+1"
    frame.to_csv(students_path, index=False)
    result = run_tierwise("score", students_path, "--study", study.path, "--miss-cost", 50)
    scores = parse_scores(result)
    cost_matrix = np.array([[0, 1, 2], [50, 0, 1], [100, 50, 0]])
    min_cost_tiers = (scores.filter(like="p_").to_numpy() @ cost_matrix).argmin(axis=1)
    assert (
        scores.model_tier.tolist() == get_tier_names(roster.cohort.tiers, min_cost_tiers).tolist()
    )
    assert scores.student_id[0] == "'=1+1"
    assert "“Flooded” needs the column class" in result.stderr


@pytest.mark.parametrize("past", [False, True])
def test_explain_is_additive_and_matches_the_service(study, analyst, students_path, past):
    roster = review.get_roster(analyst, study, past=past)
    case = roster.get_case(np.flatnonzero(roster.model_tier == (0 if past else 2))[0])
    files = [students_path] if past else []
    output = json.loads(
        run_tierwise("explain", case.student_id, *files, "--study", study.path, "--json").stdout
    )
    tier, against = (0, 1) if past else (2, 0)
    assert (output["tier"], output["against"]) == (case.tiers[tier], case.tiers[against])
    assert list(output["probabilities"].values()) == case.probabilities.tolist()
    log_odds = np.log(case.probabilities[tier] / case.probabilities[against])
    assert output["base"] + sum(output["contributions"].values()) == pytest.approx(
        log_odds, abs=1e-6
    )
    explanation = explanations.explain_case(analyst, study, case)
    contributions = [output["contributions"][fact.column.name] for fact in explanation.facts]
    assert contributions == pytest.approx(
        explanation.get_log_odds_effects(against, tier)[1], abs=1e-6
    )


def test_score_requires_only_the_columns_in_use(study, analyst, students_path):
    study.write(training.COLUMN_CHOICE, training.ColumnChoice(0.0, (), ("num_borrow",)))
    study.write(training.SETTINGS, training.TrainingSettings(make_cost_matrix(3), n_trials=1))
    runner.run_steps(study, [Step.SEARCH, Step.MODEL], lambda step, fraction: None)
    roster = review.get_roster(analyst, study, past=True)
    pd.read_csv(students_path).drop(columns="num_borrow").to_csv(students_path, index=False)
    scores = parse_scores(run_tierwise("score", students_path, "--study", study.path))
    rows = scores.set_index("student_id").loc[roster.cohort.table.ids]
    assert np.array_equal(rows.filter(regex="^p_"), roster.cohort.probabilities)


def test_explain_json_has_no_suggestion_on_abstention(study, analyst):
    student_id = cohorts.get_applicant_table(study).ids[0]
    corrections.correct_fact(analyst, study, student_id, "income_family", 9e7, confirmed=True)
    result = json.loads(
        run_tierwise("explain", student_id.lower(), "--study", study.path, "--json").stdout
    )
    assert (result["student"], result["suggested_tier"]) == (student_id, None)
    assert result["model_tier"] == result["tier"] in result["probabilities"]


def test_explain_prints_sentences(study):
    text = run_tierwise("explain", "S00001", "--study", study.path).stdout
    assert "Suggested: " in text
    assert "of past students. This points to" in text


def test_invalid_input_prints_one_error_line(study, students_path):
    pd.read_csv(students_path).drop(columns="income_family").to_csv(students_path, index=False)
    for arguments, expected_text in [
        (("score", students_path), "income_family"),
        (("explain", "X7"), "X7"),
    ]:
        result = run_tierwise(*arguments, "--study", study.path)
        assert (result.returncode, result.stdout, result.stderr.count("\n")) == (2, "", 1)
        assert expected_text in result.stderr
