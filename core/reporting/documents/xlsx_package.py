"""Setting cells of an existing xlsx file, in memory. Every other part is copied byte for byte.

openpyxl is unsuitable here: it saves each sheet through a temporary file, and drops cached formula
results, shapes, and the drop-downs that Excel stores in extension lists.
"""

import datetime
import io
import posixpath
import re
import zipfile
import zlib
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from typing import Any

from lxml import etree

from ...errors import InvalidInputError
from ...i18n import message
from ...ingestion.readers.xlsx import WORKBOOK_PART, get_base_name
from ...ml.progress import ProgressCallback

type CellValue = str | int | float | datetime.date | None
"""None clears a cell. An `int` is a code, which is written as text in a cell formatted as text."""

type _Element = Any

PACKAGE_ERRORS = (etree.XMLSyntaxError, zipfile.BadZipFile, zlib.error, KeyError)
"""What `XlsxPackage` raises for a damaged or missing part."""

_TEXT_FORMAT = "@"
_BUILTIN_FORMATS = {"49": _TEXT_FORMAT} | dict.fromkeys(
    map(str, (14, 15, 16, 17, 22, 27, 28, 29, 30, 31, 36, 50, 51, 52, 53, 54, 57, 58)), "yyyy-mm-dd"
)
_FORMAT_LITERAL = re.compile(r'"[^"]*"|\[[^]]*]|\\.')
# Characters that XML forbids, and text that a reader would decode as an escape sequence.
_ESCAPED_CHARACTER = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
_RANGE = re.compile(r"(?:(.+)!)?([A-Z]+)(\d*)(?::([A-Z]+)(\d*))?")
_XML_SPACE = "{http://www.w3.org/XML/1998/namespace}space"
_MAX_ROW_COUNT = 2**20
_PROGRESS_INTERVAL = 2000


def is_xlsx(data: bytes) -> bool:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            return WORKBOOK_PART in map(get_base_name, archive.namelist())
    except zipfile.BadZipFile:
        return False


class XlsxPackage:
    """`data` must have passed `read_upload`, which limits its size. Indices are 0-based."""

    def __init__(self, data: bytes) -> None:
        self._archive = zipfile.ZipFile(io.BytesIO(data))
        self._paths = {get_base_name(path): path for path in self._archive.namelist()}
        self._parts: dict[str, _Element] = {}
        self._edited_paths: set[str] = set()
        self._workbook = self._parse_part(self._paths[WORKBOOK_PART])

    def get_drop_down(self, sheet: str, column: int, row: int) -> list[str] | CellRange | None:
        """Return the options of the cell's list validation, or the range that holds them."""
        for validation in self._parse_part(self._find_sheet_path(sheet)).xpath(
            "*[local-name() != 'sheetData']//*[local-name() = 'dataValidation'][@type = 'list']"
        ):
            references = validation.get("sqref") or validation.findtext("{*}sqref", "")
            ranges = filter(None, (CellRange.parse(text, sheet) for text in references.split()))
            if any(column in cells.columns and row in cells.rows for cells in ranges):
                formula = validation.xpath("string(*[local-name() = 'formula1'])").strip()
                if formula.startswith('"'):
                    return [item.strip() for item in formula[1:-1].replace('""', '"').split(",")]
                names = self._workbook.iterfind("{*}definedNames/{*}definedName")
                formulas = {name.get("name"): name.text or "" for name in names}
                return CellRange.parse(formulas.get(formula.lstrip("="), formula), sheet)
        return None

    def set_cells(
        self,
        sheet: str,
        columns: Sequence[int],
        values_by_row: Mapping[int, Sequence[CellValue]],
        on_progress: ProgressCallback,
    ) -> None:
        """Set `columns`, which are ascending, in existing rows. Each cell keeps its style.

        Raises:
            InvalidInputError: One of the cells holds a formula.
        """
        path = self._find_sheet_path(sheet)
        root = self._parse_part(path)
        self._edited_paths.add(path)
        namespace = root.tag.removesuffix("worksheet")
        cell_tag, formula_tag = f"{namespace}c", f"{namespace}f"
        column_styles = {
            column: element.get("style")
            for element in root.iterfind("{*}cols/{*}col")
            for column in columns
            if int(element.get("min")) <= column + 1 <= int(element.get("max"))
        }
        letters = {column: _format_column(column) for column in columns}
        string_tag, text_tag, value_tag = (f"{namespace}{name}" for name in ("is", "t", "v"))
        encode_value = lru_cache(maxsize=None, typed=True)(self._encode_value)
        for count, (row_index, row) in enumerate(_iter_rows(root, values_by_row)):
            if count % _PROGRESS_INTERVAL == 0:
                on_progress(count / len(values_by_row))
            cells = _index_cells(row, cell_tag, row_index, columns[0])
            row_number, row_style = str(row_index + 1), row.get("s")
            for column, value in zip(columns, values_by_row[row_index], strict=True):
                reference, old_cell = letters[column] + row_number, cells.get(column)
                if old_cell is None:
                    style = row_style or column_styles.get(column)
                elif len(old_cell) and old_cell[0].tag == formula_tag:
                    raise InvalidInputError(
                        "template_formula",
                        message(
                            "The cell {cell} holds a formula. Clear it, or fill another column.",
                            cell=reference,
                        ),
                    )
                else:
                    style = old_cell.get("s")
                cell = etree.SubElement(row, cell_tag)
                cell.set("r", reference)
                if style:
                    cell.set("s", style)
                if value is not None:
                    text, is_number = encode_value(value, style)
                    if is_number:
                        etree.SubElement(cell, value_tag).text = text
                    else:
                        cell.set("t", "inlineStr")
                        element = etree.SubElement(etree.SubElement(cell, string_tag), text_tag)
                        element.text = text
                        if "\n" in text or "  " in text:
                            element.set(_XML_SPACE, "preserve")
                if old_cell is not None:
                    row.replace(old_cell, cell)
                elif cells and max(cells) > column:
                    cells[min(index for index in cells if index > column)].addprevious(cell)

    def to_bytes(self) -> bytes:
        # Formulas that read the edited cells have stale cached results.
        if (calculation := self._workbook.find("{*}calcPr")) is not None:
            calculation.set("fullCalcOnLoad", "1")
            self._edited_paths.add(self._paths[WORKBOOK_PART])
        output = io.BytesIO()
        with zipfile.ZipFile(output, "w", zipfile.ZIP_DEFLATED) as archive:
            for path in dict.fromkeys(self._archive.namelist()):
                content = (
                    etree.tostring(self._parts[path], encoding="UTF-8", standalone=True)
                    if path in self._edited_paths
                    else self._archive.read(path)
                )
                archive.writestr(path, content)
        return output.getvalue()

    def _parse_part(self, path: str) -> _Element:
        if path not in self._parts:
            parser = etree.XMLParser(resolve_entities=False)
            self._parts[path] = etree.fromstring(self._archive.read(path), parser)
        return self._parts[path]

    def _find_sheet_path(self, name: str) -> str:
        relationships = self._parse_part(self._paths[f"{WORKBOOK_PART}.rels"])
        targets = {element.get("Id"): element.get("Target") for element in relationships}
        (identifier,) = self._workbook.xpath(
            "*/*[local-name() = 'sheet'][@name = $name]/@*[local-name() = 'id']", name=name
        )
        directory = posixpath.dirname(self._paths[WORKBOOK_PART])
        path = posixpath.normpath(posixpath.join(directory, targets[identifier])).lstrip("/")
        return path if path in self._paths.values() else self._paths[get_base_name(path)]

    @cached_property
    def _number_formats(self) -> dict[str, str]:
        """The number format of each cell style, without its literal text."""
        if "styles.xml" not in self._paths:
            return {}
        styles = self._parse_part(self._paths["styles.xml"])
        codes = _BUILTIN_FORMATS | {
            element.get("numFmtId"): _FORMAT_LITERAL.sub("", element.get("formatCode", ""))
            for element in styles.iterfind("{*}numFmts/{*}numFmt")
        }
        return {
            str(index): codes.get(style.get("numFmtId"), "").lower()
            for index, style in enumerate(styles.iterfind("{*}cellXfs/{*}xf"))
        }

    def _encode_value(self, value: CellValue, style: str | None) -> tuple[str, bool]:
        """Return the XML text of `value` in a cell with `style`, and whether it is a number."""
        if isinstance(value, str):
            return _ESCAPED_CHARACTER.sub(lambda match: f"_x{ord(match[0]):04X}_", value), False
        number_format = self._number_formats.get(style or "0", "")
        if not isinstance(value, datetime.date):
            return str(value).removesuffix(".0"), number_format != _TEXT_FORMAT
        if "yy" not in number_format and "d" not in number_format:
            return value.isoformat(), False
        properties = self._workbook.find("{*}workbookPr")
        is_1904 = properties is not None and properties.get("date1904") in ("1", "true")
        epoch = datetime.date(1904, 1, 1) if is_1904 else datetime.date(1899, 12, 30)
        return str((value - epoch).days), True


