"""Small files with large content, read in a process with limited memory and CPU time."""

import io
import os
import subprocess
import sys
import zipfile

import numpy as np
import pyarrow as pa
import pytest
from pyarrow import parquet

from benchmarks.drivers.product import ROOT
from tests.support.files import make_ods_upload, make_xlsx_upload

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform != "linux", reason="RLIMIT_DATA needs Linux"),
]

LONG_TEXT = "x" * 32_000
LAST_ROW = 1_048_576
READER_SCRIPT = """
import resource, sys
resource.setrlimit(resource.RLIMIT_DATA, (600 << 20, 600 << 20))
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
from core.errors import InvalidInputError
from core.ingestion.readers import read_upload
from core.ingestion.readers.sheet import Upload
try:
    print(len(read_upload(Upload("a", sys.stdin.buffer.read()))[0]))
except InvalidInputError as error:
    print(error.identifier)
"""


def read_with_limits(data):
    """The first sheet's row count, or the identifier of the error."""
    # Thread stacks and allocator arenas count toward the limit, and grow with the core count.
    environment = os.environ | {
        "ARROW_DEFAULT_MEMORY_POOL": "system",
        "OMP_NUM_THREADS": "1",
        "OPENBLAS_NUM_THREADS": "1",
    }
    process = subprocess.run(
        [sys.executable, "-c", READER_SCRIPT],
        input=data,
        capture_output=True,
        cwd=ROOT,
        env=environment,
    )
    assert process.returncode == 0, process.stderr.decode()
    return process.stdout.decode().strip()


def append_xlsx_rows(upload, rows_xml):
    source, output = zipfile.ZipFile(io.BytesIO(upload.data)), io.BytesIO()
    with zipfile.ZipFile(output, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name in source.namelist():
            content = source.read(name).replace(b"</sheetData>", rows_xml + b"</sheetData>")
            archive.writestr(name, content)
    return output.getvalue()


def make_repeated_shared_string():
    row = b'<row r="%d"><c r="A%d" t="s"><v>0</v></c></row>'
    rows = b"".join(row % (number, number) for number in range(2, 100_000))
    return append_xlsx_rows(make_xlsx_upload([[LONG_TEXT]]), rows)


def make_parquet_dictionary():
    cells = pa.DictionaryArray.from_arrays(np.zeros(100_000, np.int32), [LONG_TEXT])
    output = io.BytesIO()
    parquet.write_table(pa.table({"essay": cells}), output, store_schema=False)
    return output.getvalue()


def make_parquet_shared_prefixes():
    output = io.BytesIO()
    table = pa.table({"essay": pa.chunked_array([[LONG_TEXT] * 1_000] * 30)})
    parquet.write_table(table, output, use_dictionary=False, column_encoding="DELTA_BYTE_ARRAY")
    return output.getvalue()


def make_repeated_ods_row():
    return make_ods_upload([[LONG_TEXT]], repeated=100_000).data


def make_merged_html_cell():
    return f"<table><tr><td rowspan=100000>{LONG_TEXT}{'<tr>' * 100_000}</table>".encode()


@pytest.mark.parametrize(
    "make_file",
    [
        make_repeated_shared_string,
        make_parquet_dictionary,
        make_parquet_shared_prefixes,
        make_repeated_ods_row,
        make_merged_html_cell,
    ],
)
def test_expanded_text_is_counted_before_it_is_allocated(make_file):
    assert read_with_limits(make_file()) == "file_too_large"


def test_blank_formula_filled_to_the_last_row_is_read():
    row = b'<row r="%d"><c r="Z%d" t="str"><f t="shared" si="0"/><v></v></c></row>'
    rows = b"".join(row % (number, number) for number in range(4, LAST_ROW + 1))
    data = append_xlsx_rows(make_xlsx_upload([["id", "x"], ["a", 1], ["b", 2]]), rows)
    assert read_with_limits(data) == "3"
