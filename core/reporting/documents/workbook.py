"""Excel workbooks. Text cells are never interpreted as formulas or markup."""

import io
import math
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd
lazy import xlsxwriter

from ...errors import InvalidInputError
from ...i18n import Message, message
from ...ml.progress import ProgressCallback, ignore_progress

MAX_ROWS = 1_048_570  # Excel's own limit, less room for notes
_MAX_COLUMN_WIDTH = 60
_PAGE_WIDTH = 84  # in characters, for A4 in portrait
_A4_PAPER = 9
_CELL_WRITING_SHARE = 0.5  # of the time; XlsxWriter reports no progress while it saves


@dataclass(frozen=True, eq=False)
class Worksheet:
    """A sheet with a `heading` is laid out for printing: with borders, and text that wraps."""

    title: str
    table: pd.DataFrame
    notes: Sequence[str | Message] = ()  # lines above the table
    heading: str = ""
    footer: Sequence[str] = ()  # lines below the table, with room to sign


def build_workbook(
    sheets: Sequence[Worksheet], on_progress: ProgressCallback = ignore_progress
) -> bytes:
    output = io.BytesIO()
    # In memory, or students' rows would pass through the shared temporary directory.
    with xlsxwriter.Workbook(output, {"in_memory": True}) as workbook:
        cell_count, written_count = sum(sheet.table.size for sheet in sheets), 0
        for sheet in sheets:
            for column_length in _write_sheet(workbook, sheet):
                written_count += column_length
                on_progress(_CELL_WRITING_SHARE * written_count / max(cell_count, 1))
    return output.getvalue()


def _write_sheet(workbook: Any, sheet: Worksheet) -> Iterator[int]:
    """Yield each column's number of cells once it is written."""
    if len(sheet.table) > MAX_ROWS:
        raise InvalidInputError(
            "sheet_too_large",
            message(
                "The sheet “{sheet}” has more rows than Excel can hold. "
                "Download it for one college at a time.",
                sheet=sheet.title,
            ),
        )
    worksheet = workbook.add_worksheet(sheet.title)
    cell_style = {"border": 1, "text_wrap": True, "valign": "vcenter"} if sheet.heading else {}
    header_format = workbook.add_format(
        {"bold": True, "bg_color": "#e3edf6", "bottom": 1, **cell_style}
    )
    header_row, widths = len(sheet.notes) + bool(sheet.heading), []
    for column, (header, cells) in enumerate(sheet.table.items()):
        write_text(worksheet, header_row, column, str(header), header_format)
        is_number = pd.api.types.is_numeric_dtype(cells)
        has_cents = is_number and _has_cents(cells.dropna())
        style = cell_style | ({"num_format": "0.00"} if has_cents else {})
        cell_format = workbook.add_format(style) if style else None
        for row, (cell, is_known) in enumerate(
            zip(cells.tolist(), cells.notna().tolist(), strict=True), header_row + 1
        ):
            if is_known and is_number:
                worksheet.write_number(row, column, cell, cell_format)
            elif is_known and cell:
                write_text(worksheet, row, column, cell, *filter(None, [cell_format]))
            elif sheet.heading:
                worksheet.write_blank(row, column, None, cell_format)
        max_width = max(get_display_width(str(text)) for text in (header, *cells[:200]))
        widths.append(min(max_width + 3, _MAX_COLUMN_WIDTH))
        yield len(cells)
    scale = max(_PAGE_WIDTH / sum(widths), 1) if sheet.heading else 1
    for column, width in enumerate(widths):
        worksheet.set_column(column, column, width * scale)
    worksheet.set_paper(_A4_PAPER)
    worksheet.repeat_rows(header_row)
    if sheet.heading:
        _write_page_layout(workbook, worksheet, sheet, sum(widths) * scale)
        return
    for row, note in enumerate(sheet.notes):
        write_text(worksheet, row, 0, str(note))
    worksheet.freeze_panes(header_row + 1, 0)
    worksheet.autofilter(
        header_row, 0, header_row + len(sheet.table), max(len(sheet.table.columns) - 1, 0)
    )


def _write_page_layout(workbook: Any, worksheet: Any, sheet: Worksheet, width: float) -> None:
    def write_line(row: int, text: str, *, font_size: int = 11, **style: object) -> None:
        line_format = workbook.add_format({"text_wrap": True, "font_size": font_size, **style})
        if last_column := len(sheet.table.columns) - 1:
            worksheet.merge_range(row, 0, row, last_column, "", line_format)
        write_text(worksheet, row, 0, text, line_format)
        # Spreadsheets do not fit a row's height to a merged cell.
        line_count = math.ceil(get_display_width(text) * font_size / 10 / width)
        worksheet.set_row(row, (line_count + 0.4) * font_size * 1.4)

    write_line(0, sheet.heading, font_size=16, bold=True, align="center", valign="vcenter")
    for row, note in enumerate(sheet.notes, 1):
        write_line(row, str(note), valign="vcenter")
    for index, line in enumerate(sheet.footer):
        write_line(len(sheet.notes) + len(sheet.table) + 3 + 2 * index, line)
    if width > 1.25 * _PAGE_WIDTH:
        worksheet.set_landscape()
    worksheet.fit_to_pages(1, 0)
    worksheet.center_horizontally()
    worksheet.set_footer("&C&P / &N")


def _has_cents(numbers: pd.Series[float]) -> bool:
    return bool((numbers.round(2) == numbers).all() and (numbers.round() != numbers).any())


def write_text(worksheet: Any, row: int, column: int, text: str, *style: object) -> None:
    # XlsxWriter copies a string of this form into the file as XML, without escaping it.
    if text.startswith("<r>") and text.endswith("</r>"):
        worksheet.write_rich_string(row, column, text[:1], text[1:2], text[2:], *style)
    else:
        worksheet.write_string(row, column, text, *style)


def get_display_width(text: str) -> int:
    return sum(1 + (unicodedata.east_asian_width(character) in "WF") for character in text)
