import pytest

from core.errors import InvalidInputError
from core.ingestion.config import ImportConfig
from core.ingestion.pipeline import ingest_uploads
from tests.support.files import (
    generate_students,
    get_findings_by_check,
    import_as_csv,
    import_uploads,
    make_csv_upload,
    make_text_upload,
)


def make_uploads(*texts):
    return [make_text_upload(text, f"{name}.csv") for name, text in zip("abc", texts, strict=False)]


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (("id,x\n1,5\n2,6\n", "y,id\n8,3\n7,2.0\n"), "id,x,y\n1,5,\n2,6,7\n3,,8\n"),
        (("id,x\n1,5\n1,6\n", "id,y\n1,7\n1,7\n"), "id,x,y\n1,5,7\n1,6,7\n"),
        (("id,x\n007,5\n", "ID,y\n7,8\n"), "id,x,y\n007,5,8\n"),
        (("id,x\n07,5\n7,6\n", "id,y\n7,8\n"), "id,x,y\n07,5,\n7,6,8\n"),
        (("id,x\n07a,5\n7a,6\n", "id,y\n７Ａ,8\n"), "id,x,y\n07a,5,\n7a,6,8\n"),
        (("id,x\na1,5\nA1,6\n", "id,y\nA1,8\na1,8\n"), "id,x,y\na1,5,8\nA1,6,8\n"),
        (("id,x\nA1,5\n", "id,x\na1,6\n"), "id,x\nA1,5\nA1,6\n"),
        (("id,x\n1,5\n", "X ,id\n6,2\n"), "id,x\n1,5\n2,6\n"),
        (("id,x,y\n1,5,6\n", "id,x,y,z\n2,7,8,9\n"), "id,x,y,z\n1,5,6,\n2,7,8,9\n"),
        (
            ("id,name,x\n1,A,5\n2,,6\n", "id,name,y\n1,A,7\n2,B,8\n"),
            "id,name,x,y\n1,A,5,7\n2,B,6,8\n",
        ),
        (
            ("id,n,x\n1,3,5\n2,4,6\n", "id,n,y\n1,8,7\n2,9,8\n"),
            "id,n,x,n (2),y\n1,3,5,8,7\n2,4,6,9,8\n",
        ),
        (("id,name,x,y\n1,A,5,6\n", "id,name,x\n1,A,5\n"), "id,name,x,y\n1,A,5,6\n"),
        (("id,name,x\n1,A,4\n", "id,name,x,y\n1,A,5,6\n"), "id,name,x,y\n1,A,4,\n1,A,5,6\n"),
    ],
)
def test_files_stack_or_join_without_multiplying_or_dropping_rows(texts, expected):
    assert import_as_csv(*make_uploads(*texts), identifier="id") == expected


def test_join_reports_matches_and_conflicts():
    texts = "id,name,x\n1,A,5\n2,B,6\n3,C,7\n", "id,name,y\n1,A,1\n2,Z,2\n9,D,3\n"
    findings = get_findings_by_check(import_uploads(*make_uploads(*texts), identifier="id"))
    assert "matched: 2" in findings["joined"]
    assert "unknown: 1" in findings["joined"]
    assert "added: 1" in findings["joined"]
    assert "b.csv, row 3" in findings["conflict"]


@pytest.mark.parametrize(
    ("other", "identifier", "expected_error"),
    [
        ("id,y\n1,7\n", "row", "missing_join_column"),
        ("z,y\n1,7\n", "id", "missing_join_column"),
        ("id,y\n1,7\n1,8\n", "id", "conflicting_duplicate_rows"),
        ("id,y\nS1,7\n", "id", "no_matching_identifiers"),
    ],
)
def test_invalid_join_is_rejected(other, identifier, expected_error):
    with pytest.raises(InvalidInputError) as error:
        import_uploads(*make_uploads("id,x\n1,5\n", other), identifier=identifier)
    assert error.value.identifier == expected_error


def test_file_without_labels_is_stacked_without_warning():
    uploads = [
        make_csv_upload(generate_students()),
        make_csv_upload(generate_students(20, seed=1).drop(columns="tier"), "b.csv"),
    ]
    findings = get_findings_by_check(ingest_uploads(uploads, ImportConfig()))
    assert findings.keys() == {"stacked", "applicants", "rows read"}
    assert findings["applicants"].startswith("20 students")


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("id,x\n1,2.25\n2,1.250\n", "id;x\n3;1,5\n4;2.400\n", "2.25 1.25 1.5 2400"),
        ("id;x\n1;1,5\n2;1,250\n", 'id,x\n3,"2,400"\n4,7\n', "1.5 1.25 2400 7"),
        ("id,x,y\n1,1.250,0.5\n", "id;x;y\n2;1.250;0,5\n", "1.25 1250"),
        (
            "id,x\n1,13/01/2026\n2,01/02/2026\n",
            "id,x\n3,01/13/2026\n4,01/02/2026\n",
            "2026-01-13 2026-02-01 2026-01-13 2026-01-02",
        ),
    ],
)
def test_each_stacked_file_is_read_by_its_own_convention(first, second, expected):
    lines = import_as_csv(*make_uploads(first, second), identifier="id").splitlines()[1:]
    assert [line.split(",")[1] for line in lines] == expected.split()


def test_decimal_mark_is_not_shared_between_separators():
    uploads = make_uploads("id,x\n1,2.5\n", "id;x\n2;1,250\n")
    with pytest.raises(InvalidInputError, match=r"b\.csv, row 2: in x, 1,250"):
        import_uploads(*uploads)
    assert import_as_csv(*uploads, decimal=",") == "id,x\n1,2.5\n2,1.25\n"


def test_join_ignores_identifier_case():
    uploads = make_uploads("id,x\n1X,2\n2X,3\n", "id,z\n1x,7\n2X,8\n")
    assert import_as_csv(*uploads, identifier="id") == "id,x,z\n1X,2,7\n2X,3,8\n"


def test_headers_that_differ_only_in_unit_are_one_column():
    uploads = make_uploads("id,收入(元)\n1,12900\n", "id,收入(万元)\n2,1.9\n")
    assert import_as_csv(*uploads, identifier="id") == "id,收入(元)\n1,12900\n2,19000\n"


def test_equal_amounts_in_different_units_do_not_conflict():
    uploads = make_uploads(
        "id,收入(元),x\n1,19000,5\n2,,6\n", "id,收入(万元),y\n1,1.9,7\n2,2.5,8\n"
    )
    result = import_uploads(*uploads, identifier="id")
    assert result.table.frame["收入(元)"].tolist() == [19000, 25000]
    assert "conflict" not in get_findings_by_check(result)
