import datetime
import io
import tempfile
import zipfile

import openpyxl
import pytest
import xlsxwriter

from core.auth.users import User, UserRole, get_local_user
from core.errors import InvalidInputError
from core.ingestion.readers.sheet import Upload
from core.reporting.documents.template import Template, TemplateField, TemplateMapping
from core.services import decisions, templates
from tests.services.test_adjustments import (
    CHANGED,
    DATE,
    WITHDRAWN,
    get_students,
    get_tiers,
    record_test_adjustment,
)
from tests.services.test_documents import MARKUP_TEXTS
from tests.support.errors import raises_user_error
from tests.support.scanning import extract_all_text

NATIONAL_ID = "110101200001011234"
OPTIONS = ["不困难", "一般困难", "特别困难"]
FIELDS = {
    "等级": TemplateField.TIER,
    "日期": TemplateField.DATE,
    "理由": TemplateField.REASON,
    "金额": TemplateField.AMOUNT,
}


def build_template(student_ids, *, options=OPTIONS):
    """A title, headers in row 2, a formula, formats, and a drop-down on a hidden sheet."""
    output = io.BytesIO()
    with xlsxwriter.Workbook(output, {"in_memory": True}) as workbook:
        sheet, lists = workbook.add_worksheet("认定"), workbook.add_worksheet("Lists")
        lists.write_column(0, 0, options)
        lists.hide()
        sheet.merge_range("A1:G1", "认定表", workbook.add_format({"bold": True}))
        sheet.write_row(1, 0, ["学号", "*等级", "身份证号", "日期", "理由", "金额", "序号"])
        sheet.set_column("D:D", 14, workbook.add_format({"num_format": "yyyy/m/d"}))
        yellow = workbook.add_format({"bg_color": "yellow"})
        for row, student_id in enumerate(student_ids, 2):
            sheet.write_row(row, 0, [student_id, None, NATIONAL_ID], yellow)
            sheet.write_formula(row, 6, "=ROW()-2", None, row - 1)
        sheet.data_validation("B3:B99999", {"validate": "list", "source": "=Lists!$A$1:$A$3"})
    return output.getvalue()


def fill_template(study, data, *, user=None, fields=FIELDS, options=OPTIONS, **keywords):
    mapping = TemplateMapping(fields, dict(zip(get_tiers(study), options, strict=False)), "学号")
    template = Template(Upload("form.xlsx", data))
    return templates.export_template(user or get_local_user(), study, template, mapping, **keywords)


def read_rows(content):
    sheet = openpyxl.load_workbook(io.BytesIO(content), data_only=True).active
    return list(sheet.iter_rows(min_row=3, values_only=True))


def test_template_is_filled_by_identifier_and_otherwise_unchanged(
    locked_study, tmp_path, monkeypatch
):
    students = get_students(locked_study)
    ids = students.index[:2:-1].tolist()
    data = build_template([ids[0].lower(), *ids[1:], "X1"])
    with monkeypatch.context() as patch:
        patch.setattr(tempfile, "tempdir", str(tmp_path / "absent"))
        filled = fill_template(locked_study, data)

    history = decisions.get_decision_history(get_local_user(), locked_study)
    dates = {entry.student_id: entry.local_time[:10] for entry in history}
    assert [row[1:] for row in read_rows(filled.content)] == [
        (
            OPTIONS[students.tier[student_id]],
            NATIONAL_ID,
            datetime.datetime.fromisoformat(dates[student_id]),
            "home visit",
            students.amount[student_id] / 100,
            number,
        )
        for number, student_id in enumerate(ids, 1)
    ] + [(None, NATIONAL_ID, None, None, None, len(ids) + 1)]
    assert filled.template_only_ids == ["X1"]
    assert filled.study_only_ids == students.index[:3].tolist()
    sheet = openpyxl.load_workbook(io.BytesIO(filled.content)).active
    assert (sheet["B3"].fill.fgColor.rgb, sheet["G3"].value) == ("FFFFFF00", "=ROW()-2")
    assert sheet.data_validations.dataValidation[0].formula1 == "Lists!$A$1:$A$3"
    before, after = (zipfile.ZipFile(io.BytesIO(content)) for content in (data, filled.content))
    changed_parts = {name for name in before.namelist() if before.read(name) != after.read(name)}
    assert changed_parts == {"xl/workbook.xml", "xl/worksheets/sheet1.xml"}
    stored_text = extract_all_text(locked_study.path.read_bytes())
    assert NATIONAL_ID not in stored_text
    assert "form.xlsx" not in stored_text


def test_template_follows_adjustments_and_keeps_text_literal(locked_study):
    students = get_students(locked_study).query("tier == 0")
    reasons = [*MARKUP_TEXTS, "two\nlines"]
    ids = students.index[: len(reasons) + 1].tolist()
    for student_id, reason in zip(ids, reasons, strict=False):
        record_test_adjustment(
            locked_study, CHANGED, student_id, get_tiers(locked_study)[1], reason=reason
        )
    record_test_adjustment(locked_study, WITHDRAWN, ids[-1])
    codes = ["1", "02", "3"]
    data = build_template(ids, options=codes)
    filled = fill_template(locked_study, data, options=codes)
    assert [(row[1], row[3].date(), row[4]) for row in read_rows(filled.content)[:-1]] == [
        ("02", DATE, reason) for reason in reasons
    ]
    assert filled.undecided_ids == ids[-1:]
    locked = fill_template(locked_study, data, options=codes, as_locked=True)
    assert {row[1] for row in read_rows(locked.content)} == {1}


def test_member_fills_only_their_college(locked_study):
    students = get_students(locked_study)
    member = User("Counsellor", UserRole.MEMBER, students.college.iloc[0])
    filled = fill_template(locked_study, build_template(students.index), user=member)
    assert {row[0] for row in read_rows(filled.content) if row[1]} == set(
        students.index[students.college == member.college]
    )


def test_unusable_template_or_mapping_is_refused(locked_study):
    data = build_template(["S00901"])
    for identifier, content, keywords in (
        ("template_not_xlsx", b"a,b\n1,2\n", {}),
        ("template_header_not_found", data, {"fields": {"档次": TemplateField.TIER}}),
        ("ambiguous_template_header", data, {"fields": {"学号": TemplateField.TIER}}),
        ("template_formula", data, {"fields": {"序号": TemplateField.AMOUNT}}),
        ("tier_not_in_drop_down", data, {"options": []}),
        ("tier_not_in_drop_down", data, {"options": ["困难"] * 3}),
        ("template_has_no_decided_student", build_template(["X1"]), {}),
    ):
        with raises_user_error(InvalidInputError, identifier):
            fill_template(locked_study, content, **keywords)


@pytest.mark.parametrize(
    ("field", "identifier"),
    [
        (TemplateField.TIER, "template_has_no_decided_student"),
        (TemplateField.AMOUNT, "no_award_plan"),
    ],
)
def test_suggestions_are_never_written(study, field, identifier):
    with raises_user_error(InvalidInputError, identifier):
        fill_template(study, build_template(["S00901"]), fields={"等级": field})
