"""Stored keys and enum values, against the snapshot of each released format version."""

import pkgutil
from dataclasses import dataclass, is_dataclass
from enum import Enum
from importlib import import_module
from typing import get_args, get_type_hints

import pytest

import core.storage
from core.errors import StorageError
from core.storage.audit_log import EventType
from core.storage.keys import STORED_KEYS, get_stored_keys
from core.storage.migrations import SCHEMA
from core.storage.study import RecordKey, RecordMetadata, Study
from tests.storage.test_released import RELEASED_DIRECTORY
from tests.support.errors import raises_user_error


def find_stored_types():
    """The value type of each record and the body type of each log event, by stored name."""
    stored_types = {}
    for module in pkgutil.walk_packages(core.storage.__path__, f"{core.storage.__name__}."):
        for value in list(vars(import_module(module.name)).values()):
            for item in value.values() if isinstance(value, dict) else [value]:
                if isinstance(item, RecordKey):
                    stored_types[item.name] = item.value_type
                elif isinstance(item, EventType):
                    stored_types[item.name] = item.body_type
    return stored_types


def walk_type(value_type, path, ancestors=()):
    """(path, owning dataclass) of each key and enum value below `value_type`."""
    if is_dataclass(value_type):
        if value_type not in ancestors:
            field_types = get_type_hints(value_type)
            for name, key in get_stored_keys(value_type).items():
                yield f"{path}/{key}", value_type
                yield from walk_type(field_types[name], f"{path}/{key}", (*ancestors, value_type))
    elif isinstance(value_type, type) and issubclass(value_type, Enum):
        yield from ((f"{path}={member.value}", None) for member in value_type)
    else:
        for argument in get_args(value_type):
            yield from walk_type(argument, path, ancestors)


def list_stored_paths():
    stored_types = find_stored_types()
    nested = (walk_type(value_type, name) for name, value_type in stored_types.items())
    return dict.fromkeys(stored_types) | {path: owner for paths in nested for path, owner in paths}


def read_snapshot(version):
    text = (RELEASED_DIRECTORY / f"version-{version}/keys.txt").read_text(encoding="utf-8")
    return set(text.splitlines())


@pytest.mark.parametrize("version", range(1, SCHEMA.version))
def test_every_key_of_an_earlier_version_is_still_read(version):
    assert read_snapshot(version) - set(list_stored_paths()) == set()


def test_current_keys_equal_the_snapshot_of_the_current_version():
    assert set(list_stored_paths()) == read_snapshot(SCHEMA.version)


def test_key_table_names_only_existing_fields():
    classes = {owner.__name__: owner for owner in list_stored_paths().values() if owner}
    classes["RecordMetadata"] = RecordMetadata  # not stored, but digests are computed from it
    for class_name, keys in STORED_KEYS.items():
        assert keys.keys() <= get_stored_keys(classes[class_name]).keys(), class_name


def test_unknown_key_is_an_error(tmp_path):
    @dataclass(frozen=True)
    class Quota:
        max_recipients: int | None = None

    study = Study.create(tmp_path / "study.tierwise")
    study.write(RecordKey("quotas", object), {"Arts": [{"places": 5}]})
    with raises_user_error(StorageError, "damaged_file"):
        study.read(RecordKey("quotas", dict[str, tuple[Quota | None, ...]]))
