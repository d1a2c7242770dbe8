"""Parquet, whose column names become the first row."""

import re

import pyarrow as pa
import pyarrow.compute as pc
lazy from pyarrow.parquet import ParquetFile

from ...dataset.csv_export import format_numbers
from .sheet import (
    Sheet,
    check_bytes,
    check_shape,
    make_unreadable_file_error,
    make_unsupported_format_error,
    trim_cells,
)

_UNNAMED_PANDAS_INDEX = re.compile(r"__index_level_\d+__")
_BATCH_ROW_COUNT = 4_096


def read_parquet(file: str, data: bytes, *, max_bytes: int) -> Sheet:
    """Raises InvalidInputError if `data` is damaged or its text expands past `max_bytes`."""
    try:
        source = ParquetFile(pa.BufferReader(data))
        metadata, schema = source.metadata, source.schema_arrow
        check_shape(file, metadata.num_rows, metadata.num_columns)
        if any(pa.types.is_nested(field.type) for field in schema):
            raise make_unsupported_format_error(file)
        row_groups = [metadata.row_group(index) for index in range(metadata.num_row_groups)]
        check_bytes(file, sum(group.total_byte_size for group in row_groups), limit=max_bytes)
        # Text stays dictionary-encoded until it is counted. Arrow cannot do so for delta encodings.
        dictionary_columns = [
            index
            for index in range(len(schema))
            if not any("DELTA" in "".join(group.column(index).encodings) for group in row_groups)
        ]
        source = ParquetFile(pa.BufferReader(data), read_dictionary=dictionary_columns)
        chunks = [[pa.array([name])] for name in schema.names]
        byte_count = metadata.num_rows * sum(column.length or 0 for column in source.schema)
        check_bytes(file, byte_count, limit=max_bytes)
        for batch in source.iter_batches(_BATCH_ROW_COUNT):
            byte_count += sum(map(_count_text_bytes, batch.columns))
            check_bytes(file, byte_count, limit=max_bytes)
            for column_chunks, cells in zip(chunks, batch.columns, strict=True):
                column_chunks.append(_format_cells(cells))
        columns = [
            trim_cells(pa.chunked_array(column_chunks))
            for field, column_chunks in zip(schema, chunks, strict=True)
            if not (_UNNAMED_PANDAS_INDEX.fullmatch(field.name) and pa.types.is_integer(field.type))
        ]
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise make_unreadable_file_error(file) from error
    return Sheet(file, "", tuple(columns))


def _count_text_bytes(cells: pa.Array) -> int:
    if not pa.types.is_dictionary(cells.type):
        return 0 if pa.types.is_primitive(cells.type) else int(cells.nbytes)
    sizes = pc.binary_length(cells.dictionary.cast(pa.string()))
    return pc.sum(sizes.take(cells.indices)).as_py() or 0


def _format_cells(cells: pa.Array) -> pa.Array:
    if pa.types.is_floating(cells.type):
        # Through text, a 32-bit 0.1 stays 0.1.
        numbers = cells if cells.type == pa.float64() else cells.cast(pa.string()).cast("float64")
        return format_numbers(pc.if_else(pc.is_nan(numbers), None, numbers))
    text = cells.cast(pa.string())
    if pa.types.is_decimal(cells.type):
        # A float has too few digits for a whole number that is an identifier.
        integers = pc.replace_substring_regex(text, r"\.0+$", "")
        is_integer = pc.match_substring_regex(integers, r"^-?\d+$")
        return pc.if_else(is_integer, integers, format_numbers(text.cast("float64")))
    return text
