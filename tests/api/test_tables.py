import numpy as np
import pandas as pd
import pytest

from core.api.costs import make_cost_matrix
from core.api.estimators import TierClassifier
from core.api.tables import read_table
from core.demo import columns
from core.errors import InvalidInputError

STUDENTS = """student_id,name,phone,income,housing,tier
001,Ann Lee,13800138000,"2,400",rented,high
002,Bo Chen,13800138001,1万,owned,low
001,Ann Lee,13800138000,,rented,high
003,Cy Wu,13800138002,900,,
004,Di Ma,13800138003,700,owned,low
"""


@pytest.fixture
def path(tmp_path):
    path = tmp_path / "students.csv"
    path.write_text(STUDENTS, encoding="utf-8")
    return path


def test_read_table_returns_cleaned_predictors_ordered_labels_and_groups(path):
    table = read_table(
        str(path), id_column="student_id", label_column="tier", tiers=["low", "high"]
    )
    assert table.X.index.tolist() == ["001", "002", "001", "003", "004"]
    assert table.X.columns.tolist() == ["income", "housing"]
    np.testing.assert_array_equal(table.X["income"], [2400, 10_000, np.nan, 900, 700])
    assert table.X["housing"].cat.codes.tolist() == [1, 0, 1, -1, 0]
    assert table.y.cat.ordered
    assert table.y.cat.codes.tolist() == [1, 0, 1, -1, 0]
    assert pd.factorize(table.groups)[0].tolist() == [0, 1, 0, 2, 3]
    assert any("phone" in finding for finding in table.findings)


def test_labels_without_tiers_cannot_be_fitted_in_an_inferred_order(path):
    table = read_table([path], label_column="tier")
    is_labeled = table.y.notna()
    with pytest.raises(InvalidInputError) as error:
        TierClassifier().fit(table.X[is_labeled], table.y[is_labeled])
    assert error.value.identifier == "unordered_labels"


def test_numeric_tiers_keep_the_given_order(tmp_path):
    (tmp_path / "a.csv").write_text("id,income,Target\na,10,1.0\nb,30,4.0\nc,25,4.0\n")
    table = read_table(tmp_path / "a.csv", label_column="Target", tiers=np.array([4, 1]))
    assert table.y.cat.codes.tolist() == [1, 0, 0]


def test_unlabeled_file_keeps_constant_columns_but_no_private_ones(tmp_path):
    (tmp_path / "a.csv").write_text("student_id,phone,income,debt\n001,13800138000,900,\n")
    table = read_table(tmp_path / "a.csv", id_column="student_id")
    assert table.X.columns.tolist() == ["income", "debt"]
    assert table.y.isna().all()


def test_applicants_have_the_same_predictors_as_past_students():
    past = read_table(columns.PAST_STUDENTS_PATH, tiers=columns.TIERS)
    assert read_table(columns.APPLICANTS_PATH).X.columns.tolist() == past.X.columns.tolist()
    assert past.y.notna().all()


def test_cost_matrix_charges_miss_cost_for_each_tier_too_low():
    assert make_cost_matrix(3, miss_cost=4).tolist() == [[0, 1, 2], [4, 0, 1], [8, 4, 0]]
    with pytest.raises(ValueError, match="tier_count"):
        make_cost_matrix(1)
