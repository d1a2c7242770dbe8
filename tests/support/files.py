"""Builders of in-memory uploads in each format, and shortcuts for importing them."""

import csv
import io
import zipfile
from html import escape

import numpy as np
import pandas as pd
import xlsxwriter

from core.dataset.csv_export import build_export_frame, encode_csv
from core.dataset.table import ROW_NUMBER_COLUMN
from core.ingestion.config import NO_COLUMN, ImportConfig
from core.ingestion.pipeline import ingest_uploads
from core.ingestion.readers.sheet import Upload


def make_text_upload(text, name="a.csv"):
    return Upload(name, text.encode())


def make_csv_upload(rows, name="a.csv", *, encoding="utf-8", **dialect):
    if isinstance(rows, pd.DataFrame):
        return make_text_upload(rows.to_csv(index=False), name)
    text = io.StringIO(newline="")
    csv.writer(text, **dialect).writerows(rows)
    return Upload(name, text.getvalue().encode(encoding))


def make_xlsx_upload(sheets, name="a.xlsx", *, top=0, left=0, merges=()):
    data = io.BytesIO()
    options = {"strings_to_formulas": False, "strings_to_urls": False, "in_memory": True}
    with xlsxwriter.Workbook(data, options | {"default_date_format": "yyyy-mm-dd"}) as workbook:
        for title, rows in (sheets if isinstance(sheets, dict) else {"Sheet1": sheets}).items():
            sheet = workbook.add_worksheet(title)
            for cells in merges:
                sheet.merge_range(cells, "")
            for index, row in enumerate(rows):
                sheet.write_row(top + index, left, row)
    return Upload(name, data.getvalue())


def make_html_upload(rows):
    lines = ("".join(f"<td>{escape(_format_html_cell(cell))}</td>" for cell in row) for row in rows)
    return make_text_upload(f"<table><tr>{'</tr><tr>'.join(lines)}</tr></table>", "a.xls")


def make_ods_upload(rows, *, repeated=1):
    def format_cell(value):
        if value is None:
            return "<table:table-cell/>"
        if isinstance(value, str):
            kind = 'office:value-type="string"'
            return f"<table:table-cell {kind}><text:p>{escape(value)}</text:p></table:table-cell>"
        return f'<table:table-cell office:value-type="float" office:value="{value}"/>'

    start = f'<table:table-row table:number-rows-repeated="{repeated}">'
    body = "".join(f"{start}{''.join(map(format_cell, row))}</table:table-row>" for row in rows)
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr(
            "content.xml",
            '<office:document-content><office:body><office:spreadsheet><table:table table:name="a">'
            f"{body}</table:table></office:spreadsheet></office:body></office:document-content>",
        )
    return Upload("a.ods", data.getvalue())


def _format_html_cell(cell):
    return "" if cell is None else str(cell)


def import_uploads(*uploads, identifier=ROW_NUMBER_COLUMN, **choices):
    """As `tierwise clean` reads them."""
    uploads = [
        make_text_upload(upload) if isinstance(upload, str) else upload for upload in uploads
    ]
    return ingest_uploads(
        uploads, ImportConfig(identifier, NO_COLUMN, **choices), keep_private=True
    )


def encode_table_csv(table):
    return encode_csv(build_export_frame(table))


def import_as_csv(*uploads, **choices):
    return encode_table_csv(import_uploads(*uploads, **choices).table).decode()


def generate_students(count=300, *, seed=0):
    """Synthetic students whose tier follows income closely, but not exactly."""
    random = np.random.default_rng(seed)
    income = random.lognormal(8.3, 0.6, count).round(-1)
    need = -np.log(income) + random.normal(0, 0.15, count)
    return pd.DataFrame(
        {
            "id": [f"{seed}{number:06}" for number in range(count)],
            "means": income,
            "size": random.integers(2, 8, count),
            "share": random.beta(2, 5, count).round(2),
            "home": random.choice(["Rural", "Town", "City"], count),
            "loan": random.choice(["yes", "no"], count, p=[0.15, 0.85]),
            "tier": pd.qcut(need, [0, 0.6, 0.85, 1], ["none", "some", "high"]).astype("str"),
        }
    )


def get_findings_by_check(result):
    return {finding.check: str(finding.text) for finding in result.findings}
