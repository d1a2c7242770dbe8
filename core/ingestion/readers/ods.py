"""One pass over an ods document for what calamine neither reports nor limits."""

import re
import zipfile
from xml.parsers import expat

from .metadata import SheetMetadata
from .sheet import check_bytes, check_extent

CONTENT_PART = "content.xml"
_CELL_TAGS = ("table:table-cell", "table:covered-table-cell")
_PADDED_NUMBER = re.compile(r"0\d+")
_NUMBER_WITH_SUFFIX = re.compile(r"(-?\d[\d,]*+(?:\.\d++)?)(\D{1,20})")


def scan_ods(file: str, archive: zipfile.ZipFile, *, max_bytes: int) -> dict[str, SheetMetadata]:
    """Return metadata by sheet name.

    Raises InvalidInputError if a sheet is too large, or repeated text expands past `max_bytes`.
    """
    scanner = _ContentScanner(file, archive.getinfo(CONTENT_PART).file_size, max_bytes)
    parser = expat.ParserCreate()
    parser.buffer_text = True
    parser.StartElementHandler = scanner.start_element
    parser.EndElementHandler = scanner.end_element
    parser.CharacterDataHandler = scanner.append_text
    with archive.open(CONTENT_PART) as stream:
        parser.ParseFile(stream)
    return scanner.metadata_by_sheet


class _ContentScanner:
    """Rows and cells can be repeated, so the current element covers a range of each."""

    def __init__(self, file: str, size: int, max_bytes: int) -> None:
        self.metadata_by_sheet: dict[str, SheetMetadata] = {}
        self._file, self._size, self._max_bytes = file, size, max_bytes
        self._metadata = SheetMetadata()
        self._rows = self._columns = range(0)
        self._column_count = self._expanded_bytes = 0
        self._cell_attributes: dict[str, str] = {}
        self._cell_texts: list[str] = []
        self._has_paragraph = False

    def start_element(self, tag: str, attributes: dict[str, str]) -> None:
        is_hidden = attributes.get("table:visibility", "visible") != "visible"
        if tag in _CELL_TAGS:
            self._columns = _advance_range(self._columns, attributes, "columns")
            self._cell_attributes, self._cell_texts, self._has_paragraph = attributes, [], False
        elif tag == "text:p":
            # A comment precedes the displayed value, so only the last paragraph is kept.
            self._cell_texts, self._has_paragraph = [], True
        elif tag == "table:table-row":
            self._rows, self._columns = _advance_range(self._rows, attributes, "rows"), range(0)
            if is_hidden:
                self._metadata.hidden_rows.append(self._rows)
        elif tag == "table:table-column":
            self._columns = _advance_range(self._columns, attributes, "columns")
            if is_hidden:
                self._metadata.hidden_columns.append(self._columns)
        elif tag == "table:table":
            self._metadata = SheetMetadata()
            self.metadata_by_sheet[attributes.get("table:name", "")] = self._metadata
            self._rows = self._columns = range(0)
            self._column_count = 0

    def append_text(self, text: str) -> None:
        self._cell_texts.append(text)
        self._count_text(text)

    def end_element(self, tag: str) -> None:
        attributes, rows = self._cell_attributes, self._rows
        if tag not in _CELL_TAGS:
            return
        if (span := int(attributes.get("table:number-rows-spanned", 1))) > 1:
            merged = range(rows.start, rows.start + span)
            self._metadata.merged_rows.append((self._columns.start, merged))
        has_value = any(name.startswith("office:") for name in attributes)
        is_uncalculated = "table:formula" in attributes and not (has_value or self._has_paragraph)
        if not has_value and not is_uncalculated:
            return
        self._column_count = max(self._column_count, self._columns.stop)
        check_extent(self._file, rows.stop, self._column_count, self._size)
        self._count_text(attributes.get("office:string-value", ""))
        code = _infer_format_code(attributes, "".join(self._cell_texts).strip())
        for index in self._columns:
            if is_uncalculated:
                self._metadata.uncalculated_rows[index].extend(rows)
            elif code:
                self._metadata.formatted_rows[index, code].extend(rows)

    def _count_text(self, text: str) -> None:
        self._expanded_bytes += len(text.strip().encode()) * len(self._rows) * len(self._columns)
        check_bytes(self._file, self._expanded_bytes, limit=self._max_bytes)


def _infer_format_code(attributes: dict[str, str], text: str) -> str | None:
    """The number format that displays a cell's value as `text`, if it can be significant."""
    value_type = attributes.get("office:value-type")
    if value_type != "float":
        return "0%" if value_type == "percentage" else None
    if _PADDED_NUMBER.fullmatch(text):
        return "0" * len(text)
    match = _NUMBER_WITH_SUFFIX.fullmatch(text)
    if match and abs(float(match[1].replace(",", "")) - float(attributes["office:value"])) < 1:
        return f'0"{match[2]}"'
    return None


def _advance_range(previous: range, attributes: dict[str, str], axis: str) -> range:
    count = int(attributes.get(f"table:number-{axis}-repeated", 1))
    return range(previous.stop, previous.stop + count)
