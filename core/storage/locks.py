"""Inter-process file locks. The operating system releases one if its holder is killed."""

import errno
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from ..errors import ConflictError, StorageError
from ..i18n import Message
from .database import describe_unusable_file

_probe_lock = threading.Lock()


@contextmanager
def acquire_file_lock(path: Path, *, timeout: float, busy_message: Message) -> Iterator[None]:
    """Hold the lock of `path` for the block, then delete the lock file.

    Raises:
        ConflictError: With `busy_message`, if it is not acquired within `timeout` seconds.
        StorageError: The lock file cannot be created.
    """
    lock = FileLock(_get_lock_path(path), mode=0o600)
    try:
        lock.acquire(timeout=timeout)
    except Timeout:
        # filelock also times out if the lock file cannot be created.
        if _get_lock_path(path).exists():
            raise ConflictError("file_locked", busy_message) from None
        raise StorageError("unusable_file", describe_unusable_file(path.name)) from None
    except OSError as error:
        if error.errno in (errno.EACCES, errno.EPERM, errno.EROFS, errno.ENOENT):
            raise StorageError("unusable_file", describe_unusable_file(path.name)) from error
        raise
    try:
        yield
    finally:
        # Unlink first, so that a waiter detects it. On Windows, release() deletes the file.
        with suppress(OSError):
            _get_lock_path(path).unlink()
        lock.release()


def is_file_locked(path: Path) -> bool:
    if not _get_lock_path(path).exists():
        return False
    try:
        # Serialized, because concurrent probes would see each other as the holder.
        with _probe_lock, FileLock(_get_lock_path(path), mode=0o600).acquire(blocking=False):
            return False
    except Timeout:
        return True


def _get_lock_path(path: Path) -> Path:
    return path.with_name(f".{path.name}.lock")
