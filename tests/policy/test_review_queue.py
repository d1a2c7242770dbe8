from dataclasses import replace

import numpy as np
import pytest

from core.policy.review_queue import DecisionState, QueueFilter, ReviewQueue
from core.policy.roster import LatestDecisions, ReviewStatus
from tests.support.rosters import make_roster

LOW_NEED, BORDERLINE, HIGH_NEED = [0.99, 0.01, 0], [0.84, 0.16, 0], [0, 0.1, 0.9]


@pytest.fixture
def roster():
    roster = make_roster(
        [LOW_NEED, HIGH_NEED, BORDERLINE, LOW_NEED, LOW_NEED],
        past_tiers=[-1, 0, -1, 2, -1],
        abstention_reasons=[0, 0, 0, 0, 1],
        name=["An (Li)", "Bo", "张三", "Di", None],
        college=["x", "y", "x", "y", "x"],
    )
    tiers = np.array([-1, -1, -1, 1, -1])
    return replace(
        roster, decisions=LatestDecisions(tiers + 1, tiers, tiers * 0, tiers * 0, tiers > 5)
    )


@pytest.mark.parametrize(
    ("queue_filter", "expected_rows"),
    [
        (QueueFilter(), [4, 3, 2, 1, 0]),
        (QueueFilter(search="an (l"), [0]),
        (QueueFilter(search="张"), [2]),
        (QueueFilter(search=" Ｓ１"), [1]),
        (
            QueueFilter(colleges=("x",), statuses=(ReviewStatus.CLEAR, ReviewStatus.CLOSE_CALL)),
            [2, 0],
        ),
        (QueueFilter(tiers=(1,)), [3]),
        (QueueFilter(decision_state=DecisionState.UNDECIDED), [4, 2, 1, 0]),
        (QueueFilter(decision_state=DecisionState.OUTDATED), []),
    ],
)
def test_queue_is_filtered_and_sorted_by_priority(roster, queue_filter, expected_rows):
    assert ReviewQueue.from_roster(roster, queue_filter).rows.tolist() == expected_rows


def test_navigation_from_an_excluded_row(roster):
    queue = ReviewQueue.from_roster(roster, QueueFilter(colleges=("x",)))
    assert (queue.get_position(3), queue.get_previous_row(3), queue.get_next_row(3)) == (None, 4, 2)
    assert (queue.get_position(0), queue.get_next_row(0), queue.get_next_undecided_row(0)) == (
        3,
        None,
        4,
    )
    assert ReviewQueue.from_roster(roster, QueueFilter()).get_next_undecided_row(4) == 2
