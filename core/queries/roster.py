"""The roster of every college, under the adopted costs and the rules."""

from dataclasses import replace

import numpy as np

from ..arrays import FloatArray, IntArray
from ..dataset.table import Table
from ..policy.cohort import Cohort
from ..policy.roster import Case, LatestDecisions, Roster
from ..storage.latest_decisions import get_latest_decisions
from ..storage.records.rules import RULES
from ..storage.study import Study
from . import cohorts
from .policy import get_policy
from .scorers import ModelScorer, get_scorer


def get_full_roster(study: Study, *, past: bool = False) -> Roster:
    """Return the roster of every college. A service must not return it to a screen."""
    with study.transaction(write=False):
        roster = get_undecided_roster(study, past)
        return attach_decisions(
            study, (past, None), roster, get_roster_decisions(study, roster, past)
        )


def simulate_case(study: Study, case: Case, table: Table, probabilities: FloatArray) -> Case:
    """Return the one row of `table` as a variant of `case`, under the same costs and rules."""
    zeros = np.zeros(1, dtype=np.int64)
    cohort = Cohort(table, probabilities, zeros + case.ensemble_index, zeros.astype(bool), zeros)
    rules = study.read(RULES) or ()
    return ModelScorer(study).build_roster(cohort, case.cost_matrix, rules).get_case(0)


def get_undecided_roster(study: Study, past: bool) -> Roster:
    scorer = get_scorer(study)
    cohort = scorer.get_cohort(past=past)
    policy, rules = get_policy(study), study.read(RULES) or ()
    return study.get_cached(
        ("assessed", past),
        (cohort, policy, rules),
        lambda: scorer.build_roster(cohort, policy.cost_matrix, rules),
    )


def get_roster_decisions(study: Study, roster: Roster, past: bool) -> LatestDecisions:
    return (
        roster.decisions
        if past
        else get_latest_decisions(study, cohorts.get_applicant_table(study))
    )


def attach_decisions(
    study: Study,
    cache_name: object,
    roster: Roster,
    decisions: LatestDecisions,
    rows: IntArray | None = None,
) -> Roster:
    return study.get_cached(
        ("roster", cache_name),
        (roster, decisions),
        lambda: replace(roster, decisions=decisions if rows is None else decisions.take(rows)),
    )
