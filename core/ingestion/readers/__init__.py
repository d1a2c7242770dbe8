"""Parse a file's bytes into sheets of text. The content, not the name, selects the format."""

import gzip
import io
import zlib
from dataclasses import replace

from ...errors import InvalidInputError
from ...i18n import message
from . import delimited, html, parquet, workbook
from .decoding import decode_text
from .sheet import (
    Sheet,
    Upload,
    check_bytes,
    get_expansion_limit,
    make_unreadable_file_error,
)

GZIP_SIGNATURE = b"\x1f\x8b"
_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read_upload(upload: Upload) -> list[Sheet]:
    """Return the file's non-empty sheets. Raises InvalidInputError if there is none."""
    check_bytes(upload.name, len(upload.data))
    data = _decompress_gzip(upload) if upload.data.startswith(GZIP_SIGNATURE) else upload.data
    max_bytes = get_expansion_limit(len(upload.data))
    if data.startswith(_WORKBOOK_SIGNATURES):
        sheets = workbook.read_workbook(upload.name, data, max_bytes=max_bytes)
    elif data.startswith(b"PAR1") and data.endswith(b"PAR1"):
        sheets = [parquet.read_parquet(upload.name, data, max_bytes=max_bytes)]
    else:
        text = decode_text(upload.name, data, upload.encoding)
        if html.is_markup(text.utf8):
            sheets = html.read_html(upload.name, text.utf8, max_bytes=max_bytes)
        else:
            sheets = [delimited.read_delimited(upload.name, text.utf8)]
        sheets = [
            replace(sheet, encoding=text.encoding, encoding_sample=text.sample) for sheet in sheets
        ]
    sheets = [
        sheet for sheet in sheets if any(cells.null_count < len(cells) for cells in sheet.columns)
    ]
    if not sheets:
        raise InvalidInputError(
            "empty_file", message("{file} is empty. Export it again.", file=upload.name)
        )
    return sheets


def _decompress_gzip(upload: Upload) -> bytes:
    limit = get_expansion_limit(len(upload.data))
    try:
        with gzip.open(io.BytesIO(upload.data)) as stream:
            # Seeking discards what it decompresses, so a file past the limit takes no memory.
            check_bytes(upload.name, stream.seek(limit + 1), limit=limit)
        return gzip.decompress(upload.data)
    except (OSError, EOFError, zlib.error) as error:
        raise make_unreadable_file_error(upload.name) from error
