import pytest

from core.errors import InvalidInputError
from core.ingestion.config import NO_COLUMN, ImportConfig
from core.ingestion.config_editing import set_layout
from core.ingestion.pipeline import ingest_uploads
from core.ingestion.sheets.layout import SheetLayout
from tests.support.files import (
    get_findings_by_check,
    import_as_csv,
    import_uploads,
    make_text_upload,
    make_xlsx_upload,
)

HEADER = "code,town,income,size\n"
ROWS = "".join(f"A{n},{'xy'[n % 2]}ville,{n}50,{n}\n" for n in range(1, 8))
PLAIN = HEADER + ROWS
JSON_ROW = ",".join(['"{""ImportId"":""QID1""}"'] * 4) + "\n"


@pytest.mark.parametrize(
    "text",
    [
        "Aid applications,,,\nExported: 2026-09-01\n\n" + PLAIN,
        "sep=,\n" + PLAIN,
        "Office,Aid,Year,2026\n\n" + PLAIN,
        "code,town,Family,\n,,income,size\n" + ROWS,
        "Student,,Family,\n" + PLAIN,
        HEADER + ",,(yuan),人\n" + ROWS,
        HEADER + "#beneficiary+id,#adm2+name,#value +income,#population\n" + ROWS,
        HEADER + "Your code,Where do you live?,Yearly income,People at home\n" + JSON_ROW + ROWS,
        HEADER + "Example,zville,100,1\n" + ROWS,
        PLAIN.replace("A4", HEADER + "A4"),
        PLAIN.replace("A4", "小计,,750,6\n\n,,,\nSecond college,,,\nA4"),
        PLAIN + "Total,,3150,28\nAverage,,450,4\n\nSigned:,,Date:,2026-09-01\n",
        PLAIN + ",,3150,28\n",
        PLAIN + "Summe,,3150,\n",
        PLAIN + "(7 rows)\n",
        PLAIN.replace("\n", ",\r\n"),
        PLAIN.replace("\n", "\r"),
        PLAIN.replace(",", ", ").replace("xville", '"xville"'),
    ],
)
def test_non_data_rows_are_excluded_and_listed(text):
    result = import_uploads(text)
    assert import_as_csv(text) == PLAIN
    (source,) = result.report.sources
    listing = result.report.list_changes()
    excluded = listing[listing["What was done"].str.startswith("Row left out")]
    assert (source.row_count, source.data_row_count) == (len(text.splitlines()), 7)
    assert excluded["Row"].nunique() == len(excluded) == source.row_count - 7


@pytest.mark.parametrize(
    "text",
    [
        PLAIN + "A8,,,\n",
        PLAIN + "a.b[0]:c,,850,8\n",
        "id,town,income,size\nann,x,1,2\nsum,y,3,4\nbob,,,\n",
        "level,income,size\nhigh,1,2\naverage,3,4\nlow,5,6\naverage,7,8\n",
        "id,2024,2025\n101,5.5,6\n102,7,8\n",
        "name,town\nAnn,x\nBob,\nCy,y\nDi,\n",
        "town,income,size\nx,,\ny,1,2\nz,3,4\n",
        "id,note,x,y\n1,see: above,,\n2,b,3,4\n",
        "note,id,x,y\nNote: late,1,,\nb,2,3,4\nc,3,3,4\n",
    ],
)
def test_student_rows_are_not_excluded(text):
    assert import_as_csv(text) == text


def test_repeated_subheaders_get_parent_prefix():
    rows = [
        ["学号", "学院", "父亲", "", "母亲", ""],
        ["", "", "年龄", "收入", "年龄", "收入"],
        ["01", "文学院", 50, 100, 48, 200],
        ["02", "", 51, 300, 49, 400],
    ]
    workbook = make_xlsx_upload(rows, merges=["A1:A2", "B1:B2", "C1:D1", "E1:F1", "B3:B4"])
    assert import_as_csv(workbook) == (
        "学号,学院,父亲 年龄,父亲 收入,母亲 年龄,母亲 收入\n"
        "01,文学院,50,100,48,200\n02,文学院,51,300,49,400\n"
    )


