"""Backing up a study that is in use, and restoring a backup."""

import os
from dataclasses import replace
from pathlib import PurePath

from ..auth.users import User
from ..errors import StorageError, UserError
from ..i18n import message
from ..storage import audit_log
from ..storage.database import describe_damaged_file
from ..storage.records import training
from ..storage.study import Study
from ..storage.workspace import Workspace, create_atomically

NOT_RECORDED = message(
    "The backup is complete, but the study's log could not record it. "
    "The workspace may be full or read-only."
)


def create_backup(user: User, study: Study) -> bytes:
    """The study file at one moment, checked as `restore_backup` checks it. It holds no accounts.

    It writes nothing, so it works in a full or read-only workspace.

    Raises:
        StorageError: The study is damaged, so a copy of it could not be restored.
    """
    user.require_analyst()
    with study.transaction(write=False) as connection:
        _verify_restorable(study)
        return connection.serialize()


def record_backup(user: User, study: Study) -> bool:
    """Log a backup that has been delivered. Returns False if the study cannot be written."""
    user.require_analyst()
    try:
        audit_log.record_action(study, user.name, message("Downloaded a backup"))
    except StorageError:
        return False
    return True


def restore_backup(user: User, workspace: Workspace, file_name: str, data: bytes) -> Study:
    """Add the backup as a new study named after `file_name`. No study is replaced."""
    user.require_analyst()
    path = workspace.get_unused_path(PurePath(file_name).stem)
    try:
        with create_atomically(path) as temporary_path:
            temporary_path.touch(mode=0o600)
            temporary_path.write_bytes(data)
            study = Study.open(temporary_path)
            _verify_restorable(study)
            study.compact()  # drops any deleted data in its free pages
            audit_log.record_action(study, user.name, message("Restored the study from a backup"))
            # The most recently changed study opens by default, which must not become the copy.
            if study_names := workspace.list_study_names():
                modified_time = workspace.get_study_path(study_names[-1]).stat().st_mtime - 1
                os.utime(temporary_path, (modified_time, modified_time))
    except UserError as error:  # it names the temporary file
        reason = error.message
        raise StorageError(
            error.identifier, replace(reason, arguments=reason.arguments | {"file": file_name})
        ) from None
    return Study.open(path)


def _verify_restorable(study: Study) -> None:
    study.verify()
    if study.read(training.TABLE) is None or study.read(training.SETTINGS) is None:
        raise StorageError("damaged_file", describe_damaged_file(study.path.name))
    study.read(training.TRAINED_MODEL)
