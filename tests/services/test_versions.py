"""A write from a stale form is rejected, and the write that it would undo is kept."""

from dataclasses import replace

import pytest

from core.errors import ConflictError
from core.policy.awards import AwardLimit, AwardPlan
from core.policy.costs import make_cost_matrix
from core.queries.training_data import get_column_choice, store_table
from core.services import analysis, awards, policy, scenarios
from core.storage.records import training
from core.storage.records.policy import Scenario
from core.storage.records.training import ColumnChoice
from core.training import job

FORMS = {
    "award plan": (
        awards.get_plan_version,
        awards.save_award_plan,
        lambda number: AwardPlan((0, 100, 200), AwardLimit(max_recipients=number)),
    ),
    "adopted costs": (
        policy.get_policy_version,
        policy.adopt_scenario,
        lambda number: Scenario("Costs", make_cost_matrix(3, number)),
    ),
    "column choice": (
        analysis.get_choice_version,
        analysis.save_column_choice,
        lambda number: ColumnChoice(number / 10),
    ),
    "tuning settings": (
        analysis.get_settings_version,
        analysis.start_tuning,
        lambda number: make_cost_matrix(3, number),
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_stale_form_changes_nothing(form, study, analyst, monkeypatch):
    monkeypatch.setattr(job, "start_job", lambda *arguments: None)
    get_version, save, make_value = FORMS[form]
    shown_version = get_version(analyst, study)
    save(analyst, study, make_value(2), expected_version=shown_version)
    contents = study.path.read_bytes()
    with pytest.raises(ConflictError) as raised:
        save(analyst, study, make_value(3), expected_version=shown_version)
    assert raised.value.identifier == "version_conflict"
    assert study.path.read_bytes() == contents
    save(analyst, study, make_value(3), expected_version=get_version(analyst, study))


def test_removal_spares_a_newer_scenario_of_the_same_name(study, analyst):
    scenarios.save_scenario(analyst, study, "Careful", make_cost_matrix(3, 2))
    shown_version = scenarios.get_scenario_version(scenarios.get_scenarios(analyst, study)[0])
    scenarios.remove_scenario(analyst, study, "Careful", expected_version=shown_version)
    scenarios.save_scenario(analyst, study, "Careful", make_cost_matrix(3, 9))
    with pytest.raises(ConflictError):
        scenarios.remove_scenario(analyst, study, "Careful", expected_version=shown_version)
    assert len(scenarios.get_scenarios(analyst, study)) == 1


@pytest.mark.parametrize("has_digest", [True, False])
def test_threshold_applies_only_to_the_data_it_was_set_for(has_digest, study, analyst):
    choice = ColumnChoice(0.5, forced_out=("income_family",))
    analysis.save_column_choice(analyst, study, choice)
    if not has_digest:  # as version 0.2.0 stores it
        study.write(training.COLUMN_CHOICE, choice)
    assert get_column_choice(study) == choice
    shown_version, table = (
        analysis.get_choice_version(analyst, study),
        study.read(training.TABLE),
    )

    frame = table.frame.copy()
    frame.loc[0, "income_family"] = 1234.0
    store_table(study, replace(table, frame=frame))
    assert get_column_choice(study) == replace(choice, threshold=None)
    assert analysis.get_expired_threshold(analyst, study) == 0.5
    with pytest.raises(ConflictError):
        analysis.save_column_choice(analyst, study, choice, expected_version=shown_version)

    store_table(study, table)
    assert get_column_choice(study) == choice
    assert analysis.get_expired_threshold(analyst, study) is None
