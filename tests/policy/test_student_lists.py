import pytest

from core.errors import InvalidInputError
from core.ingestion.pipeline import open_uploads
from core.ingestion.readers.sheet import Upload
from core.policy.student_lists import extract_student_list, parse_student_list
from tests.support.rosters import make_table

TABLE = make_table(["1", "2", "0017", "2041", "2042"])


@pytest.mark.parametrize(
    "text",
    [
        "2041\n2042\n",
        " 2041，2042、2041",
        "２０４１　2042.0",
        "2041\t2042",
        "张三\t2041\r\n李四\t2042\r\n",
        "no\tid\n1\t2041\n2\t2042",
    ],
)
def test_result_is_independent_of_the_separator(text):
    assert parse_student_list(text, TABLE).student_ids == ("2041", "2042")


def test_names_and_national_numbers_are_reported_and_not_kept():
    student_list = parse_student_list("0017 2999 张三 11010120000101001X 110101200001010011", TABLE)
    assert student_list.student_ids == ("0017", "2999")
    assert len(student_list.rejected_cells) == 3


def test_ambiguous_identifier_column_is_rejected():
    with pytest.raises(InvalidInputError) as error:
        parse_student_list("1\t2041\n2\t2042", TABLE)
    assert error.value.identifier == "ambiguous_identifier_column"


@pytest.mark.parametrize("content", ["2041\n2042\n", "name,number\nAn,2041\nBo,2042\n"])
def test_a_file_needs_no_header(content):
    sheets = open_uploads([Upload("list.csv", content.encode())])
    assert extract_student_list(sheets, TABLE).student_ids == ("2041", "2042")
