"""An in-process LRU cache of decoded and computed values, by study path."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from pathlib import Path
from typing import cast

MAX_CACHED_STUDIES = 3

_lock = threading.Lock()
_entries_by_path: OrderedDict[Path, dict[Hashable, tuple[Hashable, object]]] = OrderedDict()


def get_cached[T](path: Path, name: Hashable, key: Hashable, compute: Callable[[], T]) -> T:
    """Return the value cached as `name`, calling `compute` if `key` differs from the last key."""
    with _lock:
        entries = _entries_by_path.setdefault(path, {})
        _entries_by_path.move_to_end(path)
        while len(_entries_by_path) > MAX_CACHED_STUDIES:
            _entries_by_path.popitem(last=False)
    entry = entries.get(name)
    if entry is None or entry[0] != key:
        entry = entries[name] = (key, compute())
    return cast(T, entry[1])


def clear_study_cache(path: Path) -> None:
    with _lock:
        _entries_by_path.pop(path, None)


def clear_all_caches() -> None:
    with _lock:
        _entries_by_path.clear()
