from dataclasses import replace

import pytest

from benchmarks.drivers.product import run_tierwise
from core.auth.users import User, UserRole, get_local_user
from core.dataset.table import UNLABELED, ColumnRole
from core.errors import AccessDeniedError, RoundLockedError, UserError
from core.ingestion.config import ImportConfig
from core.ingestion.pipeline import ingest_later_uploads, ingest_uploads
from core.policy.costs import make_cost_matrix
from core.queries.imports import get_import_config
from core.queries.training_data import get_data_digest
from core.services import applicants, data
from core.storage.records import training
from core.storage.records.decisions import LOCKED
from tests.support.files import generate_students, make_csv_upload


@pytest.fixture
def saved_study(analyst, tmp_path):
    result = ingest_uploads([make_csv_upload(generate_students())], ImportConfig())
    return data.create_study(
        analyst, tmp_path / "a.tierwise", result, training.TrainingSettings(make_cost_matrix(3))
    )


def revise_column(user, study, name, **changes):
    column = training.read_required(study, training.TABLE).get_column(name)
    data.update_columns(
        user,
        study,
        ImportConfig(columns=(replace(column, **changes),)),
        data.get_settings_version(get_local_user(), study),
    )


def test_role_invalidates_results_and_title_does_not(analyst, saved_study):
    before = get_data_digest(saved_study)
    revise_column(analyst, saved_study, "means", title="Income", unit="yuan")
    assert data.get_table(analyst, saved_study).get_column("means").display_name == "Income"
    assert get_data_digest(saved_study) == before
    revise_column(analyst, saved_study, "means", role=ColumnRole.IGNORED)
    assert get_data_digest(saved_study) != before
    applicant_import = ingest_later_uploads(
        [make_csv_upload(generate_students(seed=1).drop(columns="means"))],
        get_import_config(saved_study),
    )
    assert applicant_import.table.columns == data.get_table(analyst, saved_study).columns


def assert_rejected(identifier, function, *args, **kwargs):
    with pytest.raises(UserError) as error:
        function(*args, **kwargs)
    assert error.value.identifier == identifier


def replace_past(user, study, frame, version=None):
    result = ingest_uploads([make_csv_upload(frame)], ImportConfig())
    data.replace_past_students(
        user, study, result, version or data.get_settings_version(get_local_user(), study)
    )


def add_applicants(user, study):
    table, _findings = applicants.read_applicant_files(
        user, study, [make_csv_upload(generate_students(20, seed=1))]
    )
    applicants.add_applicants(user, study, table)
    return table


def test_invalid_column_settings_are_rejected(analyst, saved_study):
    assert_rejected(
        "text_column_as_number", revise_column, analyst, saved_study, "home", role=ColumnRole.NUMBER
    )
    assert_rejected(
        "duplicate_display_name", revise_column, analyst, saved_study, "home", title="Size"
    )
    with pytest.raises(AccessDeniedError):
        revise_column(User("m", UserRole.MEMBER), saved_study, "home", title="x")
    saved_study.write(LOCKED, True)
    with pytest.raises(RoundLockedError):
        revise_column(analyst, saved_study, "home", role=ColumnRole.IGNORED)


def test_blank_study_name_is_rejected(analyst, tmp_path):
    result, settings = (
        ingest_uploads([make_csv_upload(generate_students())], ImportConfig()),
        training.TrainingSettings(make_cost_matrix(3)),
    )
    path = tmp_path / " .tierwise"
    assert_rejected("blank_study_name", data.create_study, analyst, path, result, settings)


def test_stale_version_conflicts_with_settings_but_not_with_applicants(analyst, saved_study):
    version = data.get_settings_version(get_local_user(), saved_study)
    add_applicants(analyst, saved_study)
    data.update_columns(analyst, saved_study, ImportConfig(college="home"), version)
    assert_rejected(
        "version_conflict",
        data.update_columns,
        analyst,
        saved_study,
        ImportConfig(college=""),
        version,
    )
    assert_rejected(
        "version_conflict", replace_past, analyst, saved_study, generate_students(200), version
    )
    assert data.get_table(analyst, saved_study).college == "home"


def test_replacing_past_students_keeps_the_applicants_or_is_rejected(analyst, saved_study):
    table = add_applicants(analyst, saved_study)
    replace_past(analyst, saved_study, generate_students(200, seed=2))
    stored = data.get_table(analyst, saved_study)
    assert stored.ids[stored.labels == UNLABELED].tolist() == table.ids.tolist()
    assert len(stored) == 220
    for frame, identifier in [
        (generate_students().replace({"high": "some"}), "tiers_differ"),
        (generate_students().drop(columns="size"), "columns_differ"),
    ]:
        assert_rejected(identifier, replace_past, analyst, saved_study, frame)
    assert len(data.get_table(analyst, saved_study)) == 220


@pytest.mark.slow
def test_clean_prints_the_table_and_writes_its_report(tmp_path):
    (tmp_path / "a.csv").write_text("学号;手机;收入;备注\n007;13812345678;2.400;=1+1\n", "utf-8")
    failed_run = run_tierwise("clean", "a.csv", "--id", "学号", cwd=tmp_path)
    assert (failed_run.returncode, failed_run.stdout) == (2, "")
    assert "a.csv, row 2" in failed_run.stderr
    run = run_tierwise("clean", "a.csv", "--decimal", "comma", "--report", "r.csv", cwd=tmp_path)
    assert run.stdout == "学号,手机,收入,备注\n007,13812345678,2400,'=1+1\n"
    assert "a.csv,2,收入,2.4" in (tmp_path / "r.csv").read_text("utf-8")


@pytest.mark.slow
def test_meals_prints_each_students_figures(tmp_path):
    (tmp_path / "log.csv").write_text("who,where,paid\n07,a,2\n07,a,4\n07,b,9\n08,a,5\n")
    run = run_tierwise("meals", "log.csv", "--meal", "where=a", "--fewest-meals", 2, cwd=tmp_path)
    assert run.stdout == "who,meal_count,meal_mean,meal_variance\n07,2,3,2\n08,,,\n"
