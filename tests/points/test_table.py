"""Conditions, totals, the file format and rules with thresholds."""

import itertools

import numpy as np
import pandas as pd
import pytest

from core.dataset.conditions import Condition
from core.dataset.points import PointsRow, PointsTable, validate_cutoffs
from core.demo.columns import APPLICANTS_PATH
from core.demo.points import EXAMPLE_POINTS_PATH
from core.errors import InvalidInputError
from core.ingestion import points_file
from core.ingestion.readers.sheet import Upload
from core.policy.rules import Rule, find_rule_problems
from tests.support.errors import raises_user_error
from tests.support.files import import_uploads, make_csv_upload, make_text_upload, make_xlsx_upload

STUDENTS = """id,income,single,kind,born
a,5999,是,低保、孤儿,2005-01-31
b,6000,否,非低保,2006-03-01
c,,是,孤儿,2007-05-20
d,12000,,Other,2006-02-14
"""
HEADER = "column,value,min,max,points,group,cap\n"


@pytest.fixture(scope="module")
def students():
    return import_uploads(make_text_upload(STUDENTS), identifier="id")


def parse_upload(upload, students):
    cells = points_file.read_points_cells(upload)
    return PointsTable(points_file.parse_points_rows(cells, students.table, students.config))


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ("income,,,6000,10\nincome,,6000,12000,4", [10, 4, 0, 0]),
        ("Income,,0.6万,,1.5", [0, 1.5, 0, 1.5]),
        ("single,yes,,,3\nsingle,0,,,-1", [3, -1, 3, 0]),
        ("kind,低保,,,8\nkind,孤儿,,,9\nkind,OTHER,,,1", [17, 0, 9, 1]),
        ("kind,低保,,,8,list\nkind,孤儿,,,9,list", [9, 0, 9, 0]),
        ("kind,低保,,,8,list,12\nkind,孤儿,,,9,list\nsingle,是,,,1", [13, 0, 10, 0]),
        ("born,,2006-03-01,,2", [0, 2, 2, 0]),
        ("income,,0,,0.1\nincome,,1,,0.7", [0.8, 0.8, 0, 0.8]),
    ],
)
def test_totals_and_their_file_round_trip(students, rows, expected):
    rows = "\n".join(row + "," * (6 - row.count(",")) for row in rows.splitlines())
    table = parse_upload(make_text_upload(HEADER + rows), students)
    assert table.compute_totals(students.table.frame).tolist() == expected
    exported = points_file.build_points_file(table.rows, students.table)
    assert parse_upload(make_csv_upload(exported), students) == table


def test_a_workbook_may_have_a_title_and_other_column_order(students):
    rows = [["Our table"], [], ["Points", "Column", "Max"], [7, "income", 6000]]
    table = parse_upload(make_xlsx_upload({"a": rows}), students)
    assert table.rows == (PointsRow(Condition("income", (), None, 6000), 7),)


@pytest.mark.parametrize(
    ("row", "identifier"),
    [
        ("wealth,,0,5,1,,", "unknown_column"),
        ("id,a,,,1,,", "unknown_column"),
        ("income,,9,5,1,,", "reversed_range"),
        ("income,3,0,5,1,,", "value_or_range_required"),
        ("kind,,0,5,1,,", "range_on_text"),
        ("single,maybe,,,1,,", "unreadable_value"),
        ("single,是,,,many,,", "points_not_a_number"),
        ("single,是,,,1,,5", "invalid_cap"),
    ],
)
def test_an_invalid_row_is_named_by_its_row_in_the_file(students, row, identifier):
    with raises_user_error(InvalidInputError, identifier, naming="Row 3"):
        parse_upload(make_text_upload(f"{HEADER}single,是,,,1,,\n{row}"), students)


def test_only_a_value_that_matches_nobody_is_reported(students):
    table = parse_upload(make_text_upload(f"{HEADER}kind,孤儿,,,1,,\nkind,烈士,,,1,,"), students)
    (warning,) = points_file.find_unmatched_rows(table, [2, 3], students.table)
    assert warning.arguments["row"] == 3


def test_every_row_of_the_example_applies_to_a_demo_applicant():
    applicants = import_uploads(Upload.from_path(APPLICANTS_PATH), identifier="student_id")
    table = parse_upload(Upload.from_path(EXAMPLE_POINTS_PATH), applicants)
    assert table.match_rows(applicants.table.frame).any(axis=1).all()


def test_cutoffs_must_rise_and_match_the_tiers():
    with raises_user_error(InvalidInputError, "cutoffs_out_of_order", naming="most"):
        validate_cutoffs((30, 20), ("none", "some", "most"))
    with raises_user_error(InvalidInputError, "wrong_cutoff_count"):
        validate_cutoffs((30,), ("none", "some", "most"))


@pytest.mark.parametrize("seed", range(12))
def test_total_range_matches_every_way_to_fill_the_blanks(seed):
    rng = np.random.default_rng(seed)
    limits = {"a": ("", None), "b": ("highest", None), "c": ("highest", None)}
    limits |= {"d": ("capped", 9.0), "e": ("capped", 9.0)}
    table = PointsTable(
        tuple(
            PointsRow(Condition(name, (), low, low + 2), float(rng.integers(minimum, 9)), *limit)
            for name, limit in limits.items()
            for minimum in [0 if limit[0] == "highest" else -4]
            for low in (0.0, 1.0)
        )
    )
    cells = np.where(rng.random((10, 5)) < 0.4, np.nan, rng.integers(4, size=(10, 5)))
    low, high = table.compute_total_range(pd.DataFrame(cells, columns=list(limits)))
    for index, row in enumerate(cells):
        filled = itertools.product(*(range(4) if np.isnan(cell) else [cell] for cell in row))
        totals = table.compute_totals(pd.DataFrame(filled, columns=list(limits)))
        assert (low[index], high[index]) == (totals.min(), totals.max())


def test_a_rule_needs_all_of_its_conditions(students):
    conditions = Condition("income", (), None, 6000.0), Condition("single", (1.0,))
    rule = Rule("r", "some", None, (), conditions)
    assert rule.get_mask(students.table).tolist() == [True, False, False, False]
    table = type(students.table)(students.table.frame.drop(columns="single"), (), ("none", "some"))
    assert find_rule_problems([rule], table)[0].arguments["column"] == "single"