@dataclass(frozen=True)
class CellRange:
    sheet: str
    columns: range
    rows: range

    @classmethod
    def parse(cls, reference: str, default_sheet: str) -> CellRange | None:
        """Parse `A1`, `$A:$A` or `'Sheet'!A1:B2`. Any other formula gives None."""
        if not (match := _RANGE.fullmatch(reference.lstrip("=").replace("$", ""))):
            return None
        sheet, first_column, first_row, last_column, last_row = match.groups()
        if last_column is None:
            last_column, last_row = first_column, first_row
        return cls(
            sheet.strip("'").replace("''", "'") if sheet else default_sheet,
            range(_parse_column(first_column), _parse_column(last_column) + 1),
            range(int(first_row or 1) - 1, int(last_row or _MAX_ROW_COUNT)),
        )


def _iter_rows(root: _Element, indices: Container[int]) -> Iterator[tuple[int, _Element]]:
    index = -1
    for row in root.iterfind("{*}sheetData/{*}row"):
        index = int(row.get("r", index + 2)) - 1
        if index in indices:
            yield index, row


def _index_cells(row: _Element, tag: str, row_index: int, min_column: int) -> dict[int, _Element]:
    """Return the row's cells by column. Those before `min_column` may be left out."""
    cells, suffix = dict[int, _Element](), str(row_index + 1)
    for cell in row.iterchildren(tag, reversed=True):
        if (reference := cell.get("r")) is None:
            break
        if (column := _parse_column(reference.removesuffix(suffix))) < min_column:
            return cells
        cells[column] = cell
    else:
        return cells
    # A cell with no reference follows the previous one, so an insertion would move it.
    column = -1
    for cell in row.iterchildren(tag):
        reference = cell.get("r") or f"{_format_column(column + 1)}{suffix}"
        cell.set("r", reference)
        cells[column := _parse_column(reference.removesuffix(suffix))] = cell
    return cells


@cache
def _parse_column(letters: str) -> int:
    return sum((ord(letter) - 64) * 26**power for power, letter in enumerate(letters[::-1])) - 1


def _format_column(index: int) -> str:
    return (_format_column(index // 26 - 1) if index >= 26 else "") + chr(65 + index % 26)
