"""The adopted costs."""

from dataclasses import replace

from ..errors import InvalidInputError
from ..i18n import message
from ..policy.costs import validate_cost_matrix
from ..storage.records import training
from ..storage.records.policy import MAX_SCENARIO_NAME_LENGTH, POLICY, Scenario
from ..storage.study import Study


def get_policy(study: Study) -> Scenario:
    return training.read_required(study, POLICY)


def validate_scenario(study: Study, scenario: Scenario) -> Scenario:
    """`scenario` with normalized whitespace in its name, if its matrix fits the study's tiers."""
    name = " ".join(scenario.name.split())
    if not 0 < len(name) <= MAX_SCENARIO_NAME_LENGTH:
        raise InvalidInputError(
            "invalid_scenario_name",
            message(
                "Give these costs a name of at most {most} characters.",
                most=MAX_SCENARIO_NAME_LENGTH,
            ),
        )
    cost_matrix = validate_cost_matrix(scenario.cost_matrix, len(get_policy(study).cost_matrix))
    return replace(scenario, name=name, cost_matrix=cost_matrix)
