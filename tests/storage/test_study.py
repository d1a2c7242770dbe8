import io
import os
import pickle
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path, PureWindowsPath

import numpy as np
import pandas as pd
import pytest

from core.arrays import FloatArray
from core.errors import StorageError
from core.i18n import Message, message
from core.ml.trees.forest import COLUMN, HIGH, LEAF, NEXT
from core.storage import audit_log, codec
from core.storage import study as study_module
from core.storage.database import Schema
from core.storage.migrations import SCHEMA
from core.storage.records import training
from core.storage.study import RecordKey, Study
from tests.support.errors import raises_user_error

NOTE = RecordKey("note", str)
COUNT = RecordKey("count", int)


@dataclass(frozen=True, eq=False)
class MixedRecord:
    array: FloatArray
    frame: pd.DataFrame
    label: Message


@pytest.fixture
def empty_study(tmp_path):
    return Study.create(tmp_path / "a #1%20.tierwise")


def execute_script(study, script):
    with closing(sqlite3.connect(study.path)) as connection:
        connection.executescript(script)


def test_value_round_trips_through_multiple_chunks(empty_study, monkeypatch):
    monkeypatch.setattr(study_module, "CHUNK_BYTES", 100)
    key = RecordKey("everything", MixedRecord)
    frame = pd.DataFrame({"姓名": ["王伟", None], "income": [1.5, np.nan]})
    empty_study.write(
        key, MixedRecord(np.eye(9), frame, message("{n} {names}", n=2, names=["a", "b"]))
    )
    loaded = Study.open(empty_study.path).read(key)
    np.testing.assert_array_equal(loaded.array, np.eye(9))
    pd.testing.assert_frame_equal(loaded.frame, frame)
    assert str(loaded.label) == "2 a, b"


def test_read_requires_a_matching_input_digest(empty_study):
    empty_study.write(NOTE, "old", input_digest="a")
    assert (empty_study.read(NOTE, input_digest="a"), empty_study.read(NOTE, input_digest="b")) == (
        "old",
        None,
    )


def test_write_through_another_instance_invalidates_the_cache(empty_study):
    empty_study.write(NOTE, "old")
    assert empty_study.read(NOTE) == "old"
    Study.open(empty_study.path).write(NOTE, "new")
    assert empty_study.read(NOTE) == "new"


def test_failed_transaction_changes_neither_file_nor_cache(empty_study):
    def write_then_raise():
        with empty_study.transaction():
            Study.open(empty_study.path).write(NOTE, "new")
            audit_log.record_action(empty_study, "Chair", message("Changed it"))
            assert empty_study.read(NOTE) == "new"
            raise KeyError

    empty_study.write(NOTE, "old")
    with pytest.raises(KeyError):
        write_then_raise()
    assert (empty_study.read(NOTE), audit_log.get_entries(empty_study, audit_log.ACTIONS)) == (
        "old",
        [],
    )


def test_write_inside_a_read_transaction_raises(empty_study):
    with pytest.raises(RuntimeError), empty_study.transaction(write=False):
        empty_study.write(NOTE, "new")


def test_concurrent_writers_lose_no_update(empty_study):
    def increment(_index):
        with Study.open(empty_study.path).transaction():
            empty_study.write(COUNT, (empty_study.read(COUNT) or 0) + 1)

    with ThreadPoolExecutor(20) as pool:
        list(pool.map(increment, range(100)))
    assert empty_study.read(COUNT) == 100


def test_file_copy_during_a_transaction_has_the_committed_data(empty_study, tmp_path):
    empty_study.write(NOTE, "saved")
    with empty_study.transaction():
        empty_study.write(NOTE, "half done")
        copy = shutil.copy(empty_study.path, tmp_path / "copy.tierwise")
    assert Study.open(copy).read(NOTE) == "saved"


def test_full_disk_raises_and_changes_nothing(empty_study):
    def exceed_page_limit():
        with empty_study.transaction() as connection:
            connection.execute("PRAGMA max_page_count = 20")
            empty_study.write(NOTE, "long" * 100_000)

    empty_study.write(NOTE, "saved")
    with raises_user_error(StorageError, "write_failed"):
        exceed_page_limit()
    empty_study.verify()
    assert empty_study.read(NOTE) == "saved"


def test_migration_is_atomic(empty_study):
    def extend_schema(*statements):
        class NewerStudy(Study):
            schema = Schema(SCHEMA.application_id, (*SCHEMA.migrations, statements))

        return NewerStudy

    empty_study.write(NOTE, "kept")
    add_column = "ALTER TABLE log ADD COLUMN place TEXT"
    with pytest.raises(sqlite3.OperationalError):
        extend_schema(add_column, "DROP TABLE absent").open(empty_study.path)
    assert Study.open(empty_study.path).read(NOTE) == "kept"
    for _attempt in range(2):
        assert extend_schema(add_column).open(empty_study.path).read(NOTE) == "kept"
    with raises_user_error(StorageError, "newer_format", naming=empty_study.path.name):
        Study.open(empty_study.path)


