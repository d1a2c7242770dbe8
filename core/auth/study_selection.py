"""Each account's last selected study, so that adding a study changes no selection."""

import json
import threading
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

from ..storage.workspace import Workspace
from .accounts import normalize_login
from .users import User, UserRole

SELECTIONS_FILE = ".selected-studies.json"


class StudySelections:
    """Persistence is best effort: an unreadable file or a full disk is ignored."""

    def __init__(self, workspace: Workspace) -> None:
        self._path = workspace.directory / SELECTIONS_FILE
        self._lock = threading.Lock()
        self._study_names: dict[str, str] = {}
        with suppress(OSError, ValueError):
            self._study_names = json.loads(self._path.read_bytes())

    def get_default(self, user: User, study_names: Sequence[str]) -> str | None:
        """The user's last study, else the one that most members have open, else the first.

        `study_names` are the existing studies, most recently changed first.
        """
        with self._lock:
            if (last_selected := self._study_names.get(_get_key(user))) in study_names:
                return last_selected
            member_counts = Counter(
                name for key, name in self._study_names.items() if key.startswith(UserRole.MEMBER)
            )
        return max(study_names, key=member_counts.__getitem__, default=None)

    def select(self, user: User, study_name: str) -> None:
        with self._lock, suppress(OSError):
            self._study_names[_get_key(user)] = study_name
            self._path.touch(mode=0o600)
            self._path.write_text(json.dumps(self._study_names), encoding="utf-8")


def _get_key(user: User) -> str:
    return f"{user.role}:{normalize_login(user.name)}"
