"""One synthetic table, written in random layouts, units, sheet splits and formats."""

import io
from dataclasses import dataclass, replace
from decimal import Decimal
from random import Random

import numpy as np
import pandas as pd
import pytest

from core.errors import InvalidInputError
from core.ingestion.config import NO_COLUMN, ImportConfig
from core.ingestion.pipeline import ingest_later_uploads, ingest_uploads
from core.ingestion.readers.sheet import Upload
from tests.support.files import make_csv_upload, make_html_upload, make_ods_upload, make_xlsx_upload

SEEDS = range(60)
MAX_REFUSED_SHARE = 0.05
STUDENT_COUNT = 36


@dataclass(frozen=True)
class Vocabulary:
    headers: dict[str, str]
    income_units: dict[str, Decimal]  # the factor from yuan per month
    title: str
    total: str
    signature: str
    answers: list[tuple[str, str]]  # no, yes
    unknown_words: list[str]


COLUMNS = ["id", "income", "size", "rank", "home", "loan"]
VOCABULARIES = [
    Vocabulary(
        dict(
            zip(COLUMNS, ["学号", "家庭收入", "家庭人口", "排名", "户籍", "是否贷款"], strict=True)
        ),
        {
            "元/月": Decimal(1),
            "千元/月": Decimal("0.001"),
            "万元/月": Decimal("0.0001"),
            "元/年": Decimal(12),
            "万元/年": Decimal("0.0012"),
        },
        "家庭经济困难学生汇总表",
        "合计",
        "填表人：王老师",
        [("否", "是"), ("×", "√"), ("无", "有")],
        ["未填", "不详", "-"],
    ),
    Vocabulary(
        dict(zip(COLUMNS, ["student_id", "income", "size", "rank", "home", "loan"], strict=True)),
        {
            "yuan/month": Decimal(1),
            "k yuan per month": Decimal("0.001"),
            "yuan a year": Decimal(12),
            "thousand yuan/year": Decimal("0.012"),
        },
        "Applicants for financial aid",
        "Total",
        "Prepared by: A. Smith",
        [("no", "yes"), ("N", "Y"), ("FALSE", "TRUE")],
        ["N/A", "unknown", "-"],
    ),
]


def make_table():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "id": [f"0{2_026_000 + 7 * index}" for index in range(STUDENT_COUNT)],
            "income": rng.lognormal(8.2, 0.5, STUDENT_COUNT).round(-1),
            "size": rng.integers(2, 8, STUDENT_COUNT).astype(float),
            "rank": rng.integers(5, 100, STUDENT_COUNT) / 100,
            "home": rng.choice(["Rural", "Town", "City"], STUDENT_COUNT),
            "loan": rng.integers(0, 2, STUDENT_COUNT).astype(float),
        }
    )
    frame.loc[[4, 21], "income"] = np.nan
    return frame


def write_quantities(values, unit, factor, rng, *, decimal_mark):
    """Return a header suffix, a unit row's cell and the cells. One of them states `unit`."""
    location = rng.choice(["header", "unit row", "cell"]) if unit else "cell"
    suffix = unit if location == "cell" else ""
    cells = []
    for value in values:
        number = (Decimal(str(value)) * factor).normalize()
        if np.isnan(value):
            cells.append(None)
        elif suffix or decimal_mark:
            cells.append(f"{number:f}".replace(".", decimal_mark or ".") + suffix)
        else:
            cells.append(float(number))
    header_suffix = rng.choice(["({})", " ({})", "（{}）"]).format(unit)
    return header_suffix * (location == "header"), f"({unit})" * (location == "unit row"), cells


def write_rows(frame, vocabulary, rng, *, decimal_mark):
    """Return a sheet's rows. With no `decimal_mark`, numbers are floats instead of text."""
    columns = {name: ("", "", frame[name].tolist()) for name in frame}
    units = {
        "income": rng.choice([*vocabulary.income_units.items()]),
        "size": ("", 1),
        "rank": rng.choice([("", 1), ("%", 100)]),
    }
    for name in frame.columns.intersection([*units]):
        columns[name] = write_quantities(frame[name], *units[name], rng, decimal_mark=decimal_mark)
    if "loan" in frame:
        answers = rng.choice(vocabulary.answers)
        columns["loan"] = ("", "", [answers[int(value)] for value in frame["loan"]])
    names = ["id", *rng.sample([*frame.columns[1:]], len(frame.columns) - 1)]
    blank_row = [None] * len(names)
    unknown_word = rng.choice([None, *vocabulary.unknown_words])
    rows = [[vocabulary.headers[name] + columns[name][0] for name in names]]
    if any(columns[name][1] for name in names):
        rows.append([columns[name][1] or None for name in names])
    for cells in zip(*(columns[name][2] for name in names), strict=True):
        rows.append([unknown_word if cell is None else cell for cell in cells])
        if rng.random() < 0.03:
            rows.append(blank_row)
    title_row = [vocabulary.title, *blank_row[1:]]
    rows = rng.choice([[], [title_row], [title_row, blank_row]]) + rows
    for text in (vocabulary.total, vocabulary.signature):
        if rng.random() < 0.3:
            rows.append([text, *blank_row[1:]])
    return rows


