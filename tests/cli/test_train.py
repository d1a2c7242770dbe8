import json
import shutil
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from benchmarks.drivers.product import ROOT, run_tierwise
from core.auth.users import get_local_user
from core.dataset.table import Column, ColumnKind, ColumnRole
from core.ingestion.config_editing import set_column
from core.queries.imports import get_import_config
from core.services import data
from core.storage.study import Study

pytestmark = pytest.mark.slow

OPTIONS = ("--id", "id", "--label", "tier", "--tiers", "none,some,great", "--trials", 3)


def make_students(row_count=300):
    rng = np.random.default_rng(1)
    income, family = rng.lognormal(8, 0.6, row_count).round(), rng.integers(2, 8, row_count)
    need = family / 4 - np.log(income) + rng.normal(0, 0.2, row_count)
    tiers = np.array(["none", "some", "great"])[np.quantile(need, [0.6, 0.85]).searchsorted(need)]
    ids = [f"{index:06}" for index in range(row_count)]
    return pd.DataFrame({"id": ids, "income": income, "family": family, "tier": tiers})


def run_train(directory, frame, *options):
    frame.to_csv(directory / "past.csv", index=False)
    return run_tierwise(
        "train", "past.csv", *OPTIONS, "--study", "s.tierwise", *options, cwd=directory
    )


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    directory = tmp_path_factory.mktemp("train")
    return directory, run_train(directory, make_students(), "--json")


def test_json_goes_to_standard_output_and_progress_to_standard_error(trained):
    directory, result = trained
    summary = json.loads(result.stdout)
    assert (summary["rows"], summary["columns"]) == (300, ["income", "family"])
    assert summary["directions"] == {"income": -1}
    assert summary["holdout"]["students"] == 60
    assert summary["holdout"]["mean_cost"] < summary["best_constant"]["mean_cost"]
    assert "Tuning the model" in result.stderr
    assert sorted(file.name for file in directory.iterdir()) == ["past.csv", "s.tierwise"]


def test_same_seed_gives_the_same_result(trained, tmp_path):
    assert run_train(tmp_path, make_students(), "--json").stdout == trained[1].stdout


def test_finished_study_is_not_retrained(trained, tmp_path):
    shutil.copy(trained[0] / "s.tierwise", tmp_path)
    second_result = run_train(tmp_path, make_students(), "--json")
    assert second_result.stdout == trained[1].stdout
    assert "Tuning" not in second_result.stderr


def test_resumed_study_keeps_its_column_roles(trained, tmp_path, analyst):
    study = Study.open(Path(shutil.copy(trained[0] / "s.tierwise", tmp_path)))
    ignored = Column("family", ColumnKind.NUMBER, ColumnRole.IGNORED)
    data.update_columns(
        analyst,
        study,
        set_column(get_import_config(study), ignored),
        data.get_settings_version(get_local_user(), study),
    )
    result = run_train(tmp_path, make_students(), "--json")
    assert json.loads(result.stdout)["columns"] == ["income"]


@pytest.mark.parametrize(
    ("frame", "options", "expected_text"),
    [
        (make_students()[1:], (), "other data"),
        (make_students(), ("--miss-cost", 2), "other costs"),
        (make_students(), ("--increasing", "family"), "other data"),
    ],
)
def test_study_with_other_data_or_settings_is_unchanged(
    trained, tmp_path, frame, options, expected_text
):
    shutil.copy(trained[0] / "s.tierwise", tmp_path)
    result = run_train(tmp_path, frame, *options)
    assert (result.returncode, expected_text in result.stderr) == (2, True)
    assert (tmp_path / "s.tierwise").read_bytes() == (trained[0] / "s.tierwise").read_bytes()


@pytest.mark.parametrize(
    ("frame", "costs_csv", "expected_text"),
    [
        (pd.DataFrame(), None, "empty"),
        (make_students().assign(tier="none"), None, "tier"),
        (make_students().assign(tier=["great", *["none"] * 199, *["some"] * 100]), None, "great"),
        (make_students()[["id", "tier"]], None, "column"),
        (make_students(), "0,1\n1,0", "2 by 2, but there are 3 tiers"),
        (make_students(), "0,1,2\n5,0,-1\n9,5,0", "Row 2, column 3"),
        (make_students(), "0,1,2\n5,0,1\n1,9,0", "directions of income"),
    ],
)
def test_invalid_input_prints_one_error_line_and_creates_no_study(
    tmp_path, frame, costs_csv, expected_text
):
    (tmp_path / "costs.csv").write_text(costs_csv or "0,1,2\n5,0,1\n10,5,0")
    result = run_train(tmp_path, frame, "--costs", "costs.csv")
    assert (result.returncode, result.stdout) == (2, "")
    [line] = result.stderr.splitlines()
    assert expected_text in line
    assert not (tmp_path / "s.tierwise").exists()


def test_options_set_roles_and_encoding(tmp_path):
    frame = make_students().assign(性别=["男", "女"] * 150, 户籍=["农村", "城镇", "城镇"] * 100)
    frame.assign(age=18 + frame.index % 5).to_csv(
        tmp_path / "past.csv", index=False, encoding="gbk"
    )
    roles = ("--ignore", "family", "--ignore", "age", "--group", "户籍", "--predictor", "性别")
    options = (*OPTIONS, *roles, "--encoding", "gbk", "--study", "s.tierwise", "--json")
    result = run_tierwise("train", "past.csv", *options, cwd=tmp_path)
    assert json.loads(result.stdout)["columns"] == ["income", "性别"]
    table = data.get_table(get_local_user(), Study.open(tmp_path / "s.tierwise"))
    assert [column.name for column in table.get_columns(ColumnRole.GROUP)] == ["户籍"]


def test_options_set_directions(tmp_path):
    frame = make_students().assign(roof=["tile", "tin", "straw"] * 100)
    options = ("--no-direction", "income", "--increasing", "family", "--decreasing", "roof")
    result = run_train(tmp_path, frame, *options, "--order", "roof=straw,tin,tile", "--json")
    assert json.loads(result.stdout)["directions"] == {"family": 1, "roof": -1}
    assert "straw < tin < tile" in result.stderr


def test_help_imports_no_scientific_library():
    result = run_tierwise("--help", command=(sys.executable, "-X", "importtime", ROOT))
    imported = {line.split("|")[-1].strip() for line in result.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"numpy", "pandas", "pyarrow", "scipy", "streamlit", "altair"}


def test_tier_name_with_a_comma_can_be_quoted(tmp_path):
    frame = make_students().replace({"great": "great, or worse"})
    frame.loc[0, "tier"] = "other"
    result = run_train(tmp_path, frame, "--tiers", 'none,some, "great, or worse"')
    assert "other, which is not one of the tiers none, some, great, or worse." in result.stderr
