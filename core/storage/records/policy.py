"""Stored cost matrices: the adopted policy and the saved scenarios."""

from dataclasses import dataclass

from ...arrays import FloatArray
from ..study import RecordKey


@dataclass(frozen=True, eq=False)
class Scenario:
    name: str  # empty for the study's initial cost matrix
    cost_matrix: FloatArray
    author: str = ""  # user name


POLICY = RecordKey("policy", Scenario)
SCENARIOS = RecordKey("scenarios", tuple[Scenario, ...])
MAX_SCENARIO_NAME_LENGTH = 60
