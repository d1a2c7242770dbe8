import resource
import threading

import numpy as np
import pytest

from benchmarks.drivers.product import run_tierwise
from core.errors import (
    StorageError,
    UserError,
)
from core.i18n import message
from core.services import backup, review
from core.storage import audit_log
from core.storage.codec import compute_digest
from core.storage.records import training
from core.storage.study import RecordKey, Study
from core.storage.workspace import Workspace
from tests.support.errors import raises_user_error

COUNT = RecordKey("count", int)


def count_logged_backups(study):
    return sum(
        entry.body == message("Downloaded a backup")
        for entry in audit_log.get_entries(study, audit_log.ACTIONS)
    )


@pytest.fixture
def workspace(tmp_path):
    return Workspace.from_directory(tmp_path / "workspace")


def test_backup_during_writes_is_consistent(analyst, study, workspace):
    is_finished, has_started = threading.Event(), threading.Event()

    def write_records():
        while not is_finished.is_set():
            with study.transaction():
                study.write(COUNT, (study.read(COUNT) or 0) + 1)
                audit_log.record_action(study, "Chair", message("Counted"))
            has_started.set()

    worker = threading.Thread(target=write_records)
    worker.start()
    has_started.wait()
    try:
        copies = [backup.create_backup(analyst, study) for _copy in range(3)]
    finally:
        is_finished.set()
        worker.join()
    for copy in copies:
        restored = backup.restore_backup(analyst, workspace, "autumn.tierwise", copy)
        actions = audit_log.get_entries(restored, audit_log.ACTIONS)
        assert restored.read(COUNT) == sum(action.user_name == "Chair" for action in actions)
    assert workspace.list_study_names() == ["autumn", "autumn 2", "autumn 3"]
    np.testing.assert_array_equal(
        *(
            review.get_roster(analyst, each_study).cohort.probabilities
            for each_study in (study, restored)
        )
    )


@pytest.mark.parametrize(
    ("corrupt", "identifier"),
    [
        (lambda data: b"", "damaged_file"),
        (lambda data: b"id,income\n1,2\n", "damaged_file"),
        (lambda data: data[: len(data) // 2], "damaged_file"),
        (lambda data: data[:60] + (99).to_bytes(4) + data[64:], "newer_format"),
    ],
)
def test_invalid_backup_is_rejected_by_name_and_leaves_no_file(
    analyst, study, workspace, corrupt, identifier
):
    with raises_user_error(StorageError, identifier, naming="my copy.bak"):
        backup.restore_backup(
            analyst, workspace, "my copy.bak", corrupt(backup.create_backup(analyst, study))
        )
    assert list(workspace.directory.iterdir()) == []


@pytest.mark.slow
def test_corrupted_byte_is_detected_or_unused(analyst, study, workspace):
    def compute_content_digest(each_study):
        return compute_digest(
            each_study.read(training.TABLE), each_study.read(training.TRAINED_MODEL)
        )

    data, random, error_count = backup.create_backup(analyst, study), np.random.default_rng(0), 0
    for offset in [*random.integers(len(data), size=20), *range(3300, 4096, 40)]:
        corrupted = bytearray(data)
        corrupted[offset] ^= 0xFF
        try:
            restored = backup.restore_backup(analyst, workspace, "copy.tierwise", bytes(corrupted))
        except UserError:
            error_count += 1
        else:
            assert compute_content_digest(restored) == compute_content_digest(study)
    assert error_count > 20


def test_backup_of_a_damaged_study_fails_although_its_parts_are_cached(analyst, study):
    study.read(training.TABLE)
    with study.transaction() as connection:
        query = "UPDATE chunks SET data = zeroblob(length(data)) WHERE name = ?"
        connection.execute(query, (training.TABLE.name,))
    with pytest.raises(StorageError) as error:
        backup.create_backup(analyst, study)
    assert error.value.identifier == "damaged_file"
    assert count_logged_backups(study) == 0


@pytest.mark.slow
def test_backup_that_cannot_be_written_is_not_logged(study, workspace):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

    output_path = workspace.directory / "copy.tierwise"
    arguments = ("studies", "backup", study.name, output_path, "--workspace", study.path.parent)
    assert run_tierwise(*arguments, preexec_fn=limit_file_size).returncode == 2
    assert list(workspace.directory.iterdir()) == []
    assert count_logged_backups(study) == 0


@pytest.mark.slow
def test_backup_succeeds_when_the_study_cannot_be_written(study, workspace):
    # SQLite opens a file as read-only if its write version exceeds 2, even for the root user.
    with study.path.open("r+b") as file:
        file.seek(18)
        file.write(b"\x03")
    study.path.parent.chmod(0o555)
    output_path = workspace.directory / "copy.tierwise"
    result = run_tierwise(
        "studies", "backup", study.name, output_path, "--workspace", study.path.parent
    )
    assert (result.returncode, result.stderr) == (0, f"{backup.NOT_RECORDED}\n")
    assert study.path.parent.stat().st_mode & 0o777 == 0o555
    assert output_path.read_bytes() == study.path.read_bytes()
    Study.open(output_path).verify()


@pytest.mark.slow
def test_backup_and_restore_commands_round_trip(study, workspace):
    copy = workspace.directory.parent / "copies" / "monday.tierwise"
    copy.parent.mkdir()
    backup_arguments = ("studies", "backup", study.name, copy, "--workspace", study.path.parent)
    assert run_tierwise(*backup_arguments).returncode == 0
    assert "monday.tierwise already exists" in run_tierwise(*backup_arguments).stderr
    assert list(copy.parent.iterdir()) == [copy]
    assert count_logged_backups(study) == 1
    result = run_tierwise("studies", "restore", copy, "--workspace", workspace.directory)
    assert result.stdout == "monday\n"