class Version1Study(Study):
    """Has the schema of release 0.2.0."""

    schema = Schema(SCHEMA.application_id, SCHEMA.migrations[:1])


@pytest.fixture
def version_1_path(tmp_path):
    study = Version1Study.create(tmp_path / "old.tierwise")
    study.write(NOTE, "old")
    return study.path


def test_reading_a_version_1_study_does_not_modify_it(version_1_path):
    original = version_1_path.read_bytes()
    study = Study.open(version_1_path)
    study.verify()
    assert study.read(NOTE) == "old"
    assert version_1_path.read_bytes() == original


def test_first_write_raises_the_format_version(version_1_path):
    audit_log.record_action(Study.open(version_1_path), "Chair", message("Changed it"))
    assert Study.open(version_1_path).read(NOTE) == "old"
    with raises_user_error(StorageError, "newer_format"):
        Version1Study.open(version_1_path)


def test_failed_write_keeps_the_format_version(version_1_path):
    with pytest.raises(KeyError), Study.open(version_1_path).transaction():
        raise KeyError
    assert Version1Study.open(version_1_path).read(NOTE) == "old"


def test_new_study_has_the_current_format_version(empty_study):
    with raises_user_error(StorageError, "newer_format"):
        Version1Study.open(empty_study.path)


@pytest.mark.parametrize(
    "script",
    [
        "CREATE TRIGGER t AFTER INSERT ON log BEGIN DELETE FROM log; END",
        "DROP TABLE parts; CREATE VIEW parts AS SELECT 1 name, 2 version, 3 inputs",
        "CREATE TABLE accounts (name, password)",
        "PRAGMA application_id = 7",
        "PRAGMA user_version = 0",
        "PRAGMA user_version = -1",
    ],
)
def test_unexpected_schema_is_rejected(empty_study, script):
    execute_script(empty_study, script)
    with raises_user_error(StorageError, "damaged_file", naming=empty_study.path.name):
        Study.open(empty_study.path)


class FileCreatingPickle:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_pickle_is_never_loaded(empty_study, tmp_path):
    marker_path, array = tmp_path / "marker", io.BytesIO()
    np.save(array, np.array([FileCreatingPickle(marker_path)]), allow_pickle=True)
    for index, payload in enumerate(
        [array.getvalue(), pickle.dumps(FileCreatingPickle(marker_path))]
    ):
        for value_type in FloatArray, pd.DataFrame:
            empty_study.write(RecordKey(f"payload {index}", bytes), payload)
            with raises_user_error(StorageError, "damaged_file"):
                empty_study.read(RecordKey(f"payload {index}", value_type))
    assert not marker_path.exists()
    np.load(io.BytesIO(array.getvalue()), allow_pickle=True)
    assert marker_path.exists()


def test_stored_message_cannot_access_attributes(empty_study):
    audit_log.record_action(
        empty_study, "Chair", Message("{x.__init__.__globals__}", {"x": message("inner")})
    )
    assert "__builtins__" not in str(audit_log.get_entries(empty_study, audit_log.ACTIONS)[0].body)


@pytest.mark.parametrize(
    ("at_leaf", "field", "value"),
    [
        (False, NEXT, 2**30),
        (False, NEXT, -5),
        (False, NEXT, 0),
        (False, COLUMN, 999),
        (False, COLUMN, -2),
        (False, HIGH, -9),
        (True, NEXT, 2**30),
    ],
)
@pytest.mark.slow
def test_model_with_an_invalid_node_is_rejected(study, at_leaf, field, value):
    trained = study.read(training.TRAINED_MODEL)
    final = trained.model.final_ensemble
    nodes = final.forest.nodes.copy()
    nodes[np.argmax((nodes[:, COLUMN] == LEAF) == at_leaf), field] = value
    model = replace(
        trained.model, final_ensemble=replace(final, forest=replace(final.forest, nodes=nodes))
    )
    study.write(training.TRAINED_MODEL, vars(trained) | {"model": model})
    with raises_user_error(StorageError, "damaged_file"):
        study.read(training.TRAINED_MODEL)


def test_digest_depends_on_values_and_not_on_memory_layout():
    matrix = np.arange(6.0).reshape(2, 3)
    assert codec.compute_digest(matrix) == codec.compute_digest(np.asfortranarray(matrix))
    variants = matrix, matrix.T, matrix.reshape(3, 2), matrix + 1e-9
    assert len(set(map(codec.compute_digest, variants))) == 4


@pytest.mark.skipif(os.name != "posix", reason="only here is //directory a local path")
def test_study_opens_at_a_unc_path(empty_study):
    empty_study.write(NOTE, "shared")
    empty_study.path = PureWindowsPath(f"/{empty_study.path}")
    assert empty_study.path.drive.startswith("\\\\")
    assert empty_study.read(NOTE) == "shared"


def test_old_sqlite_version_is_rejected(empty_study, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    with raises_user_error(StorageError, "sqlite_too_old", naming="3.37"):
        Study.open(empty_study.path)
