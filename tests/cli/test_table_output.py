import codecs
import csv
import io
import os
import shutil
import stat

import openpyxl
import pandas as pd
import pytest

from benchmarks.drivers.product import run_tierwise
from core.cli.output import check_output_path, write_table
from core.dataset.csv_export import encode_csv
from core.demo.columns import APPLICANTS_PATH
from core.errors import InvalidInputError, StorageError
from tests.support.files import import_uploads, make_csv_upload

FORMULA_TEXTS = ["a;=1+4", 'a;"=1+4', "a; @x", "a\t+1+4", "a\n=1+4", "=1+4"]


def load_rows(path):
    return list(openpyxl.load_workbook(path).active.values)


@pytest.mark.slow
def test_clean_replaces_the_output_with_a_private_csv(tmp_path):
    source, output = tmp_path / "a.csv", tmp_path / "b.csv"
    source.write_bytes("id,income,home\n007,3700元,男\n".encode("gbk"))
    output.write_text("previous")
    process = run_tierwise("clean", source, "--id", "id", "--encoding", "gbk", "--output", output)
    assert (process.returncode, process.stdout) == (0, "")
    assert output.read_bytes() == codecs.BOM_UTF8 + "id,income,home\n007,3700,男\n".encode()
    assert os.name == "nt" or stat.S_IMODE(output.stat().st_mode) == 0o600
    assert set(tmp_path.iterdir()) == {source, output}


@pytest.mark.slow
def test_meals_writes_numbers_to_a_workbook(tmp_path):
    source, output = tmp_path / "a.csv", tmp_path / "b.xlsx"
    source.write_bytes(("学号,金额\n" + "007,6\n007,8\n" * 6 + "008,5\n").encode("gbk"))
    options = ["--id", "学号", "--amount", "金额", "--encoding", "gbk", "--output", output]
    assert run_tierwise("meals", source, *options).returncode == 0
    assert [row[:3] for row in load_rows(output)[1:]] == [("007", 12, 7), ("008", None, None)]


@pytest.mark.slow
def test_score_writes_a_workbook(trained_path, tmp_path):
    output = tmp_path / "scores.xlsx"
    result = run_tierwise("score", APPLICANTS_PATH, "--study", trained_path, "--output", output)
    assert result.returncode == 0
    expected = pd.read_csv(APPLICANTS_PATH, dtype="str").iloc[:, 0].tolist()
    assert [row[0] for row in load_rows(output)[1:]] == expected


def test_workbook_keeps_identifiers_and_formulas_as_text(tmp_path):
    texts = ["007", "202600000000000001", *FORMULA_TEXTS]
    write_table(pd.DataFrame({"id": texts}), tmp_path / "a.xlsx")
    cells = openpyxl.load_workbook(tmp_path / "a.xlsx").active["A"][1:]
    assert [(cell.value, cell.data_type) for cell in cells] == [(text, "s") for text in texts]


@pytest.mark.slow
def test_output_cannot_be_an_input_or_a_study(tmp_path, trained_path):
    source = tmp_path / "a.csv"
    source.write_text("id\n")
    (tmp_path / "link.csv").hardlink_to(source)
    shutil.copy(trained_path, tmp_path / "study.csv")
    for name in ("a.csv", "link.csv", "study.csv"):
        with pytest.raises(InvalidInputError) as raised:
            check_output_path(tmp_path / name, [source])
        assert raised.value.identifier == "output_overwrites_input"


def test_failed_write_leaves_the_previous_file(tmp_path, monkeypatch):
    def raise_disk_full(_descriptor):
        raise OSError("disk full")

    output = tmp_path / "a.csv"
    output.write_text("previous")
    monkeypatch.setattr(os, "fsync", raise_disk_full)
    with pytest.raises(StorageError) as raised:
        write_table(pd.DataFrame({"id": ["a"]}), output)
    assert raised.value.identifier == "output_not_written"
    assert (list(tmp_path.iterdir()), output.read_text()) == ([output], "previous")


@pytest.mark.parametrize("separator", ",;\t")
def test_csv_has_no_formula_under_any_list_separator(separator):
    text = encode_csv(pd.DataFrame({"id": "S1", "note": FORMULA_TEXTS})).decode()
    cells = [cell for row in csv.reader(io.StringIO(text), delimiter=separator) for cell in row]
    assert [cell for cell in cells if cell.lstrip(' "').startswith(tuple("=+-@"))] == []


def test_escaped_text_reads_back_equal():
    frame = pd.DataFrame({"id": list("abcdef"), "note": FORMULA_TEXTS})
    expected = import_uploads(make_csv_upload(frame), identifier="id").table.frame["note"]
    actual = import_uploads(encode_csv(frame).decode(), identifier="id").table.frame["note"]
    assert actual.tolist() == expected.tolist()
