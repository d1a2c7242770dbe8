import numpy as np
import pandas as pd
import pytest

from core.dataset.table import Column, ColumnKind, ColumnRole, Table
from core.ingestion.config import ImportConfig
from core.ingestion.profiling import profile_columns
from core.ingestion.reconfiguration import reconfigure_table
from tests.support.files import generate_students
from tests.support.importing import import_frame

NAME_CASES = [
    ({"姓名": "李明", "姓名（监护人）": "李父", "姓名 (2)": "李叔"}, "李明"),
    ({"姓名（监护人）": "李父", "姓名": "李明"}, "李明"),
    ({"姓名": "李父", "学生姓名": "李明"}, "李明"),
    ({"姓名（父亲）": "李父"}, ""),
    ({"first_name": "Ann", "last_name": "Lee", "name": "Bo Lee"}, "Ann Lee"),
    ({"name": "Ann Lee", "first_name": "Ann", "last_name": "Lee"}, "Ann Lee"),
    ({"Name": "Ann", "Surname": "Lee"}, "Ann Lee"),
    ({"姓": "李", "名": "明"}, "李明"),
]


@pytest.mark.parametrize(("cells", "expected_name"), NAME_CASES)
def test_import_selects_the_students_own_name(cells, expected_name):
    table = import_frame(generate_students().assign(**cells)).table
    assert set(table.names) == {expected_name}
    assert tuple(column.name for column in table.get_columns(ColumnRole.NAME)) == table.name_parts
    assert not {column.name for column in table.predictors} & {*cells}


@pytest.mark.parametrize(("cells", "expected_name"), NAME_CASES)
def test_stored_table_with_several_name_roles_gives_the_students_own_name(cells, expected_name):
    columns = tuple(Column(name, ColumnKind.TEXT, ColumnRole.NAME) for name in cells)
    assert Table(pd.DataFrame([cells]), columns).names.tolist() == [expected_name]


def test_chosen_name_and_class_replace_the_inferred_ones():
    cells = {"name": "A. Lee", "first_name": "Ann", "last_name": "Lee", "班级": "一班", "z": "二班"}
    result = import_frame(generate_students().assign(**cells))
    choices = ImportConfig(name_column="first_name", class_column="z")
    table, _findings = reconfigure_table(result.table, choices, result.findings)
    assert (table.names[0], table.classes[0]) == ("Ann Lee", "二班")
    assert table.get_column("name").role is ColumnRole.IGNORED
    table, _findings = reconfigure_table(table, ImportConfig(name_column="", class_column=""), ())
    assert (table.name_column, table.class_column, table.names[0]) == (None, None, "")


@pytest.mark.parametrize("header", ["班级", "class"])
def test_class_that_resembles_a_date_is_text(header):
    classes = [f"2023-{number}" for number in range(1, 13)] * 25
    assert (
        import_frame(generate_students().assign(**{header: classes})).table.classes.tolist()
        == classes
    )


def test_class_stored_as_a_date_is_recovered():
    days = (pd.Timestamp("2023-01-01") - pd.Timestamp(0)).days
    table = Table(
        pd.DataFrame({"班级": [days, np.nan]}),
        (Column("班级", ColumnKind.DATE, ColumnRole.IGNORED),),
    )
    assert table.classes.tolist() == ["2023-1", ""]


def test_profiles_quote_no_name():
    table = import_frame(generate_students().assign(父亲姓名="李父")).table
    assert not any("李父" in str(profile.summary) for profile in profile_columns(table))
