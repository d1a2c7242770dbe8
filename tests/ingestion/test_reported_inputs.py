"""The synthetic files in `samples`, each of which shows one kind of misreading."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from core.auth.users import get_local_user
from core.dataset.table import ROW_NUMBER_COLUMN
from core.errors import InvalidInputError
from core.ingestion.card_logs.streaming import summarize_logs
from core.ingestion.config import NO_COLUMN, ImportConfig
from core.ingestion.pipeline import ingest_uploads
from core.ingestion.readers.sheet import Upload
from core.ingestion.report import ChangeType
from core.policy.costs import make_cost_matrix
from core.reporting.score_table import build_score_table
from core.services import applicants, review, training
from core.storage.records.training import TrainingSettings
from core.storage.study import Study
from tests.support.files import get_findings_by_check, make_text_upload

SAMPLE_DIRECTORY = Path(__file__).parent / "samples"
ENGLISH_CONFIG = ImportConfig("student_id", "tier", ("common", "poorer", "poorest"))
CHINESE_CONFIG = ImportConfig("学号", "认定等级", ("一般", "困难", "特别困难"))
INCOME = "家庭年收入"


def load_uploads(*names):
    return [Upload.from_path(SAMPLE_DIRECTORY / name) for name in names]


@pytest.fixture(params=["clean", "upload"])
def import_samples(request):
    """Import as `tierwise clean` does, and as the Data screen does."""
    is_clean = request.param == "clean"
    config = ImportConfig(ROW_NUMBER_COLUMN if is_clean else None, NO_COLUMN)
    return lambda *names: ingest_uploads(load_uploads(*names), config, keep_private=is_clean)


def get_listed_rows(result, change):
    entries = result.report.locations.join(result.report.changes, on="entry")
    return sorted(entries["row"][entries["change"] == change])


def get_predictor_names(result):
    return {column.name for column in result.table.predictors}


@pytest.mark.parametrize(
    ("name", "column", "expected_by_index"),
    [
        ("units/unit-row-two-sheets.xlsx", INCOME, {0: 12900, 6: 19000}),
        ("units/unit-row.csv", INCOME, {0: 1.2, 2: 1.8, 5: 0.8}),
        ("units/unit-in-header.csv", f"{INCOME}(万)", {0: 1.2, 2: 1.8}),
        ("containers/html-hidden-text.xls", INCOME, {1: 13700}),
        ("containers/html-hidden-text.xls", "家庭人口", {2: 5}),
        ("containers/zero-format-ids.xlsx", "学号", {0: "00120301"}),
        ("containers/merged-cells.ods", "学院", dict(enumerate(["文学院"] * 3 + ["理学院"] * 3))),
        ("containers/decimal-ids.parquet", "学号", {0: "202600000000000001"}),
        ("values/chinese-decimal.csv", INCOME, {1: 15000, 4: 23000}),
        ("values/mixed-numerals.csv", INCOME, {1: 141000, 2: 12500, 3: 12000}),
        ("values/names-and-class.csv", "first_name", {0: "Na", 1: "Nan", 2: "Nat"}),
        ("values/names-and-class.csv", "班级", {0: "2023-1"}),
        ("values/na-category.csv", "home_region", {0: "EU", 3: "NA"}),
    ],
)
def test_cells_have_the_expected_values(import_samples, name, column, expected_by_index):
    values = import_samples(name).table.frame[column]
    assert {index: values[index] for index in expected_by_index} == expected_by_index


@pytest.mark.parametrize(
    ("name", "change", "expected_rows"),
    [
        ("units/bare-number.csv", ChangeType.UNREADABLE, [4, 9]),
        ("units/percent-format.xlsx", ChangeType.UNREADABLE, [5, 6, 7]),
        ("containers/formula-zero.xlsx", ChangeType.UNCALCULATED, [2, 3, 4, 5, 6, 7]),
        ("containers/formula-blank.xlsx", ChangeType.UNCALCULATED, [4, 6]),
    ],
)
def test_doubtful_cells_are_unknown_and_listed(import_samples, name, change, expected_rows):
    result = import_samples(name)
    values = result.table.frame.drop(columns=ROW_NUMBER_COLUMN, errors="ignore").iloc[:, -1]
    assert get_listed_rows(result, change) == expected_rows
    assert (np.flatnonzero(values.isna()) + 2).tolist() == expected_rows


def test_hidden_rows_and_columns_are_listed(import_samples):
    result = import_samples("containers/hidden.xlsx")
    assert get_listed_rows(result, ChangeType.HIDDEN_ROW) == [3, 5]
    assert "D (家庭人口)" in get_findings_by_check(result)["hidden"]


def test_tick_equals_yes(import_samples):
    values = import_samples("values/ticks.csv").table.frame["是否贷款"]
    assert values[36] == values[0] != values[1]


def test_amounts_among_answers_are_listed(import_samples):
    result = import_samples("values/yes-and-amounts.csv")
    assert "unreadable" in get_findings_by_check(result)
    assert not {1, 100_000} <= set(result.table.frame["是否贷款"])


@pytest.mark.parametrize(
    ("name", "student_count"),
    [
        ("containers/html-nested-table.xls", 6),
        ("sheets/wider-sheet.xlsx", 24),
        ("sheets/narrower-sheet.xlsx", 300),
        ("sheets/tag-row.csv", 8),
        ("sheets/question-rows.csv", 8),
        ("sheets/row-names.tsv", 6),
    ],
)
def test_every_student_is_read_once(import_samples, name, student_count):
    assert len(import_samples(name).table) == student_count


@pytest.mark.parametrize(
    ("name", "identifier", "row"),
    [
        ("encodings/gbk-cut.csv", "undecodable_text", 7),
        ("encodings/gbk-cut-card-log.csv", "undecodable_text", 5),
        ("encodings/utf8-cut.csv", "undecodable_text", 7),
        ("encodings/gbk-yuan.csv", "garbled_text", 2),
    ],
)
def test_undecodable_file_is_refused_with_its_row(import_samples, name, identifier, row):
    with pytest.raises(InvalidInputError, match=f"row {row}:.*--encoding") as error:
        import_samples(name)
    assert error.value.identifier == identifier


def test_undecodable_card_log_is_refused_with_its_row():
    with pytest.raises(InvalidInputError, match=r"row 5:.*--encoding"):
        summarize_logs([SAMPLE_DIRECTORY / "encodings/gbk-cut-card-log.csv"])


@pytest.mark.parametrize("name", ["xml2003-comment.xls", "xml2003-cdata.xls"])
def test_excel_2003_xml_is_refused(import_samples, name):
    with pytest.raises(InvalidInputError, match="xlsx") as error:
        import_samples(f"containers/{name}")
    assert error.value.identifier == "unsupported_format"


@pytest.mark.parametrize(
    ("name", "student_count", "meal_count", "meal_mean"),
    [
        ("reversals.csv", 2, 12, 7),
        ("refund-status.csv", 2, 12, 7),
        ("top-up.csv", 2, 12, 7),
        ("balance-column.csv", 2, 12, 7),
        ("repeated.csv", 2, 12, 7),
        ("newline-header.csv", 2, 12, 7),
        ("mixed-signs.csv", 3, 20, None),
        ("quoted-newlines.csv.gz", 40, 700, None),
    ],
)
def test_card_log_gives_the_expected_meals(name, student_count, meal_count, meal_mean):
    streamed, _findings = summarize_logs([SAMPLE_DIRECTORY / "card-logs" / name])
    roster = "".join(
        f"{student},{9000 + index}\n" for index, student in enumerate(streamed.iloc[:, 0])
    )
    uploads = [make_text_upload(f"学号,{INCOME}\n{roster}"), *load_uploads(f"card-logs/{name}")]
    uploaded = ingest_uploads(uploads, ImportConfig(label=NO_COLUMN)).table.frame
    for frame in (streamed, uploaded):
        assert frame["meal_count"].astype(float).tolist() == [meal_count] * student_count
        assert meal_mean is None or set(frame["meal_mean"].astype(float)) == {meal_mean}


def test_card_log_guesses_and_repeats_are_reported():
    for name, expected_text in [("balance-column.csv", "交易金额"), ("repeated.csv", "T1000")]:
        result = ingest_uploads(
            load_uploads("card-logs/roster.csv", f"card-logs/{name}"), ImportConfig(label=NO_COLUMN)
        )
        assert any(expected_text in str(finding.text) for finding in result.findings)


@pytest.mark.parametrize(
    "config", [ENGLISH_CONFIG, ImportConfig(label="tier")], ids=["train", "upload"]
)
@pytest.mark.parametrize(
    ("name", "excluded_names"),
    [
        ("leaks/grant-amounts.csv", {"grant_paid"}),
        ("leaks/copy-one-stray.csv", {"class_tier"}),
        ("leaks/copy-codes.csv", {"class_level"}),
        ("privacy/remarks-and-groups.csv", {"XB", "nationality", "宗教信仰"}),
    ],
)
def test_leaks_and_protected_columns_do_not_predict(config, name, excluded_names):
    result = ingest_uploads(load_uploads(name), config)
    assert excluded_names <= set(result.table.frame) - get_predictor_names(result)
    assert "income_family" in get_predictor_names(result)


def test_pandas_index_is_no_column(import_samples):
    frame = import_samples("containers/pandas-index.parquet").table.frame
    assert not [name for name in frame if "index" in name]


def test_rent_of_returning_students_predicts():
    result = ingest_uploads(
        load_uploads("leaks/rent-2024.csv", "leaks/rent-2025.csv"), ImportConfig()
    )
    assert "rent" in get_predictor_names(result)
    assert result.table.group_column is None


def test_remarks_keep_no_phone_or_id_number():
    result = ingest_uploads(load_uploads("privacy/remarks-and-groups.csv"), ENGLISH_CONFIG)
    remarks = result.table.frame["remark"]
    assert not remarks[~remarks.str.endswith("is ordinary")].str.contains(r"\pN").any()


@pytest.mark.parametrize(
    "names", [["phone-identifier.csv"], ["national-id-1.csv", "national-id-2.csv"]]
)
def test_private_number_is_not_the_identifier(names):
    table = ingest_uploads(
        load_uploads(*(f"privacy/{name}" for name in names)), ImportConfig()
    ).table
    assert (table.identifier, len(table)) == ("matric", 60)
    assert not {"parent", "身份证号"} & set(table.frame)


def test_name_is_the_students_own():
    table = ingest_uploads(load_uploads("screens/guardian-names.csv"), ImportConfig()).table
    assert table.names[:2].tolist() == ["李洋娜", "吴平霞"]


def train_study(directory, name, config):
    settings = TrainingSettings(make_cost_matrix(3), 2, 0)
    result = ingest_uploads(load_uploads(name), config)
    study = training.create_or_resume_study(
        get_local_user(), directory / "a.tierwise", result, settings
    )
    training.run_training(get_local_user(), study, lambda step, fraction: None)
    return study


@pytest.fixture(scope="module")
def chinese_study(tmp_path_factory):
    return train_study(tmp_path_factory.mktemp("zh"), "past-zh.csv", CHINESE_CONFIG)


@pytest.fixture(scope="module")
def english_study(tmp_path_factory):
    """past-en.csv with the column grant_paid, which must make no difference."""
    return train_study(tmp_path_factory.mktemp("en"), "leaks/grant-amounts.csv", ENGLISH_CONFIG)


def score_sample(study, name):
    """Return the table and the warnings that `tierwise score` prints."""
    user = get_local_user()
    table, findings = applicants.read_applicant_files(user, study, load_uploads(name))
    findings += applicants.compare_with_past(user, study, table)
    scores = build_score_table(review.assess_table(user, study, table))
    return scores.set_index(table.identifier), " ".join(str(finding.text) for finding in findings)


@pytest.mark.slow
def test_applicants_under_a_unit_row_are_scored_in_the_stored_unit(chinese_study):
    scores, _warnings = score_sample(chinese_study, "units/unit-row-applicants.xlsx")
    tier_counts = scores.loc["S01060":"S01079", "model_tier"].value_counts()
    assert len(tier_counts) == 3
    assert tier_counts.between(5, 9).all()


@pytest.mark.slow
def test_tiny_income_needs_a_person_and_unseen_category_is_named(chinese_study):
    scores, warnings = score_sample(chinese_study, "units/unseen-and-tiny.csv")
    assert scores.loc["N07", "status"] == "needs a person" != scores.loc["N06", "status"]
    assert "城填" in warnings


@pytest.mark.slow
@pytest.mark.parametrize(("name", "is_questioned"), [("yearly", True), ("monthly", False)])
def test_late_incomes_in_another_period_need_a_person(english_study, name, is_questioned):
    scores, warnings = score_sample(english_study, f"units/late-{name}.csv")
    assert ("income_family" in warnings) == is_questioned
    assert (scores["status"] == "needs a person").tolist() == [is_questioned] * 5


@pytest.mark.slow
def test_upload_in_another_period_requires_confirmation(english_study, tmp_path):
    user, study = get_local_user(), Study.open(Path(shutil.copy(english_study.path, tmp_path)))
    table, _findings = applicants.read_applicant_files(
        user, study, load_uploads("units/late-yearly.csv")
    )
    with pytest.raises(InvalidInputError) as error:
        applicants.add_applicants(user, study, table)
    assert error.value.identifier == "warnings_not_confirmed"


@pytest.mark.slow
def test_applicants_on_a_narrower_sheet_are_scored(english_study):
    assert len(score_sample(english_study, "sheets/narrower-applicants.xlsx")[0]) == 100


@pytest.mark.slow
def test_amount_paid_does_not_change_the_scores(english_study):
    scores, _warnings = score_sample(english_study, "leaks/grant-applicants.csv")
    assert scores.equals(score_sample(english_study, "applicants-en.csv")[0])
    assert 60 <= (scores["model_tier"] == "poorest").sum() <= 96


@pytest.mark.slow
def test_student_with_no_known_fact_gets_no_tier(english_study):
    scores, _warnings = score_sample(english_study, "screens/nothing-known.csv")
    assert set(scores["status"]) == {"needs a person"}
    assert set(scores["suggested_tier"].fillna("")) == {""}
