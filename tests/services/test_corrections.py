"""Corrections, later uploads, record versions and the spelling of identifiers."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from core.auth.users import User, UserRole
from core.dataset.cells import format_value, replace_row_values
from core.demo import columns as demo
from core.errors import ConflictError, InvalidInputError
from core.i18n import message
from core.ingestion.readers.sheet import Upload
from core.policy.costs import make_cost_matrix
from core.policy.rules import Rule
from core.queries import cohorts
from core.queries.training_data import get_past_table
from core.reporting.documents import committee_workbook
from core.services import (
    applicants,
    corrections,
    decisions,
    new_year,
    overview,
    review,
    rules,
    scenarios,
)
from core.storage import audit_log
from core.storage.records import training
from core.storage.records.decisions import LOCKED, is_locked
from core.storage.records.rules import RULES
from tests.support.errors import raises_user_error

INCOME = "income_family"


def add_frame(analyst, study, frame, **options):
    uploads = [Upload("late.csv", frame.to_csv(index=False).encode())]
    return applicants.add_applicants(
        analyst, study, applicants.read_applicant_files(analyst, study, uploads)[0], **options
    )


def get_fact(study, student_id, column):
    table = cohorts.get_applicant_table(study)
    return table.frame[column][review.find_student_row(table, student_id)]


@pytest.fixture
def frame(analyst, study):
    """Four applicants that have been added to the study."""
    frame = pd.read_csv(demo.APPLICANTS_PATH)[:4]
    add_frame(analyst, study, frame)
    return frame


@pytest.fixture
def student_id(frame):
    return frame.student_id[0]


@pytest.mark.parametrize("value", [777.0, np.nan])
def test_upload_keeps_correction_and_lists_conflict(analyst, study, frame, student_id, value):
    corrections.correct_fact(analyst, study, student_id, INCOME, value)
    frame.loc[0, "num_borrow"] += 1
    preview = add_frame(analyst, study, frame)
    (conflict,) = preview.conflicts
    assert (conflict.student, conflict.file_value) == (student_id, frame[INCOME][0])
    np.testing.assert_equal(get_fact(study, student_id, INCOME), value)
    assert get_fact(study, student_id, "num_borrow") == frame.num_borrow[0]


@pytest.mark.parametrize("title", ["Monthly family income", "A title that was renamed"])
def test_upload_keeps_correction_logged_by_version_0_2_0(analyst, study, frame, student_id, title):
    stored = training.read_required(study, training.TABLE)
    study.write(
        training.TABLE,
        replace_row_values(stored, review.find_student_row(stored, student_id), {INCOME: 777}),
    )
    entry = message(
        "Corrected {column} from {before} to {after}",
        column=title,
        before=format_value(stored.get_column(INCOME), float(frame[INCOME][0])),
        after=format_value(stored.get_column(INCOME), 777.0),
    )
    audit_log.record_action(study, analyst.name, entry, student_id=student_id)
    assert len(add_frame(analyst, study, frame).conflicts) == 1
    assert get_fact(study, student_id, INCOME) == 777


def test_withdrawal_discards_corrections(analyst, study, frame, student_id):
    corrections.correct_fact(analyst, study, student_id, INCOME, 777.0)
    applicants.withdraw_applicants(analyst, study, [student_id.lower()])
    add_frame(analyst, study, frame)
    assert add_frame(analyst, study, frame.assign(**{INCOME: 900})).conflicts == ()
    assert get_fact(study, student_id, INCOME) == 900


@pytest.mark.parametrize(
    ("column", "value"),
    [(INCOME, -5000.0), (INCOME, 9e7), ("college", "Medcine"), ("college", np.nan)],
)
def test_implausible_correction_requires_confirmation(analyst, study, student_id, column, value):
    version = study.get_version(training.TABLE)
    with raises_user_error(InvalidInputError, "correction_not_confirmed"):
        corrections.correct_fact(analyst, study, student_id, column, value)
    assert study.get_version(training.TABLE) == version
    corrections.correct_fact(analyst, study, student_id, column, value, confirmed=True)
    np.testing.assert_equal(get_fact(study, student_id, column), value)


@pytest.mark.parametrize(("column", "value"), [(INCOME, -5000), ("college", "Medcine")])
def test_implausible_upload_requires_confirmation(analyst, study, frame, column, value):
    frame.loc[0, column] = value
    with raises_user_error(InvalidInputError, "warnings_not_confirmed"):
        add_frame(analyst, study, frame)


def test_corrected_college_takes_the_stored_spelling(analyst, study, student_id):
    corrections.correct_fact(analyst, study, student_id, "college", "ＳＣＩＥＮＣＥ")
    assert review.get_case(User("counsellor", UserRole.MEMBER, "Science"), study, student_id)


def test_correction_stores_no_private_number(analyst, study, student_id):
    for column, value in ("name", "11010120000101001X"), (INCOME, 13812345678.0):
        with raises_user_error(InvalidInputError, "private_value"):
            corrections.correct_fact(analyst, study, student_id, column, value, confirmed=True)
    assert (
        corrections.correct_fact(analyst, study, student_id, "name", "Li 13812345678") == "Li ***"
    )
    assert "13812345678" not in str(audit_log.get_entries(study, audit_log.ACTIONS))


def test_fact_version_conflicts_only_for_the_same_cell(analyst, study, frame, student_id):
    table = cohorts.get_applicant_table(study)
    version = corrections.get_fact_version(
        table, review.find_student_row(table, student_id), INCOME
    )
    corrections.correct_fact(analyst, study, student_id, "num_borrow", 7.0)
    corrections.correct_fact(analyst, study, frame.student_id[1], INCOME, 700.0)
    corrections.correct_fact(analyst, study, student_id, INCOME, 800.0, expected_version=version)
    with raises_user_error(ConflictError, "version_conflict"):
        corrections.correct_fact(
            analyst, study, student_id, INCOME, 900.0, expected_version=version
        )
    assert get_fact(study, student_id, INCOME) == 800


def test_rule_version_conflicts_only_for_the_same_rule(analyst, study):
    rule = Rule("Listed", "Some need", None, ("S1",))
    options = {"replacing": rule.name, "expected_version": rules.get_rule_version(rule)}
    rules.save_rule(analyst, study, rule)
    rules.save_rule(analyst, study, replace(rule, name="Other"))
    rules.save_rule(analyst, study, replace(rule, values=("S1", "S2")), **options)
    with raises_user_error(ConflictError, "version_conflict"):
        rules.save_rule(analyst, study, replace(rule, values=("S1", "S3")), **options)
    with raises_user_error(ConflictError, "version_conflict"):
        rules.remove_rule(analyst, study, rule.name, expected_version=options["expected_version"])
    assert study.read(RULES)[0].values == ("S1", "S2")
    rules.remove_rule(analyst, study, rule.name)
    with raises_user_error(ConflictError, "version_conflict"):
        rules.save_rule(analyst, study, rule, **options)


def test_stale_lock_does_not_undo_an_unlock(analyst, study):
    version = study.get_version(LOCKED)
    decisions.lock_round(analyst, study, expected_version=version)
    decisions.unlock_round(analyst, study, reason="An objection")
    with raises_user_error(ConflictError, "version_conflict"):
        decisions.lock_round(analyst, study, expected_version=version)
    assert not is_locked(study)


def test_identifier_matches_in_any_case_and_width(analyst, study, frame, student_id):
    wide = "".join(chr(ord(character) + 0xFEE0) for character in student_id.lower())
    preview = add_frame(analyst, study, frame[:1].assign(student_id=wide))
    assert (preview.new_count, preview.unchanged_count) == (0, 1)
    assert review.get_case(analyst, study, wide).student_id == student_id
    assert rules.read_student_list(analyst, study, f"{wide} {student_id.lower()}").student_ids == (
        student_id,
    )
    assert (
        add_frame(analyst, study, frame.iloc[[1, 1]].assign(student_id=["x9", "X9"])).new_count == 1
    )


def test_past_tier_and_rule_match_in_any_case(analyst, study):
    past = get_past_table(study)
    table = past.take(np.flatnonzero(past.labels == 2)[:1])
    rules.save_rule(analyst, study, Rule("Listed", past.tiers[1], None, (table.ids[0],)))
    lowercase = replace(table, frame=table.frame.assign(student_id=table.ids.str.lower()))
    roster = review.assess_table(analyst, study, lowercase)
    assert (roster.past_tier[0], roster.rule_tier[0]) == (2, 1)
    assert roster.cohort.ensemble_indices[0] != cohorts.FINAL_ENSEMBLE


@pytest.mark.parametrize("text", ["张三\n李四", "张三\t11010120000101001X\n李四\t13812345678"])
def test_pasted_list_without_identifiers_names_the_cause(analyst, study, text):
    with raises_user_error(InvalidInputError, "no_identifier_in_text"):
        rules.read_student_list(analyst, study, text)


def test_pasted_columns_may_list_only_future_applicants(analyst, study):
    student_list = rules.read_student_list(analyst, study, "1\tAn\tS99998\n2\tBo\tS99999")
    assert student_list.student_ids == ("S99998", "S99999")


def test_new_year_preview_lists_decisions_below_a_later_rule(analyst, study, frame):
    tiers = get_past_table(study).tiers
    for student_id, tier in zip(frame.student_id, tiers, strict=False):
        decisions.record_decision(
            analyst, study, student_id, tier, expected_revision=0, reason="Home visit"
        )
    rules.save_rule(analyst, study, Rule("Listed", tiers[1], None, tuple(frame.student_id)))
    (decision,) = new_year.preview_new_year(analyst, study).below_rule
    assert (decision.student, decision.tier) == (frame.student_id[0], tiers[0])


def test_student_who_needs_a_person_has_no_suggestion_anywhere(analyst, study, student_id):
    before = overview.get_overview(analyst, study)
    corrections.correct_fact(analyst, study, student_id, INCOME, 9e7, confirmed=True)
    after = overview.get_overview(analyst, study)
    simulation = scenarios.simulate_costs(analyst, study, make_cost_matrix(3, 1000))
    assert (
        after.needs_person_count == simulation.needs_person_count == before.needs_person_count + 1
    )
    assert after.head_counts.sum() == simulation.head_counts.sum() == before.head_counts.sum() - 1
    decisions.record_decision(
        analyst, study, student_id, after.tiers[1], expected_revision=0, reason="Home visit"
    )
    decisions.record_decision(
        analyst,
        study,
        student_id,
        after.tiers[2],
        expected_revision=review.get_case(analyst, study, student_id).revision,
        reason="Second visit",
        objection=True,
    )
    assert committee_workbook.build_log_table(
        decisions.get_decision_history(analyst, study), []
    ).Suggestion.tolist() == ["", ""]
    assert not review.get_case(analyst, study, student_id).is_outdated
    corrections.correct_fact(analyst, study, student_id, INCOME, 900.0)
    assert review.get_case(analyst, study, student_id).is_outdated
