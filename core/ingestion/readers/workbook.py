"""xlsx, xls and ods, whose values calamine reads."""

import io
import zipfile
import zlib
from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta
from itertools import batched
from xml.etree.ElementTree import ParseError
from xml.parsers.expat import ExpatError

import pyarrow as pa
import pyarrow.compute as pc
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from ...dataset.csv_export import format_numbers
from ...errors import UserError
from . import ods, xls, xlsx
from .metadata import SheetMetadata, build_sheet
from .sheet import (
    MAX_WORKBOOK_CELLS,
    Sheet,
    check_bytes,
    check_shape,
    make_unreadable_file_error,
    make_unsupported_format_error,
    trim_cells,
)

_CORRUPTION_ERRORS = (
    CalamineError,
    ExpatError,
    ParseError,
    zipfile.BadZipFile,
    zlib.error,
    OSError,
    EOFError,
    LookupError,
    OverflowError,
    RuntimeError,
    ValueError,
)
_BATCH_ROW_COUNT = 4_000


def read_workbook(file: str, data: bytes, *, max_bytes: int) -> list[Sheet]:
    """Raises InvalidInputError if `data` is damaged or expands past `max_bytes`."""
    try:
        data, metadata_by_sheet = _scan_workbook(file, data, max_bytes)
        sheets = []
        with CalamineWorkbook.from_filelike(io.BytesIO(data)) as workbook:
            for entry in workbook.sheets_metadata:
                if entry.typ != SheetTypeEnum.WorkSheet:
                    continue
                metadata = metadata_by_sheet.get(entry.name, SheetMetadata())
                source = workbook.get_sheet_by_name(entry.name, load_merged_cells=False)
                columns = _read_columns(file, source)
                sheet = build_sheet(file, entry.name, columns, metadata, max_bytes=max_bytes)
                sheets.append(replace(sheet, is_hidden=entry.visible != SheetVisibleEnum.Visible))
    except UserError:
        raise
    except BaseException as error:
        # Calamine reports some damage as a Rust panic, whose class cannot be imported.
        if isinstance(error, _CORRUPTION_ERRORS) or type(error).__name__ == "PanicException":
            raise make_unreadable_file_error(file) from error
        raise
    return sheets


def _scan_workbook(
    file: str, data: bytes, max_bytes: int
) -> tuple[bytes, dict[str, SheetMetadata]]:
    """Return the bytes for calamine, and metadata by sheet name."""
    if not data.startswith(b"PK"):
        return data, xls.scan_xls(file, data, max_bytes=max_bytes)
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        check_bytes(file, sum(part.file_size for part in archive.infolist()), limit=max_bytes)
        if xlsx.WORKBOOK_PART in map(xlsx.get_base_name, archive.namelist()):
            return xlsx.scan_xlsx(file, archive, max_bytes=max_bytes)
        if ods.CONTENT_PART not in archive.namelist():
            raise make_unsupported_format_error(file)
        # Reading each part to its end verifies the size that it declares.
        if archive.testzip() is not None:
            raise make_unreadable_file_error(file)
        return data, ods.scan_ods(file, archive, max_bytes=max_bytes)


def _read_columns(file: str, sheet: CalamineSheet) -> list[pa.Array]:
    if sheet.start is None or sheet.end is None:
        return []
    check_shape(file, sheet.end[0] + 1, sheet.end[1] + 1, max_cells=MAX_WORKBOOK_CELLS)
    rows = sheet.iter_rows(preserve_errors=True, empty_as_none=True)
    batches = [
        [_format_cells(cells) for cells in zip(*batch, strict=True)]
        for batch in batched(rows, _BATCH_ROW_COUNT, strict=False)
    ]
    columns = [trim_cells(pa.chunked_array(chunks)) for chunks in zip(*batches, strict=True)]
    return [pa.nulls(len(columns[0]), pa.string())] * (sheet.end[1] + 1 - len(columns)) + columns


def _format_cells(cells: Sequence[object]) -> pa.Array:
    types = set(map(type, cells)) - {type(None)}
    if types <= {str}:
        return pa.array(cells, pa.string())
    if types == {float}:
        return format_numbers(pa.array(cells, pa.float64()))
    numbers = pa.array([cell if type(cell) is float else None for cell in cells], pa.float64())
    texts = [None if cell is None or type(cell) is float else _format_cell(cell) for cell in cells]
    return pc.coalesce(format_numbers(numbers), pa.array(texts, pa.string()))


def _format_cell(cell: object) -> str:
    if isinstance(cell, CellError):
        return cell.value
    if isinstance(cell, timedelta):
        minutes, seconds = divmod(round(cell.total_seconds()), 60)
        return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return str(cell)
