"""One pass over an xlsx package for what calamine neither reports nor limits.

Worksheets are searched with regular expressions, because an XML parser's callback for each cell
takes longer than calamine needs for the whole file.
"""

import io
import re
import zipfile
from collections.abc import Iterator
from functools import cache
from pathlib import PurePosixPath
from typing import IO
from xml.etree import ElementTree

import numpy as np

from .metadata import SheetMetadata
from .number_formats import is_significant_format
from .sheet import check_bytes, check_extent

WORKBOOK_PART = "workbook.xml"
_BLOCK_BYTES = 1 << 22
_BLOCK_HEAD_BYTES = 1 << 16
_MIN_CELL_BYTES = 20
_BUILTIN_FORMATS = {"9": "0%", "10": "0.00%"}

_PREFIX = rb"(?:\w+:)?"
_REFERENCE = rb'[^<>]*? r="([A-Z]{1,3})([1-9]\d{0,6})"'
_HIDDEN = rb'(?=[^<>]* hidden="(?:1|true)")'
_COLUMN = re.compile(rb' r="([A-Z]+)\d+"[^>/]*>')
_DISTANT_COLUMN = re.compile(rb' r="([A-Z]{2,})\d+"[^>/]*>')
_QUOTED_REFERENCE = re.compile(rb'"([A-Z]+)(\d{1,9})"')
_HIDDEN_ROW = re.compile(rb'<%brow%b[^<>]*? r="([1-9]\d*)"' % (_PREFIX, _HIDDEN))
_HIDDEN_COLUMNS = re.compile(
    rb'<%bcol%b(?=[^<>]* min="([1-9]\d*)")[^<>]* max="(\d+)"' % (_PREFIX, _HIDDEN)
)
_MERGED_RANGE = re.compile(rb"""mergeCell\s+ref=["']([A-Z]+)([1-9]\d*):[A-Z]+(\d+)""")
_STRING_ITEM = re.compile(rb"<%bsi[ />]" % _PREFIX)
_STRING_INDEX = re.compile(rb"""t=["']s["'][^<>]*>\s*<%bv>(\d{1,9})<""" % _PREFIX)
# Groups: column letters, row number, the attribute that marks a text result, the cached value.
_FORMULA_CELL = re.compile(
    rb'<%(x)bc(?=%(reference)b)(?=[^<>]*( t="str")|)[^<>]*+>'
    rb"\s*<%(x)bf\b[^<>]*+>(?:[^<]*+</%(x)bf>)?"
    rb"\s*(?:<%(x)bv\s*/>|<%(x)bv>([^<]*+)</%(x)bv>)?\s*</%(x)bc>"
    % {b"x": _PREFIX, b"reference": _REFERENCE}
)


def scan_xlsx(
    file: str, archive: zipfile.ZipFile, *, max_bytes: int
) -> tuple[bytes, dict[str, SheetMetadata]]:
    """Return the package without formula cells that have no result, and metadata by sheet name.

    Raises InvalidInputError if a sheet is too large, or the shared strings expand past `max_bytes`.
    """
    scanner = _PackageScanner(file, archive, max_bytes)
    output, metadata = io.BytesIO(), {}
    with zipfile.ZipFile(output, "w") as copy:
        for part in archive.infolist():
            name = scanner.sheet_names.get(_normalize_part_name(part.filename))
            if name is not None:
                metadata[name] = SheetMetadata()
                with archive.open(part) as source, copy.open(part.filename, "w") as target:
                    target.writelines(scanner.scan_sheet(source, part.file_size, metadata[name]))
            elif part.filename.lower().endswith((".xml", ".rels")):
                copy.writestr(part.filename, archive.read(part))
    return output.getvalue(), metadata


