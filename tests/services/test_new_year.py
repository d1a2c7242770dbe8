from dataclasses import replace

import numpy as np
import pytest

from core.evaluation.label_drift import describe_label_drift
from core.policy.awards import AwardPlan
from core.policy.costs import make_cost_matrix
from core.policy.rules import Rule
from core.queries import cohorts
from core.queries.imports import get_import_config, is_synthetic
from core.queries.policy import get_policy
from core.queries.training_data import get_past_table
from core.services import applicants, decisions, new_year, policy, review, rules
from core.storage.records import training
from core.storage.records.awards import AWARD_PLAN
from core.storage.records.job import Step
from core.storage.records.policy import SCENARIOS, Scenario
from core.storage.records.rules import RULES
from core.training import runner


@pytest.fixture
def decided_study(study, analyst):
    """The first 30 are given the highest tier one by one, and the clear rest in a batch."""
    roster = review.get_roster(analyst, study)
    ids, tiers = roster.cohort.table.ids, roster.cohort.tiers
    for student_id in ids[:30]:
        decisions.record_decision(
            analyst, study, student_id, tiers[2], expected_revision=0, reason="Visit"
        )
    decisions.confirm_clear_cases(
        analyst, study, dict(zip(ids, np.array(tiers)[roster.suggested_tier], strict=True))
    )
    return study


def test_new_year_copies_settings_and_labels_only_individual_decisions(
    decided_study, analyst, tmp_path
):
    past = get_past_table(decided_study)
    rules.save_rule(analyst, decided_study, Rule("Debt", past.tiers[1], "indebt", (1.0,)))
    policy.adopt_scenario(analyst, decided_study, Scenario("Careful", make_cost_matrix(3, 8)))
    decided_study.write(SCENARIOS, (Scenario("Lean", make_cost_matrix(3, 2)),))
    decided_study.write(AWARD_PLAN, AwardPlan((0, 2500, 5000), lottery_seed=7))
    decisions.lock_round(analyst, decided_study)
    before = decided_study.path.read_bytes()
    new_study = new_year.start_new_year(analyst, decided_study, tmp_path / "next.tierwise")
    assert decided_study.path.read_bytes() == before
    assert get_past_table(new_study).labels.tolist() == [*past.labels, *[2] * 30]
    assert (new_study.read(RULES), new_study.read(AWARD_PLAN)) == (
        decided_study.read(RULES),
        AwardPlan((0, 2500, 5000)),
    )
    assert (get_policy(new_study).name, new_study.read(SCENARIOS)[0].name) == ("Careful", "Lean")
    assert (
        get_import_config(new_study).category_labels
        == get_import_config(decided_study).category_labels
        != {}
    )
    assert is_synthetic(new_study)
    assert not decisions.is_locked(new_study)
    assert (
        len(cohorts.get_applicant_table(new_study)),
        decisions.get_decision_history(analyst, new_study),
    ) == (0, [])


def test_batch_decisions_can_become_labels_and_drift_is_reported(decided_study, analyst, tmp_path):
    assert any(
        "30 of 30 (100%)" in str(text)
        for text in new_year.preview_new_year(analyst, decided_study).drift_messages
    )
    new_study = new_year.start_new_year(
        analyst, decided_study, tmp_path / "next.tierwise", with_batches=True
    )
    decided = (review.get_roster(analyst, decided_study).decided_tier >= 0).sum()
    assert decided > 30  # the batch added some
    assert len(get_past_table(new_study)) == 900 + decided


def test_sampling_noise_is_not_label_drift():
    assert describe_label_drift("ab", np.array([700, 300]), np.array([6, 4])) == []
    assert describe_label_drift("ab", np.array([70_000, 30_000]), np.array([68_000, 32_000])) == []
    assert len(describe_label_drift("ab", np.array([700, 300]), np.array([500, 500]))) == 2


@pytest.mark.slow
def test_batch_decision_remains_the_past_tier(decided_study, analyst, tmp_path):
    roster = review.get_roster(analyst, decided_study)
    confirmed_case = roster.get_case(
        np.flatnonzero(roster.decisions.in_batch & (roster.decided_tier > 0))[0]
    )
    low_need_table = roster.get_case(roster.cohort.probabilities[:, 0].argmax()).table
    decided_study.write(
        training.SETTINGS, training.TrainingSettings(make_cost_matrix(3), n_trials=1)
    )
    second = new_year.start_new_year(analyst, decided_study, tmp_path / "second.tierwise")
    third = new_year.start_new_year(analyst, second, tmp_path / "third.tierwise")
    applicants.add_applicants(
        analyst,
        third,
        replace(
            low_need_table, frame=low_need_table.frame.assign(student_id=confirmed_case.student_id)
        ),
    )
    runner.run_steps(third, [Step.SEARCH, Step.MODEL], lambda step, progress: None)
    returning = review.get_roster(analyst, third)
    assert (returning.past_tier[0], returning.is_lowered[0]) == (confirmed_case.decided_tier, True)
