import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

from core.errors import (
    AccessDeniedError,
    ConflictError,
    InvalidInputError,
    RoundLockedError,
    UserError,
)
from core.policy.costs import make_cost_matrix
from core.policy.rules import Rule
from core.queries import cohorts
from core.queries.roster import get_full_roster
from core.queries.training_data import get_past_table, store_table
from core.services import applicants, corrections, decisions, policy, review, rules
from core.storage import audit_log, cache
from core.storage.records import training
from core.storage.records.decisions import DecisionType
from core.storage.records.job import Step
from core.storage.records.policy import Scenario
from core.storage.study import Study
from core.training import runner
from tests.support.errors import raises_user_error
from tests.support.rosters import MEMBER, SCIENTIST


def find_case(study, get_mask=lambda roster: roster.is_clear & (roster.suggested_tier == 0)):
    roster = review.get_roster(MEMBER, study)
    return roster.get_case(np.flatnonzero(get_mask(roster))[0])


def decide_tier(study, student_id, tier, user=MEMBER, **options):
    case = review.get_case(user, study, student_id)
    decisions.record_decision(
        user, study, student_id, case.tiers[tier], expected_revision=case.revision, **options
    )


def get_suggestions(study):
    roster = review.get_roster(MEMBER, study)
    tiers = np.array(roster.cohort.tiers)[roster.suggested_tier].tolist()
    return dict(zip(roster.cohort.table.ids, tiers, strict=True))


def test_deviation_requires_a_reason_and_is_logged(study):
    case = find_case(study)
    assert (review.get_roster(MEMBER, study).decided_tier == -1).all()
    with raises_user_error(InvalidInputError, "deviation_reason_required"):
        decide_tier(study, case.student_id, 2, reason="  ")
    decide_tier(study, case.student_id, 2, reason="Home visit")
    (entry,) = decisions.get_decision_history(MEMBER, study)
    assert (entry.user_name, entry.student_id, entry.body.previous_tier) == (
        "member",
        case.student_id,
        None,
    )
    assert (entry.body.tier, entry.body.model_tier) == (case.tiers[2], case.tiers[0])
    assert (entry.body.decision_type, entry.body.reason) == (DecisionType.CHANGED, "Home visit")
    assert entry.body.model_id == cohorts.get_model_id(study)
    assert np.array_equal(entry.body.cost_matrix, make_cost_matrix(3))


def test_objection_adds_a_revision(study):
    student_id = find_case(study).student_id
    with raises_user_error(InvalidInputError, "objection_without_decision"):
        decide_tier(study, student_id, 1, reason="Too early", objection=True)
    decide_tier(study, student_id, 0)
    (original,) = decisions.get_decision_history(MEMBER, study, student_id)
    decide_tier(study, student_id, 1, reason="New papers", objection=True)
    kept, revised = decisions.get_decision_history(MEMBER, study, student_id)
    assert kept == original
    assert (revised.body.decision_type, revised.body.previous_tier) == (
        DecisionType.OBJECTION,
        original.body.tier,
    )
    with raises_user_error(InvalidInputError, "revision_reason_required"):
        decide_tier(study, student_id, 0)


def test_concurrent_decisions_on_one_student_have_one_winner(study):
    contested, suggestions = find_case(study), list(get_suggestions(study).items())
    others = [pair for pair in suggestions if pair[0] != contested.student_id][:60]

    def decide_as_member(number):
        user, opened_study = replace(MEMBER, name=f"m{number}"), Study.open(study.path)
        for student_id, tier in others[number::20]:
            review.get_roster(user, opened_study)
            decisions.record_decision(
                user, opened_study, student_id, tier, expected_revision=0, reason="Seen"
            )
        try:
            decisions.record_decision(
                user, opened_study, contested.student_id, contested.tiers[0], expected_revision=0
            )
        except ConflictError as error:
            return error.message.arguments["who"]

    with ThreadPoolExecutor(20) as pool:
        errors = list(pool.map(decide_as_member, range(20)))
    (winner,) = decisions.get_decision_history(MEMBER, study, contested.student_id)
    assert errors.count(winner.user_name) == 19
    assert (review.get_roster(MEMBER, study).decided_tier >= 0).sum() == 61


def test_batch_confirms_only_unchanged_clear_undecided_cases(study, analyst):
    past = get_past_table(study)
    abstained, lowered, moved, decided = (
        review.get_roster(MEMBER, study)
        .take(review.get_roster(MEMBER, study).model_tier == 0)
        .get_case(row)
        for row in range(4)
    )
    returning = past.ids[past.labels == 2].iloc[0]
    again = replace(lowered.table, frame=lowered.table.frame.assign(student_id=returning))
    applicants.add_applicants(analyst, study, again)
    corrections.correct_fact(
        analyst, study, abstained.student_id, "income_family", 1e9, confirmed=True
    )
    decide_tier(study, decided.student_id, 2, reason="Home visit")
    expected_tiers = get_suggestions(study) | {moved.student_id: moved.tiers[2]}
    roster = review.get_roster(MEMBER, study)
    close_call_ids = set(roster.cohort.table.ids[roster.is_close_call])
    confirmed = decisions.confirm_clear_cases(MEMBER, study, expected_tiers)
    batch = [
        item
        for item in decisions.get_decision_history(MEMBER, study)
        if item.body.decision_type is DecisionType.BATCH
    ]
    assert confirmed == len(batch) > 50
    skipped_ids = {
        abstained.student_id,
        returning,
        moved.student_id,
        decided.student_id,
    } | close_call_ids
    assert skipped_ids.isdisjoint(entry.student_id for entry in batch)
    assert all(entry.body.tier == expected_tiers[entry.student_id] for entry in batch)
    with raises_user_error(InvalidInputError, "no_suggestion_reason_required"):
        decide_tier(study, abstained.student_id, 0)


