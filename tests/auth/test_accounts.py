import getpass
from unittest.mock import Mock

import pytest

from benchmarks.drivers.clients import PASSWORD, create_accounts
from benchmarks.drivers.product import run_tierwise
from core.auth.accounts import Accounts, hash_token
from core.auth.users import User, UserRole, get_local_user
from core.errors import ConflictError, InvalidInputError
from core.storage.workspace import Workspace
from tests.support.errors import raises_user_error

CHAIR = User("Chair", UserRole.MEMBER, "理学院")


def test_neither_password_nor_token_is_stored(tmp_path):
    accounts = create_accounts(tmp_path, CHAIR)
    token = accounts.sign_in(" ＣＨＡＩＲ", "ｃorrect horse")
    stored = accounts.path.read_bytes()
    assert accounts.get_signed_in_user(hash_token(token)) == CHAIR
    assert b"$argon2id$" in stored
    assert PASSWORD.encode() not in stored
    assert token.encode() not in stored


def test_recreated_account_does_not_inherit_sessions(tmp_path):
    accounts = create_accounts(tmp_path, CHAIR)
    key = hash_token(accounts.sign_in("Chair", PASSWORD))
    accounts.remove_user("chair")
    accounts.add_user(User("Chair", UserRole.ANALYST), PASSWORD)
    assert accounts.get_signed_in_user(key) is None


@pytest.mark.parametrize(
    ("user", "password", "error_type", "identifier"),
    [
        (User("CHAIR", UserRole.MEMBER), PASSWORD, ConflictError, "duplicate_account"),
        (User(" ", UserRole.MEMBER), PASSWORD, InvalidInputError, "invalid_account_name"),
        (User("a\nb", UserRole.MEMBER), PASSWORD, InvalidInputError, "invalid_account_name"),
        (User("Dean", UserRole.MEMBER), "short", InvalidInputError, "invalid_password_length"),
        (User("Dean", UserRole.MEMBER, ""), PASSWORD, InvalidInputError, "blank_college"),
        (
            User("Dean", UserRole.ANALYST, "Arts"),
            PASSWORD,
            InvalidInputError,
            "analyst_with_college",
        ),
    ],
)
def test_invalid_account_is_rejected(tmp_path, user, password, error_type, identifier):
    accounts = create_accounts(tmp_path, CHAIR)
    with raises_user_error(error_type, identifier):
        accounts.add_user(user, password)
    assert accounts.get_users() == [CHAIR]


@pytest.mark.slow
def test_users_command_adds_lists_resets_and_removes(tmp_path):
    def run_users(*arguments, stdin=""):
        return run_tierwise("users", *arguments, "--workspace", tmp_path, input=stdin)

    added = run_users("add", "Chair", "--college", "理学院", stdin=f"{PASSWORD}\r\n")
    assert "No study has a college written 理学院" in added.stderr
    assert run_users("list").stdout == "Chair\tmember\t理学院\n"
    accounts = Accounts.from_workspace(Workspace.from_directory(tmp_path))
    key = hash_token(accounts.sign_in("Chair", PASSWORD))

    run_users("reset", "Chair", stdin="another password\n")
    assert accounts.get_signed_in_user(key) is None
    assert accounts.sign_in("Chair", PASSWORD) is None
    assert accounts.sign_in("Chair", "another password")

    assert "last account" in run_users("remove", "Chair").stderr
    repeated = run_users("remove", "Chair")
    assert (repeated.returncode, "no account named Chair" in repeated.stderr) == (2, True)


@pytest.mark.parametrize("error", [KeyError, ModuleNotFoundError, OSError])
def test_local_user_without_a_system_name_is_an_analyst(monkeypatch, error):
    monkeypatch.setattr(getpass, "getuser", Mock(side_effect=error))
    assert get_local_user().is_analyst