def test_workbook_sheets_are_stacked_joined_or_excluded():
    header = ["学号", "收入", "人口"]
    workbook = make_xlsx_upload(
        {
            "说明": [["学号", "必填，文本格式"], *[["收入", "填写每月的家庭收入"]] * 9],
            "文学院": [header, ["01", 100, 3], ["02", 200, 4]],
            "农学院": [["农学院名单"], header, ["03", 300, 5]],
            "成绩": [["学号", "绩点"], ["03", 3.125]],
        }
    )
    assert (
        import_as_csv(workbook, identifier="学号")
        == "学号,收入,人口,绩点\n01,100,3,\n02,200,4,\n03,300,5,3.1250\n"
    )
    assert (
        "说明"
        in get_findings_by_check(import_uploads(workbook, identifier="学号"))["sheet left out"]
    )


def test_prenumbered_blank_rows_are_empty():
    text = "序号,学 号,收入\n1,007,100\n2,008,\n3,,\n4,,\n"
    assert import_as_csv(text, identifier="学号") == "序号,学号,收入\n1,007,100\n2,008,\n"


def test_short_row_is_kept_with_warning():
    result = import_uploads(PLAIN + "A8,xville,8")
    assert len(result.table) == 8
    assert "row 9" in get_findings_by_check(result)["short rows"]


def test_layout_override_applies_but_last_row_is_not_stored():
    config = set_layout(ImportConfig(label=NO_COLUMN), SheetLayout("a.csv", "", 1, 1, last_row=3))
    first = ingest_uploads([make_text_upload("1,2\n30,40\n50,60\n70,80\n")], config)
    assert first.table.frame["1"].tolist() == [30, 50]
    later = ingest_uploads([make_text_upload("1,2\n31,41\n51,61\n71,81\n", "b.csv")], first.config)
    assert later.table.frame["1"].tolist() == [31, 51, 71]


def test_sparse_last_student_is_not_a_remark():
    text = "home,income,size,loan\nRural,200,3,1\nTown,300,4,0\nRural,,,\n"
    assert import_as_csv(text + "Checked by the office,,,\n") == text


@pytest.mark.parametrize(
    "first_row",
    ["A0,zville,refused,several", "Ann,xville,refused,several", "Ann,zville,refused,refused"],
)
def test_first_student_with_text_answers_is_not_a_question_row(first_row):
    assert len(import_uploads(HEADER + first_row + "\n" + ROWS).table) == 8


@pytest.mark.parametrize("separator", ["\t", ","])
def test_row_names_without_header_cell_do_not_shift_columns(separator):
    text = "student_id,income\n1,S1,9700\n2,S2,10400\n4,S4,11100\n".replace(",", separator)
    frame = import_uploads(text, identifier="student_id").table.frame
    assert frame["student_id"].tolist() == ["S1", "S2", "S4"]
    assert frame["income"].tolist() == [9700, 10400, 11100]


def test_unquoted_separator_in_every_row_is_not_read_as_row_names():
    with pytest.raises(InvalidInputError) as error:
        import_uploads("id,income\n1,12,000\n2,13,500\n3,14,200\n")
    assert error.value.identifier == "too_many_cells"


def test_title_unit_applies_to_amount_columns():
    sheets = {
        "a": [["学号", "收入(元)", "人口"], ["S1", 12900, 4]],
        "b": [["单位：万元"], ["学号", "收入", "人口"], ["S2", 1.9, 5]],
    }
    assert import_as_csv(make_xlsx_upload(sheets)) == "学号,收入(元),人口\nS1,12900,4\nS2,19000,5\n"


def test_space_separated_row_names_do_not_shift_columns():
    text = '"id" "income" "size"\n"1" "S1" 9700 4\n"2" "S2" 10400 5\n"3" "S3" 8000 2\n'
    frame = import_uploads(text, identifier="id").table.frame
    assert frame[["id", "income"]].to_numpy().tolist() == [
        ["S1", 9700],
        ["S2", 10400],
        ["S3", 8000],
    ]
