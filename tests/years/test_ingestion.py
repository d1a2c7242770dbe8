import numpy as np
import pandas as pd
import pytest

from core.dataset.table import SOURCE_YEAR_COLUMN, ColumnRole
from core.dataset.years import find_year_in_name, parse_year
from core.errors import InvalidInputError
from core.ingestion.config import NO_COLUMN, ImportConfig
from core.ingestion.config_editing import assign_roles
from core.ingestion.pipeline import ingest_later_uploads, ingest_uploads
from core.ingestion.reconfiguration import reconfigure_table
from tests.support.files import make_csv_upload, make_xlsx_upload

CONFIG = ImportConfig("id", "tier", ("low", "high"))
YEARS = [2023] * 20 + [2024] * 20


def make_frame(**columns):
    rng = np.random.default_rng(0)
    ids = [f"S{index % 20}" for index in range(40)]
    facts = {"income": rng.integers(5000, 9000, 40), "tier": rng.choice(CONFIG.tiers, 40)}
    return pd.DataFrame({"id": ids, **facts, **columns})


def ingest_frame(frame, config=CONFIG):
    return ingest_uploads([make_csv_upload(frame)], config)


def make_yearly_uploads(frame, prefix):
    return [
        make_csv_upload(frame[20:], f"{prefix}2024.csv"),
        make_csv_upload(frame[:20], f"{prefix}2023.csv"),
    ]


@pytest.mark.parametrize(
    "text",
    [
        *("2025", "2025.0", "２０２５", "2025-2026", "2025 – 26", "2025/26", "25/26", "AY2025-26"),
        *("2025学年", "2025-2026学年", "2025年度", "2025至2026学年度", "2025-2026-1"),
    ],
)
def test_year_notations_give_the_starting_year(text):
    assert parse_year(text) == 2025


@pytest.mark.parametrize(
    "text", ["", "25", "205", "20255", "2025-2027", "2025-1", "2025级", "2O25"]
)
def test_other_text_is_not_a_year(text):
    assert parse_year(text) is None


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("past_2024.csv", 2024),
        ("2024-2025学年认定.xlsx", 2024),
        ("2022级", None),
        ("class of 2026", None),
        ("export 2025-09-01.csv", None),
        ("export_20250901.csv", None),
        ("2021-2024.csv", None),
    ],
)
def test_year_in_a_file_name(name, expected):
    assert find_year_in_name(name) == expected


@pytest.mark.parametrize(
    ("header", "template"),
    [("学年", "{0}"), ("Academic Year", "{0}/{2}"), ("年度", "{0}年"), ("when", "{0}-{1}")],
)
def test_year_column_is_guessed_and_does_not_predict(header, template):
    cells = [template.format(year, year + 1, year - 1999) for year in YEARS]
    table = ingest_frame(make_frame(**{header: cells})).table
    assert table.years.tolist() == YEARS
    assert [column.name for column in table.predictors] == ["income"]


@pytest.mark.parametrize(
    "columns", [{"入学年份": YEARS}, {"birth_year": YEARS}, {"rent": YEARS}, {"year": [1, 2] * 20}]
)
def test_similar_columns_are_not_guessed(columns):
    assert ingest_frame(make_frame(**columns)).table.year_column is None


@pytest.mark.parametrize(("cell", "identifier"), [("2O24", "unreadable_year"), ("", "blank_year")])
def test_invalid_year_error_names_the_row_and_value(cell, identifier):
    with pytest.raises(InvalidInputError) as caught:
        ingest_frame(make_frame(year=[*YEARS[:30], cell, *YEARS[31:]]))
    assert caught.value.identifier == identifier
    assert "row 32" in str(caught.value.message)
    assert cell in str(caught.value.message)


def test_ignoring_the_guessed_column_leaves_no_year():
    frame = make_frame(year=YEARS)
    config = assign_roles(CONFIG, ingest_frame(frame), ignored=["year"])
    table = ingest_frame(frame, config).table
    assert (table.year_column, table.get_column("year").role) == (None, ColumnRole.IGNORED)


def test_years_come_from_file_names():
    table = ingest_uploads(make_yearly_uploads(make_frame(), "past-"), CONFIG).table
    assert table.year_column == SOURCE_YEAR_COLUMN
    assert table.years.tolist() == YEARS[::-1]


def test_years_come_from_sheet_names():
    frame = make_frame()
    header, rows = [*frame], frame.to_numpy().tolist()
    sheets = {"2023学年": [header, *rows[:20]], "2024学年": [header, *rows[20:]]}
    table = ingest_uploads([make_xlsx_upload(sheets, "export 2026.xlsx")], CONFIG).table
    assert table.years.tolist() == YEARS


def test_files_of_several_years_are_joined_year_by_year():
    frame = make_frame()
    uploads = make_yearly_uploads(frame[["id", "tier"]], "tiers")
    uploads += make_yearly_uploads(frame[["id", "income"]], "incomes")[::-1]
    table = ingest_uploads(uploads, CONFIG).table.sort_by_year()
    assert table.frame["income"].tolist() == frame["income"].tolist()


def test_card_logs_are_summarized_year_by_year():
    frame = make_frame(year=YEARS)
    log = frame[["id"]].assign(time="12:05", amount=np.where(frame["year"] == 2023, 7, 9))
    logs = [
        make_csv_upload(rows.loc[rows.index.repeat(15)], f"cards-{year}.csv")
        for year, rows in log.groupby(frame["year"])
    ]
    table = ingest_uploads([make_csv_upload(frame), *logs], CONFIG).table
    assert table.frame["meal_mean"].tolist() == log["amount"].tolist()


def test_applicants_may_omit_the_year_or_use_another_notation():
    config = ingest_frame(make_frame(year=YEARS)).config
    applicants = make_frame()[:2].drop(columns="tier")
    uploads = [make_csv_upload(applicants), make_csv_upload(applicants.assign(year="2025/26"))]
    omitted, written = (ingest_later_uploads([upload], config).table.years for upload in uploads)
    assert np.isnan(omitted).all()
    assert written.tolist() == [2025, 2025]


def test_stored_numeric_column_can_become_the_year():
    table = ingest_frame(make_frame(batch=YEARS)).table
    changed, _ = reconfigure_table(table, ImportConfig(year_column="batch"), ())
    assert changed.years.tolist() == YEARS
    restored, _ = reconfigure_table(changed, ImportConfig(year_column=NO_COLUMN), ())
    assert restored.get_column("batch").role is ColumnRole.IGNORED


def test_config_of_files_with_no_year_finds_one_in_later_files():
    config = ingest_frame(make_frame()).config
    assert ingest_frame(make_frame(year=YEARS), config).table.years.tolist() == YEARS
