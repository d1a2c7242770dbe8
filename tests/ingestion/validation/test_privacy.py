from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from core.dataset.table import Column, ColumnKind, ColumnRole
from core.ingestion.config import ImportConfig
from core.ingestion.pipeline import ingest_later_uploads, ingest_uploads
from core.ingestion.validation.privacy import is_private, mask_private_values
from core.storage import codec
from tests.support.files import generate_students, get_findings_by_check, make_csv_upload
from tests.support.importing import ROW_COUNT, import_frame

RNG = np.random.default_rng(1)


def test_ibans_and_landlines_are_not_stored():
    accounts = [f"DE89 3704 0044 0532 {n:04} 00" for n in range(ROW_COUNT)]
    frame = generate_students().assign(
        z=accounts, remark=["ring 010-62345678", *["ok"] * (ROW_COUNT - 1)]
    )
    stored = import_frame(frame).table.frame
    assert "z" not in stored
    assert stored["remark"][0] == "ring ***"


PRIVATE = [
    ("z", "41120220050101{:03}X"),
    ("z", "138 1234 0{:03}"),
    ("z", "6222021234567890{:03}"),
    ("z", "河南省三门峡市湖滨区建设路{}号"),
    ("z", "pupil{}@example.org"),
    ("z", "4155550{:03}"),
    ("z", "612345{:03}"),
    ("z", "07911 123{:03}"),
    ("z", "(11) 98765-4{:03}"),
    ("联系电话", "8765{:04}"),
    ("Home address", "Rose Cottage {}, Fenwick"),
]


@pytest.mark.parametrize(("header", "pattern"), PRIVATE)
def test_private_columns_are_absent_from_every_stored_record(header, pattern):
    values = [pattern.format(n) for n in range(ROW_COUNT)]
    frame = generate_students().assign(**{header: ["'" + values[0], *values[1:]]})
    result = import_frame(frame)
    assert header not in result.table.frame
    assert header in get_findings_by_check(result)["private"]
    stored = result.table.frame.to_csv() + result.report.list_changes().to_csv()
    stored += codec.encode_value((result.config, result.findings)).decode(errors="ignore")
    assert not any(value in stored for value in values)
    assert import_frame(frame, identifier=header).table.ids[1] == values[1]


def test_bare_digits_are_the_identifier_of_last_resort():
    frame = (
        generate_students()
        .drop(columns="id")
        .assign(z=RNG.integers(3 * 10**9, 9 * 10**9, ROW_COUNT))
    )
    assert import_frame(frame, identifier=None).table.identifier == "z"


@pytest.mark.parametrize("header", ["一卡通号", "校园ID", "Roll No", "house price"])
def test_long_numbers_with_a_known_header_are_stored(header):
    frame = generate_students().assign(**{header: RNG.integers(3 * 10**9, 9 * 10**9, ROW_COUNT)})
    assert header in import_frame(frame).table.frame


def test_long_numbers_configured_as_a_predictor_are_stored():
    frame = generate_students().assign(z=RNG.integers(3 * 10**9, 9 * 10**9, ROW_COUNT))
    assert (
        "z"
        in import_frame(
            frame, columns=(Column("z", ColumnKind.NUMBER, ColumnRole.NUMBER),)
        ).table.frame
    )


def make_long_codes(count):
    return np.random.default_rng(2).integers(4 * 10**9, 5 * 10**9, count)[
        np.arange(ROW_COUNT) % count
    ]


@pytest.mark.parametrize(("header", "chosen"), [("college", None), ("z", "z")])
def test_college_can_be_a_long_code(header, chosen):
    frame = generate_students().assign(**{header: make_long_codes(20)})
    result = import_frame(frame, college=chosen)
    assert len(set(result.table.colleges)) == 20
    assert list(
        ingest_later_uploads([make_csv_upload(frame)], result.config).table.colleges
    ) == list(result.table.colleges)


def test_private_column_cannot_be_the_college():
    frame = generate_students().assign(z=[f"office{n % 20}@example.org" for n in range(ROW_COUNT)])
    table = import_frame(frame, college="z").table
    assert "z" not in table.frame
    assert table.college is None


def test_applicants_keep_household_codes_only_if_the_study_stores_them():
    frame = generate_students().assign(z=make_long_codes(150).astype(str))
    result = import_frame(frame, group_column="z")
    applicants = ingest_later_uploads(
        [make_csv_upload(frame)], result.config, stored_table=result.table
    )
    assert applicants.table.frame["z"].isna().all()
    with_codes = replace(result.table, frame=result.table.frame.assign(z=frame["z"]))
    applicants = ingest_later_uploads(
        [make_csv_upload(frame)], result.config, stored_table=with_codes
    )
    assert applicants.table.frame["z"].tolist() == frame["z"].tolist()