def test_rule_is_a_floor_and_flags_a_lower_decision(study, analyst):
    case = find_case(study, lambda roster: roster.model_tier == 2)
    decide_tier(study, case.student_id, 0, reason="Home visit")
    rules.save_rule(analyst, study, Rule("Orphans", case.tiers[1], None, (case.student_id,)))
    current_case = review.get_case(MEMBER, study, case.student_id)
    assert (current_case.decided_tier, current_case.is_outdated) == (0, True)
    with raises_user_error(InvalidInputError, "tier_below_rule", naming="Orphans"):
        decide_tier(study, case.student_id, 0, reason="Still so")
    decide_tier(study, case.student_id, 1, reason="On the list")
    assert not review.get_case(MEMBER, study, case.student_id).is_outdated


@pytest.mark.slow
def test_decisions_survive_restart_new_costs_and_retraining(study, analyst):
    decisions.confirm_clear_cases(MEMBER, study, get_suggestions(study))
    before, history = (
        review.get_roster(MEMBER, study),
        decisions.get_decision_history(MEMBER, study),
    )
    cache.clear_study_cache(study.path)
    policy.adopt_scenario(analyst, study, Scenario("generous", make_cost_matrix(3, 100)))
    after = review.get_roster(MEMBER, Study.open(study.path))
    assert after.is_outdated.any()
    assert (after.is_outdated == (after.model_tier != before.model_tier) & before.is_clear).all()

    table = training.read_required(study, training.TABLE)
    store_table(study, table.take(np.arange(600, len(table))))
    study.write(training.SETTINGS, training.TrainingSettings(make_cost_matrix(3), n_trials=1))
    assert not cohorts.has_model(study)
    assert decisions.get_decision_history(MEMBER, study) == history
    runner.run_steps(study, [Step.SEARCH, Step.MODEL], lambda step, progress: None)
    assert (review.get_roster(MEMBER, study).decided_tier == before.decided_tier).all()
    assert decisions.get_decision_history(MEMBER, study) == history


def test_restored_file_does_not_show_cached_decisions(study, tmp_path):
    backup = shutil.copy(study.path, tmp_path / "backup")
    decide_tier(study, find_case(study).student_id, 0)
    assert review.get_roster(MEMBER, study).decided_tier.max() == 0
    shutil.copy(backup, study.path)
    assert review.get_roster(MEMBER, study).decided_tier.max() == -1


def test_locked_round_rejects_changes_until_unlocked(study, analyst):
    case = find_case(study)
    rules.save_rule(analyst, study, Rule("Debt", case.tiers[1], "indebt", (1.0,)))
    decisions.lock_round(analyst, study)
    locked = study.path.read_bytes()
    for change in (
        lambda: decide_tier(study, case.student_id, 2, reason="Late"),
        lambda: decisions.confirm_clear_cases(MEMBER, study, get_suggestions(study)),
        lambda: applicants.add_applicants(analyst, study, case.table),
        lambda: corrections.correct_fact(analyst, study, case.student_id, "health", 1.0),
        lambda: applicants.withdraw_applicants(analyst, study),
        lambda: rules.save_rule(analyst, study, Rule("List", case.tiers[1], None, ("S1",))),
        lambda: rules.remove_rule(analyst, study, "Debt"),
    ):
        with raises_user_error(RoundLockedError, "round_locked"):
            change()
    with raises_user_error(AccessDeniedError, "analyst_required"):
        decisions.unlock_round(MEMBER, study, reason="Please")
    assert study.path.read_bytes() == locked
    decisions.unlock_round(analyst, study, reason="An objection")
    assert "An objection" in str(audit_log.get_entries(study, audit_log.ACTIONS)[-1].body)
    decide_tier(study, case.student_id, 2, reason="Late")


def test_college_member_cannot_see_or_decide_another_college(study):
    other = find_case(study, lambda roster: roster.cohort.table.colleges != "Science")
    decisions.confirm_clear_cases(SCIENTIST, study, get_suggestions(study))
    full_roster = get_full_roster(study)
    assert set(full_roster.cohort.table.colleges[full_roster.decided_tier >= 0]) == {"Science"}
    decide_tier(study, other.student_id, 2, reason="Private")
    assert decisions.get_decision_history(SCIENTIST, study, other.student_id) == []
    college_roster = review.get_roster(SCIENTIST, study)
    assert (
        len(decisions.get_decision_history(SCIENTIST, study))
        == (college_roster.decided_tier >= 0).sum()
        > 0
    )

    def get_error_text(student_id):
        with pytest.raises(UserError) as raised:
            decisions.record_decision(
                SCIENTIST, study, student_id, other.tiers[0], expected_revision=0
            )
        return str(raised.value).replace(student_id, "")

    assert get_error_text(other.student_id) == get_error_text("S99999")


def test_past_student_cannot_be_decided(study):
    with raises_user_error(InvalidInputError, "student_not_found"):
        decide_tier(study, get_past_table(study).ids[0], 1, reason="Late")
    assert decisions.get_decision_history(MEMBER, study) == []
