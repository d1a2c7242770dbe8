"""The HTML tables that campus systems export as `.xls`."""

import re
from collections.abc import Iterator
from typing import Any

import pyarrow as pa
lazy from lxml import etree

from .metadata import SheetMetadata, build_sheet
from .sheet import (
    MAX_WORKBOOK_CELLS,
    Sheet,
    check_shape,
    make_unsupported_format_error,
    trim_cells,
)

type Element = Any  # lxml has no type information

_MARKUP_START = re.compile(
    rb"\s*<(!|\?xml|(html|head|meta|style|body|div|table|workbook)[\s>])", re.IGNORECASE
)
_HIDING_STYLE = re.compile(
    r"display\s*:\s*none|visibility\s*:\s*hidden|font-size\s*:\s*0(?![\d.])", re.IGNORECASE
)
_CLASS_SELECTOR = re.compile(r"\s*\w*\.([\w-]+)\s*")
# A superscript is a footnote mark, which would otherwise become a digit of the value.
_IGNORED_TAGS = ("script", "style", "sup")
_LINE_TAGS = ("br", "p", "div", "li", "tr")


def is_markup(text: bytes) -> bool:
    return _MARKUP_START.match(text) is not None


def read_html(file: str, text: bytes, *, max_bytes: int) -> list[Sheet]:
    """One sheet for each data table in the UTF-8 `text`.

    Raises InvalidInputError for markup without HTML tables, such as Excel 2003 XML.
    """
    parser = etree.HTMLParser(encoding="utf-8", huge_tree=True, remove_comments=True)
    document = etree.fromstring(text, parser)
    if document is None or document.find(".//table//tr") is None:
        raise make_unsupported_format_error(file)
    hidden = _find_hidden_elements(document)
    # Excel hides the end of text that overflows its column, and that is part of the value.
    if not document.xpath("//meta[starts-with(@content, 'Microsoft Excel')]"):
        for element in hidden:
            if element.tag not in ("td", "th", "tr") and element.xpath("ancestor::td|ancestor::th"):
                element.clear(keep_tail=True)
    etree.strip_elements(document, *_IGNORED_TAGS, with_tail=False)
    tables = list(_find_data_tables(document))
    sheets = []
    for number, table in enumerate(tables, start=1):
        columns, metadata = _read_table(file, table, hidden)
        name = str(number) if len(tables) > 1 else ""
        sheets.append(build_sheet(file, name, columns, metadata, max_bytes=max_bytes))
    return sheets


def _find_hidden_elements(document: Element) -> set[Element]:
    hidden_classes: set[str] = set()
    for rule in "".join(document.xpath("//style/text()")).split("}"):
        selectors, _brace, declarations = rule.partition("{")
        if _HIDING_STYLE.search(declarations):
            matches = map(_CLASS_SELECTOR.fullmatch, selectors.split(","))
            hidden_classes.update(match[1] for match in matches if match)
    return {
        element
        for element in document.iter("*")
        if "hidden" in element.attrib
        or _HIDING_STYLE.search(element.get("style", ""))
        or hidden_classes.intersection(element.get("class", "").split())
    }


def _find_data_tables(document: Element) -> Iterator[Element]:
    """Skip a table that only lays out a larger one, and tables inside a data table's cells."""
    pending = [document]
    while pending:
        element = pending.pop()
        if element.tag == "table":
            nested_counts = map(_count_cells, element.iterdescendants("table"))
            if _count_cells(element) > max(nested_counts, default=0):
                yield element
                continue
        pending.extend(reversed(element))


def _count_cells(table: Element) -> int:
    """The number of the table's own cells that do not contain another table."""
    return sum(
        cell.find(".//table") is None
        for row in _get_rows(table)
        for cell in row.iterchildren("td", "th")
    )


def _get_rows(table: Element) -> list[Element]:
    return [row for row in table.iter("tr") if next(row.iterancestors("table")) is table]


def _read_table(
    file: str, table: Element, hidden: set[Element]
) -> tuple[list[pa.Array], SheetMetadata]:
    rows, metadata = _get_rows(table), SheetMetadata()
    columns: list[list[str | None]] = []
    hidden_columns, visible_columns = set[int](), set[int]()
    for row_index, row in enumerate(rows):
        if row in hidden:
            metadata.hidden_rows.append(range(row_index, row_index + 1))
        index = 0
        for cell in row.iterchildren("td", "th"):
            while index < len(columns) and columns[index][row_index] is not None:
                index += 1
            column_span = _parse_span(cell.get("colspan", ""))
            row_span = min(_parse_span(cell.get("rowspan", "")), len(rows) - row_index)
            while len(columns) < index + column_span:
                check_shape(file, len(rows), len(columns) + 1, max_cells=MAX_WORKBOOK_CELLS)
                columns.append([None] * len(rows))
            for column in columns[index : index + column_span]:
                column[row_index : row_index + row_span] = [""] * row_span
            columns[index][row_index] = _extract_text(cell)
            if row_span > 1:
                metadata.merged_rows.append((index, range(row_index, row_index + row_span)))
            if column_span == 1:
                (hidden_columns if cell in hidden else visible_columns).add(index)
            index += column_span
    metadata.hidden_columns = [range(i, i + 1) for i in hidden_columns - visible_columns]
    return [trim_cells(pa.array(column, pa.string())) for column in columns], metadata


def _extract_text(cell: Element) -> str:
    for element in cell.iterdescendants(*_LINE_TAGS, "td", "th"):
        element.tail = ("\n" if element.tag in _LINE_TAGS else "\t") + (element.tail or "")
    return "".join(cell.itertext())


def _parse_span(attribute: str) -> int:
    return max(int(attribute[:9]), 1) if attribute.isdecimal() else 1