class _PackageScanner:
    def __init__(self, file: str, archive: zipfile.ZipFile, max_bytes: int) -> None:
        self._file, self._archive, self._max_bytes = file, archive, max_bytes
        workbook = ElementTree.fromstring(self._read_part(WORKBOOK_PART))
        relationships = ElementTree.fromstring(self._read_part(f"{WORKBOOK_PART}.rels"))
        targets = {element.get("Id"): element.get("Target", "") for element in relationships}
        self.sheet_names = {
            _normalize_part_name(targets.get(value, "")): sheet.attrib["name"]
            for sheet in workbook.iterfind("{*}sheets/{*}sheet")
            for key, value in sheet.items()
            if key.endswith("}id")
        }
        # Libraries that cannot calculate set this flag, and some cache 0 as every result.
        self._has_placeholder_results = any(
            element.get("fullCalcOnLoad") in ("1", "true")
            for element in workbook.iterfind("{*}calcPr")
        )
        self._format_codes = _parse_format_codes(self._read_part("styles.xml") or b"<styleSheet/>")
        strings = self._read_part("sharedstrings.xml")
        offsets = np.fromiter((item.start() for item in _STRING_ITEM.finditer(strings)), np.int64)
        self._string_sizes = np.diff(offsets, append=len(strings))
        max_cell_count = sum(part.file_size for part in archive.infolist()) // _MIN_CELL_BYTES
        self._may_exceed_limit = self._string_sizes.max(initial=0) * max_cell_count > max_bytes
        self._expanded_bytes = 0

    def scan_sheet(self, stream: IO[bytes], size: int, metadata: SheetMetadata) -> Iterator[bytes]:
        """Fill `metadata`, and yield the XML that calamine should read."""
        row_count = column_count = 0
        calculated_columns: set[bytes] = set()
        for original in _iterate_row_blocks(stream):
            block = self._remove_empty_formulas(original, calculated_columns, metadata)
            last_cell_end = max(block.rfind(b"</c>"), 0) or block.rfind(b":c>")
            if block is not original and last_cell_end < 0 and b"sheetData" not in block:
                continue
            # A sample of the references, since parsing all of them doubles the reading time.
            letters = {*_COLUMN.findall(block, 0, _BLOCK_HEAD_BYTES)}
            letters.update(_DISTANT_COLUMN.findall(block))
            last_reference = block.rfind(b' r="', 0, max(last_cell_end, 0))
            if reference := _QUOTED_REFERENCE.match(block, last_reference + 3):
                letters.add(reference[1])
                row_count = max(row_count, int(reference[2]))
            column_count = max([column_count, *(_parse_column(text) + 1 for text in letters)])
            check_extent(self._file, row_count, column_count, size)
            self._check_shared_strings(block)
            self._collect_number_formats(block, metadata)
            _collect_hidden_ranges(block, metadata)
            _collect_merged_ranges(block, metadata)
            yield block

    def _read_part(self, name: str) -> bytes:
        for path in self._archive.namelist():
            if get_base_name(path) == name:
                return self._archive.read(path)
        return b""

    def _remove_empty_formulas(
        self, block: bytes, calculated_columns: set[bytes], metadata: SheetMetadata
    ) -> bytes:
        """Calamine allocates the rectangle around all cells, even those with a blank result."""
        if not any(tag in block for tag in (b"</f>", b"<f ", b":f>", b":f ")):
            return block
        cells = list(_FORMULA_CELL.finditer(block))
        calculated_columns.update(cell[1] for cell in cells if cell[4] not in (None, b"", b"0"))
        pieces, start = [], 0
        for cell in cells:
            letters, row_number, is_text, value = cell.groups()
            if value and (letters in calculated_columns or not self._has_placeholder_results):
                continue
            if value or not is_text:
                metadata.uncalculated_rows[_parse_column(letters)].append(int(row_number) - 1)
            pieces.append(block[start : cell.start()])
            start = cell.end()
        return b"".join([*pieces, block[start:]]) if pieces else block

    def _check_shared_strings(self, block: bytes) -> None:
        if self._may_exceed_limit:
            indices = np.fromiter(map(int, _STRING_INDEX.findall(block)), np.int64)
            self._expanded_bytes += int(self._string_sizes.take(indices, mode="clip").sum())
            check_bytes(self._file, self._expanded_bytes, limit=self._max_bytes)

    def _collect_number_formats(self, block: bytes, metadata: SheetMetadata) -> None:
        if not self._format_codes:
            return
        styles = b"|".join(self._format_codes)
        pattern = rb'<%bc(?=[^<>]* s="(%b)")(?![^<>]* t="[^n]|[^<>]*/>)%b'
        for style, letters, row_number in re.findall(
            pattern % (_PREFIX, styles, _REFERENCE), block
        ):
            key = _parse_column(letters), self._format_codes[style]
            metadata.formatted_rows[key].append(int(row_number) - 1)


def get_base_name(path: str) -> str:
    """The last component of a part's path, in lowercase."""
    return PurePosixPath(_normalize_part_name(path)).name


def _normalize_part_name(path: str) -> str:
    return path.lower().replace("\\", "/").lstrip("/").removeprefix("xl/")


def _parse_format_codes(styles_xml: bytes) -> dict[bytes, str]:
    """The significant number format codes, by cell style index."""
    styles = ElementTree.fromstring(styles_xml)
    codes = _BUILTIN_FORMATS | {
        element.get("numFmtId", ""): element.get("formatCode", "")
        for element in styles.iterfind("{*}numFmts/{*}numFmt")
    }
    return {
        b"%d" % index: code
        for index, style in enumerate(styles.iterfind("{*}cellXfs/{*}xf"))
        if is_significant_format(code := codes.get(style.get("numFmtId", ""), ""))
    }


def _collect_hidden_ranges(block: bytes, metadata: SheetMetadata) -> None:
    if b'hidden="1"' in block or b'hidden="true"' in block:
        for number in map(int, _HIDDEN_ROW.findall(block)):
            metadata.hidden_rows.append(range(number - 1, number))
        for first, last in _HIDDEN_COLUMNS.findall(block):
            metadata.hidden_columns.append(range(int(first) - 1, int(last)))


def _collect_merged_ranges(block: bytes, metadata: SheetMetadata) -> None:
    """Calamine would parse the whole sheet a second time to find them."""
    for letters, first, last in _MERGED_RANGE.findall(block):
        metadata.merged_rows.append((_parse_column(letters), range(int(first) - 1, int(last))))


def _iterate_row_blocks(stream: IO[bytes]) -> Iterator[bytes]:
    """Yield the XML in blocks that do not split a row."""
    pending: list[bytes] = []
    while chunk := stream.read(_BLOCK_BYTES):
        head, row_end, tail = chunk.rpartition(b"</row>" if b"</row>" in chunk else b":row>")
        if row_end:
            yield b"".join([*pending, head, row_end])
            pending.clear()
        pending.append(tail)
    yield b"".join(pending)


@cache
def _parse_column(letters: bytes) -> int:
    """The 0-based index of a column such as b"AB"."""
    return sum((letter - 64) * 26**power for power, letter in enumerate(letters[:4][::-1])) - 1