def test_phone_in_a_remark_or_numeric_column_is_masked():
    frame = (
        generate_students()
        .astype({"size": "str"})
        .assign(remark=["call 13812345678", "fine", ""] * 100)
    )
    frame.loc[3, "size"] = "电话13812345678"
    frame.loc[4, "size"] = "13812345678"
    frame.loc[5, "size"] = "07700900124"
    result = import_frame(frame)
    stored = (
        result.table.frame.to_csv()
        + result.report.list_changes().to_csv()
        + str(get_findings_by_check(result))
    )
    assert result.table.get_column("size").role is ColumnRole.NUMBER
    assert "call ***" in stored
    assert "13812345678" not in stored
    assert "7700900124" not in stored.replace(",", "")


@pytest.mark.parametrize(
    ("remark", "expected"),
    [
        ("母亲电话１３８１２３４５６７９", "母亲电话***"),
        ("mum on (202) 555-0143", "mum on ***"),
        ("mum 202-555-0144 or +44 7700 900123.", "mum *** or ***."),
        ("mum 07700 900124", "mum ***"),
        ("Tel.13812345671", "Tel.***"),
        ("No.410105200301011235", "No.***"),
        ("座机037166778899", "座机***"),
        ("电话：66778899", "电话:***"),
        ("IBAN DE89 3704 0044 0532 0130 00", "IBAN ***"),
        ("13812345673/13912345674/13712345675", "***/***/***"),
        ("QQ 1234567890", "QQ ***"),
        ("见：郑州市文化路97号", "见:***"),
        ("lives at 12 Oak Street", "lives at ***"),
        ("10000-20000", "10000-20000"),
        ("2023-2024-1，2024-01-02 12:30", "2023-2024-1，2024-01-02 12:30"),
        ("share 0.13812345678", "share 0.13812345678"),
    ],
)
def test_remark_is_masked(remark, expected):
    result = mask_private_values(pd.Series([remark, "fine", None], dtype="str"))
    assert result.fillna("").tolist() == [expected, "fine", ""]


def test_long_category_codes_are_not_masked():
    codes = pd.Series(["081200001", "081200002"] * 5, dtype="str")
    assert mask_private_values(codes).tolist() == codes.tolist()


@pytest.mark.parametrize("unit", ["市", "路1", "1 ", "a", "a@", "1", "+1 "])
def test_patterns_finish_on_a_cell_that_defeats_backtracking(unit):
    # A quadratic pattern would need some 10**11 steps.
    essay = unit * 500_000 + "!"
    assert not is_private("essay", [essay, "short"])
    assert mask_private_values(pd.Series([essay, "short"], dtype="str"))[1] == "short"


@pytest.mark.parametrize(
    ("header", "pattern"),
    [
        ("parent", "0708261{:04}"),
        ("身份证号", "41010520030101{:04}"),
        ("ID", "41010520030101{:04}"),
    ],
)
@pytest.mark.parametrize("is_join", [False, True])
def test_private_numbers_are_not_the_identifier_if_there_is_another(header, pattern, is_join):
    frame = generate_students().drop(columns="id")
    frame.insert(0, "matric", [f"M{row:06}" for row in frame.index])
    frame.insert(0, header, [pattern.format(row) for row in frame.index])
    files = [make_csv_upload(frame)]
    if is_join:
        files.append(
            make_csv_upload(frame[[header, "matric"]].assign(gpa=frame.index % 30), "b.csv")
        )
    table = ingest_uploads(files, ImportConfig(label="tier")).table
    assert table.identifier == "matric"
    assert header not in table.frame


@pytest.mark.parametrize("phone", ["2025550143", "07700900124", "612345678", "13812345678"])
def test_phone_in_an_applicants_numeric_column_is_not_stored(phone):
    past = import_frame(generate_students())
    applicants = generate_students(2, seed=1).assign(means=[phone, phone[:-1] + "9"])
    result = ingest_later_uploads(
        [make_csv_upload(applicants)], past.config, stored_table=past.table
    )
    assert result.table.frame["means"].isna().all()
    assert "unreadable" in get_findings_by_check(result)
    assert phone[:-1] not in result.report.changes.to_csv() + repr(result.findings)
