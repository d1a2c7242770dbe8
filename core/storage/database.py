"""A SQLite file with a versioned schema. Committed data survives a crash or a file copy."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import ClassVar, Self

from ..errors import StorageError
from ..i18n import Message, message

BUSY_TIMEOUT_SECONDS = 60
_MIN_SQLITE_VERSION = (3, 37)  # for STRICT tables


@dataclass(frozen=True)
class Schema:
    """Migration i upgrades format version i to i + 1. Released migrations are immutable."""

    application_id: int
    migrations: tuple[tuple[str, ...], ...]

    @property
    def version(self) -> int:
        return len(self.migrations)

    def apply(self, connection: sqlite3.Connection, start: int, end: int) -> None:
        for migration in self.migrations[start:end]:
            for statement in migration:
                connection.execute(statement)
        connection.execute(f"PRAGMA application_id = {self.application_id}")
        connection.execute(f"PRAGMA user_version = {end}")


class _ThreadState(threading.local):
    def __init__(self) -> None:
        self.transactions: dict[Path, tuple[sqlite3.Connection, bool]] = {}


_thread_state = _ThreadState()
# SQLite's busy handler sleeps and retries, which starves writers under contention.
_write_locks: dict[Path, threading.Lock] = {}


class Database:
    """Uses the rollback journal: under WAL, a copy of an open file would miss committed rows."""

    schema: ClassVar[Schema]

    def __init__(self, path: Path) -> None:
        if sqlite3.sqlite_version_info < _MIN_SQLITE_VERSION:
            raise StorageError(
                "sqlite_too_old",
                message(
                    "Tierwise needs SQLite 3.37 or later, and this Python has {version}. "
                    "Use a Python from python.org, uv or conda.",
                    version=sqlite3.sqlite_version,
                ),
            )
        self.path = path.resolve()

    @classmethod
    def create(cls, path: Path) -> Self:
        """Create an empty database with file mode 0600."""
        database = cls(path)
        path.touch(mode=0o600, exist_ok=False)
        with database.transaction() as connection:
            cls.schema.apply(connection, 0, cls.schema.version)
        return database

    @classmethod
    def open(cls, path: Path) -> Self:
        """Open `path`. It is written only if a pending migration has SQL statements.

        Raises:
            StorageError: The file is missing, damaged, of another application or a newer format.
        """
        database = cls(path)
        try:
            with database.transaction(write=False) as connection:
                (application_id,) = connection.execute("PRAGMA application_id").fetchone()
                version = _read_version(connection)
                definitions = _read_definitions(connection)
        except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
            raise StorageError("damaged_file", describe_damaged_file(path.name)) from error
        if application_id == cls.schema.application_id and version > cls.schema.version:
            raise StorageError(
                "newer_format",
                message("{file} is from a newer Tierwise. Upgrade to open it.", file=path.name),
            )
        # Triggers and views execute SQL, so the definitions must match the schema exactly.
        if application_id != cls.schema.application_id or definitions != _get_expected_definitions(
            cls.schema, version
        ):
            raise StorageError("damaged_file", describe_damaged_file(path.name))
        if any(cls.schema.migrations[version:]):
            with database.transaction():
                pass
        return database

    @contextmanager
    def transaction(self, *, write: bool = True) -> Iterator[sqlite3.Connection]:
        """Run the block atomically. A nested transaction joins the outer one.

        A write transaction also raises the file to the current format version.
        """
        path, transactions = self.path, _thread_state.transactions
        if path in transactions:
            outer_connection, is_writable = transactions[path]
            if write and not is_writable:
                # SQLite permits the lock upgrade, but fails it if there is a concurrent writer.
                raise RuntimeError("write=True inside a transaction with write=False")
            yield outer_connection
            return
        write_lock = _write_locks.setdefault(path, threading.Lock()) if write else nullcontext()
        with write_lock, self._connect() as connection:
            connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            if write and 0 < (version := _read_version(connection)) < self.schema.version:
                self.schema.apply(connection, version, self.schema.version)
            transactions[path] = connection, write
            try:
                yield connection
            finally:
                del transactions[path]
            connection.execute("COMMIT")

    @contextmanager
    def _connect(self) -> Iterator[sqlite3.Connection]:
        # mode=rw, so that a deleted file is not recreated empty.
        uri = f"{self.path.as_uri()}?mode=rw"
        if not uri.startswith("file:///"):  # SQLite takes a network share only as a path
            uri = uri.replace("file://", "file:////", 1)
        try:
            with closing(
                sqlite3.connect(uri, uri=True, timeout=BUSY_TIMEOUT_SECONDS, isolation_level=None)
            ) as connection:
                connection.executescript(
                    """PRAGMA trusted_schema = OFF; PRAGMA cell_size_check = ON;
                    PRAGMA secure_delete = ON; PRAGMA temp_store = MEMORY;
                    PRAGMA synchronous = EXTRA"""
                )
                yield connection
        except sqlite3.DatabaseError as error:
            if storage_error := self._convert_error(error):
                raise storage_error from error
            raise

    def compact(self) -> None:
        """Rewrite the file from its live rows, since page splits leave stale copies of rows."""
        with self._connect() as connection:
            connection.executescript("PRAGMA journal_mode = DELETE; VACUUM")

    def _convert_error(self, error: sqlite3.DatabaseError) -> StorageError | None:
        file_name = self.path.name
        # The sqlite3 module raises an error without a code for text that is not UTF-8.
        default_code = sqlite3.SQLITE_CORRUPT if isinstance(error, sqlite3.OperationalError) else 0
        match getattr(error, "sqlite_errorcode", default_code) & 0xFF:
            case sqlite3.SQLITE_FULL | sqlite3.SQLITE_IOERR:
                return StorageError("write_failed", describe_failed_write(file_name))
            case sqlite3.SQLITE_NOTADB | sqlite3.SQLITE_CORRUPT:
                return StorageError("damaged_file", describe_damaged_file(file_name))
            # On a full disk, it is the journal that cannot be opened.
            case sqlite3.SQLITE_CANTOPEN if self.path.is_file():
                return StorageError("unusable_file", describe_unusable_file(file_name))
            case sqlite3.SQLITE_CANTOPEN:
                return StorageError(
                    "file_not_found",
                    message("{file} cannot be opened. Check that it is there.", file=file_name),
                )
            case sqlite3.SQLITE_READONLY:
                return StorageError(
                    "read_only_file",
                    message("{file} is read-only. Work on a copy of it.", file=file_name),
                )
            case sqlite3.SQLITE_BUSY:
                return StorageError(
                    "file_in_use",
                    message("{file} is in use by another program. Try again soon.", file=file_name),
                )
        return None


def describe_damaged_file(file_name: str) -> Message:
    return message("{file} is damaged or is not a Tierwise file. Restore a backup.", file=file_name)


def describe_unusable_file(file_name: str) -> Message:
    return message(
        "{file} cannot be used. Check its permissions, and that the disk is not full.",
        file=file_name,
    )


def describe_failed_write(file_name: str) -> Message:
    return message(
        "{file} could not be saved: the disk is full or failing. Nothing was changed. "
        "Free some space and try again.",
        file=file_name,
    )


def _read_version(connection: sqlite3.Connection) -> int:
    return int(connection.execute("PRAGMA user_version").fetchone()[0])


def _read_definitions(connection: sqlite3.Connection) -> list[tuple[bytes, ...]]:
    return connection.execute(
        "SELECT CAST(name AS BLOB), CAST(sql AS BLOB) FROM sqlite_schema ORDER BY name"
    ).fetchall()


@cache
def _get_expected_definitions(schema: Schema, version: int) -> list[tuple[bytes, ...]] | None:
    if version < 1:
        return None
    with closing(sqlite3.connect(":memory:")) as connection:
        schema.apply(connection, 0, version)
        return _read_definitions(connection)
