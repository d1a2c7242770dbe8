"""Every piece of text and every number in a file or a value, with each blob and archive decoded.

It shares no code with the storage layer, so it also finds data that the layer would not return.
"""

import dataclasses
import io
import sqlite3
import zipfile
from collections.abc import Iterator
from contextlib import closing, suppress

import msgspec
import numpy as np
import pandas as pd


def find_files_containing(directory, *secrets):
    names = set()
    for file in (path for path in directory.rglob("*") if path.is_file()):
        text = f"{file.name}\n{extract_all_text(file.read_bytes())}".casefold()
        if any(secret.casefold() in text for secret in secrets):
            names.add(file.name)
    return names


def extract_all_text(value):
    return "\n".join(_iter_strings(value))


def _iter_strings(value):
    if isinstance(value, bytes):
        yield value.decode(errors="replace")
        yield from _iter_strings(_decode_bytes(value))
    elif isinstance(value, pd.DataFrame | pd.Series):
        yield value.to_csv()
    elif isinstance(value, np.ndarray | pd.Index):
        yield str(value.tolist())
    elif isinstance(value, dict):
        yield from _iter_strings(list(value.items()))
    elif isinstance(value, list | tuple | set | frozenset | Iterator):
        for item in value:
            yield from _iter_strings(item)
    elif dataclasses.is_dataclass(value):
        yield from _iter_strings(vars(value))
    else:
        yield str(value)


def _decode_bytes(data):
    if data.startswith(b"PAR1"):
        return pd.read_parquet(io.BytesIO(data))
    if data.startswith(b"\x93NUMPY"):
        return np.load(io.BytesIO(data))
    if data.startswith(b"PK\x03\x04"):
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            return [archive.read(name) for name in archive.namelist()]
    if data.startswith(b"SQLite format 3"):
        return _read_database(data)
    with suppress(msgspec.DecodeError):
        return msgspec.msgpack.decode(data[:-4])
    return None


def _read_database(data):
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.deserialize(data)
        tables = connection.execute("SELECT name FROM sqlite_schema WHERE type = 'table'")
        rows = {
            table: connection.execute(f"SELECT * FROM {table}").fetchall()
            for (table,) in list(tables)
        }
    parts = {}
    for name, _position, chunk in sorted(rows.pop("chunks", [])):
        parts[name] = parts.get(name, b"") + chunk
    return [rows, parts]
