import numpy as np
import pytest

from core.policy.rules import Rule, find_rule_problems, find_strongest_rules
from tests.support.rosters import make_table


@pytest.mark.parametrize(
    ("cell", "covered"),
    [
        ("低保", True),
        ("孤儿、低保", True),
        ("残疾学生; 低保", True),
        ("非低保", False),
        ("低保边缘", False),
        (None, False),
    ],
)
def test_a_value_matches_whole_even_in_a_cell_that_lists_several(cell, covered):
    table = make_table(["a", "b"], kind=[cell, "other"])
    assert Rule("r", "some", "kind", ("低保",)).get_mask(table).tolist() == [covered, False]


def test_blank_matches_neither_yes_nor_no():
    table = make_table(["a", "b", "c"], orphan=[1.0, 0.0, np.nan])
    assert Rule("r", "some", "orphan", (1.0,)).get_mask(table).tolist() == [True, False, False]
    assert Rule("r", "some", "orphan", (0.0,)).get_mask(table).tolist() == [False, True, False]


def test_the_rule_with_the_highest_tier_wins_in_any_order():
    table = make_table(["a", "b", "c"])
    some, most = Rule("s", "some", None, ("a", "b")), Rule("m", "most", None, ("b",))
    assert find_strongest_rules([some, most], table).tolist() == [0, 1, -1]
    assert find_strongest_rules([most, some], table).tolist() == [1, 0, -1]


@pytest.mark.parametrize(
    ("rule", "expected_name"),
    [
        (Rule("r", "some", "absent", (1.0,)), "absent"),
        (Rule("r", "some", "blank", (1.0,)), "blank"),
        (Rule("r", "gone", None, ("a",)), "gone"),
    ],
)
def test_inapplicable_rule_is_reported(rule, expected_name):
    table = make_table(["a"], blank=[np.nan])
    assert find_strongest_rules([rule], table).tolist() == [-1]
    (problem,) = find_rule_problems([rule], table)
    assert expected_name in str(problem)
