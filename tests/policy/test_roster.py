from dataclasses import replace

import numpy as np
import pytest

from core.explanation.sentences import describe_suggestion
from core.policy.roster import LatestDecisions, ReviewStatus
from core.policy.rules import Rule
from tests.support.rosters import make_roster

LOW_NEED, BORDERLINE, HIGH_NEED = [0.99, 0.01, 0], [0.84, 0.16, 0], [0, 0.1, 0.9]


@pytest.mark.parametrize(
    (
        "probabilities",
        "rule",
        "past_tier",
        "abstention_reason",
        "status",
        "suggested_tier",
        "is_clear",
    ),
    [
        (LOW_NEED, None, -1, 0, ReviewStatus.CLEAR, 0, True),
        (LOW_NEED, None, 0, 0, ReviewStatus.CLEAR, 0, True),
        (LOW_NEED, None, 1, 0, ReviewStatus.CHANGED, 0, False),
        (BORDERLINE, None, -1, 0, ReviewStatus.CLOSE_CALL, 0, False),
        (BORDERLINE, "some", -1, 0, ReviewStatus.BY_RULE, 1, True),
        (LOW_NEED, "some", 2, 0, ReviewStatus.BY_RULE, 1, False),
        (HIGH_NEED, "some", -1, 0, ReviewStatus.CLEAR, 2, True),
        (LOW_NEED, None, -1, 1, ReviewStatus.NEEDS_PERSON, -1, False),
        (LOW_NEED, "some", -1, 2, ReviewStatus.NEEDS_PERSON, -1, False),
        (LOW_NEED, "most", -1, 1, ReviewStatus.BY_RULE, 2, True),
    ],
)
def test_status_follows_rules_abstention_and_past_tier(
    probabilities, rule, past_tier, abstention_reason, status, suggested_tier, is_clear
):
    rules = [Rule("listed", rule, None, ("s0",))] if rule else []
    roster = make_roster(
        [probabilities], rules=rules, past_tiers=[past_tier], abstention_reasons=[abstention_reason]
    )
    case = roster.get_case(0)
    assert (case.status, case.suggested_tier, roster.is_clear[0]) == (
        status,
        suggested_tier,
        is_clear,
    )
    assert ("Suggested" in str(describe_suggestion(case))) == (
        status not in (ReviewStatus.BY_RULE, ReviewStatus.NEEDS_PERSON)
    )


def test_changed_cost_matrix_marks_the_decision_outdated():
    zeros = np.zeros(2, dtype=int)
    decided = LatestDecisions(np.array([1, 2]), zeros, zeros, zeros, zeros > 0)
    roster = replace(make_roster([LOW_NEED, BORDERLINE]), decisions=decided)
    updated = replace(make_roster([LOW_NEED, BORDERLINE], miss_cost=20), decisions=decided)
    assert not roster.is_outdated.any()
    assert (updated.is_outdated.tolist(), updated.effective_tier.tolist()) == (
        [False, True],
        [0, 0],
    )