def write_parquet(rows):
    buffer = io.BytesIO()
    pd.DataFrame(rows[1:], columns=rows[0], dtype="str").to_parquet(buffer)
    return Upload("a.parquet", buffer.getvalue())


def write_file(frame, vocabulary, rng):
    write, decimal_mark = rng.choice(
        [
            (make_csv_upload, "."),
            (lambda rows: make_csv_upload(rows, encoding="utf-8-sig", delimiter=";"), ","),
            (lambda rows: make_csv_upload(rows, encoding="utf-16", delimiter="\t"), "."),
            (
                lambda rows: make_xlsx_upload(rows, top=rng.randrange(3), left=rng.randrange(3)),
                None,
            ),
            (make_ods_upload, None),
            (make_html_upload, "."),
            (write_parquet, "."),
        ]
    )
    rows = write_rows(frame, vocabulary, rng, decimal_mark=decimal_mark)
    if write is write_parquet:  # whose first row is always the header
        rows = rows[[row[0] for row in rows].index(vocabulary.headers["id"]) :]
    return write(rows)


def write_uploads(frame, vocabulary, rng):
    """Split the rows over sheets or files, and perhaps move two columns to a file to be joined."""
    uploads, joined_uploads = [], []
    if rng.random() < 0.3:
        moved_names = rng.sample(COLUMNS[1:], 2)
        shuffled = frame[["id", *moved_names]].sample(frac=1, random_state=rng.randrange(100))
        joined_uploads.append(write_file(shuffled, vocabulary, rng))
        frame = frame.drop(columns=moved_names)
    starts = [0, *sorted(rng.sample(range(6, STUDENT_COUNT, 6), rng.randrange(4)))]
    parts = [frame[start:end] for start, end in zip(starts, [*starts[1:], None], strict=True)]
    if rng.random() < 0.4:
        sheets = [write_rows(part, vocabulary, rng, decimal_mark=None) for part in parts]
        uploads = [make_xlsx_upload({f"Sheet{index}": rows for index, rows in enumerate(sheets)})]
    else:
        uploads = [write_file(part, vocabulary, rng) for part in parts]
    return [
        replace(upload, name=f"{index}{upload.name}")
        for index, upload in enumerate(uploads + joined_uploads)
    ]


def read_whole_table(uploads, vocabulary, _frame):
    return ingest_uploads(uploads, ImportConfig(vocabulary.headers["id"], NO_COLUMN))


def read_later_upload(uploads, vocabulary, frame):
    headers = vocabulary.headers | {"income": f"{vocabulary.headers['income']}(元/月)"}
    frame = frame.assign(loan=frame["loan"].map({0: "no", 1: "yes"})).rename(columns=headers)
    past = ingest_uploads([make_csv_upload(frame)], ImportConfig(headers["id"], NO_COLUMN))
    return ingest_later_uploads(uploads, past.config, stored_table=past.table)


def get_base_values(result, vocabulary):
    """Return the table with the original's names, in yuan per month and in fractions."""
    columns = {}
    for name, header in vocabulary.headers.items():
        (stored_name,) = (other for other in result.table.frame if other.startswith(header))
        columns[name] = result.table.frame[stored_name]
        if name in ("income", "rank"):
            unit = result.config.column_formats[stored_name].stored_unit
            columns[name] = columns[name] * (unit.scale or 1) / (12 if unit.period == "年" else 1)
    assert len(result.table.columns) == len(columns)
    return pd.DataFrame(columns)


@pytest.mark.parametrize("read_uploads", [read_whole_table, read_later_upload])
@pytest.mark.slow
def test_every_layout_gives_the_same_students_and_values(read_uploads):
    expected, refused_seeds = make_table(), []
    for seed in SEEDS:
        rng = Random(seed)
        vocabulary = rng.choice(VOCABULARIES)
        try:
            result = read_uploads(write_uploads(expected, vocabulary, rng), vocabulary, expected)
        except InvalidInputError as error:
            # Nothing in a file may show whether 3.120 has a decimal point.
            if error.identifier != "ambiguous_value":
                pytest.fail(f"seed {seed}: {error}")
            refused_seeds.append(seed)
            continue
        pd.testing.assert_frame_equal(
            get_base_values(result, vocabulary), expected, rtol=1e-12, obj=f"seed {seed}"
        )
    assert len(refused_seeds) <= MAX_REFUSED_SHARE * len(SEEDS)
