"""Accounts and sign-in sessions. Passwords and tokens are stored only as hashes."""

import hashlib
import secrets
import sqlite3
import time
import unicodedata
from contextlib import suppress
from functools import cache

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError

from ..errors import ConflictError, InvalidInputError
from ..i18n import message
from ..storage.database import Database, Schema
from ..storage.workspace import Workspace, create_atomically
from .users import User, UserRole

ACCOUNTS_FILE = "accounts.db"
SIGN_IN_SECONDS = 12 * 60 * 60
EXPIRED_RETENTION_SECONDS = 7 * 24 * 60 * 60  # how long `is_expired` recognizes a sign-in
MIN_PASSWORD_LENGTH = 8
MAX_PASSWORD_LENGTH = 200
MAX_NAME_LENGTH = 60

_hasher = PasswordHasher()


class Accounts(Database):
    schema = Schema(
        int.from_bytes(b"TIEA"),
        (
            (
                """CREATE TABLE accounts (
                    login TEXT PRIMARY KEY, name TEXT NOT NULL, duty TEXT NOT NULL, college TEXT,
                    password TEXT NOT NULL
                ) STRICT""",
                """CREATE TABLE sign_ins (
                    key TEXT PRIMARY KEY, login TEXT NOT NULL, expires REAL NOT NULL
                ) STRICT""",
            ),
        ),
    )

    @classmethod
    def from_workspace(cls, workspace: Workspace) -> Accounts:
        path = workspace.directory / ACCOUNTS_FILE
        if not path.exists():
            with create_atomically(path) as temporary_path:
                cls.create(temporary_path)
        return cls.open(path)

    def get_users(self) -> list[User]:
        with self.transaction(write=False) as connection:
            rows = connection.execute("SELECT name, duty, college FROM accounts ORDER BY login")
            return [User(name, UserRole(role), college) for name, role, college in rows]

    def add_user(self, user: User, password: str) -> None:
        _validate_user(user)
        password_hash = _hash_password(password)
        with self.transaction() as connection:
            try:
                connection.execute(
                    "INSERT INTO accounts VALUES (?, ?, ?, ?, ?)",
                    (normalize_login(user.name), user.name, user.role, user.college, password_hash),
                )
            except sqlite3.IntegrityError:
                raise ConflictError(
                    "duplicate_account",
                    message("There is already an account named {name}.", name=user.name),
                ) from None

    def remove_user(self, name: str) -> None:
        with self.transaction() as connection:
            self._revoke_sessions(name)
            connection.execute("DELETE FROM accounts WHERE login = ?", (normalize_login(name),))

    def reset_password(self, name: str, password: str) -> None:
        password_hash = _hash_password(password)
        with self.transaction() as connection:
            self._revoke_sessions(name)
            connection.execute(
                "UPDATE accounts SET password = ? WHERE login = ?",
                (password_hash, normalize_login(name)),
            )

    def sign_in(self, name: str, password: str) -> str | None:
        """Return a new session token, or None if `name` or `password` is wrong."""
        stored_hash = self._get_password_hash(name)
        with suppress(VerificationError):
            # Verify a dummy hash for an unknown name, so that timing does not reveal accounts.
            _hasher.verify(stored_hash or _get_dummy_hash(), _normalize_width(password))
            token, now = secrets.token_urlsafe(32), time.time()
            with self.transaction() as connection:
                # The password may have been reset during verification.
                if stored_hash and self._get_password_hash(name) == stored_hash:
                    connection.execute(
                        "DELETE FROM sign_ins WHERE expires <= ?",
                        (now - EXPIRED_RETENTION_SECONDS,),
                    )
                    connection.execute(
                        "INSERT INTO sign_ins VALUES (?, ?, ?)",
                        (hash_token(token), normalize_login(name), now + SIGN_IN_SECONDS),
                    )
                    return token
        return None

    def get_signed_in_user(self, session_key: str) -> User | None:
        with self.transaction(write=False) as connection:
            row = connection.execute(
                """SELECT name, duty, college FROM sign_ins JOIN accounts USING (login)
                WHERE key = ? AND expires > ?""",
                (session_key, time.time()),
            ).fetchone()
        return User(row[0], UserRole(row[1]), row[2]) if row else None

    def is_expired(self, session_key: str) -> bool:
        """Return whether the session timed out. A revoked session is not expired."""
        with self.transaction(write=False) as connection:
            query = "SELECT 1 FROM sign_ins WHERE key = ? AND expires <= ?"
            return connection.execute(query, (session_key, time.time())).fetchone() is not None

    def sign_out(self, session_key: str) -> None:
        with self.transaction() as connection:
            connection.execute("DELETE FROM sign_ins WHERE key = ?", (session_key,))

    def _revoke_sessions(self, name: str) -> None:
        with self.transaction() as connection:
            if self._get_password_hash(name) is None:
                raise InvalidInputError(
                    "account_not_found",
                    message(
                        "There is no account named {name}. See: tierwise users list", name=name
                    ),
                )
            connection.execute("DELETE FROM sign_ins WHERE login = ?", (normalize_login(name),))

    def _get_password_hash(self, name: str) -> str | None:
        with self.transaction(write=False) as connection:
            row = connection.execute(
                "SELECT password FROM accounts WHERE login = ?", (normalize_login(name),)
            ).fetchone()
        return row[0] if row else None


def hash_token(token: str) -> str:
    """Return the session key of `token`: a one-way hash that is safe to store."""
    return hashlib.sha256(token.encode()).hexdigest()


def normalize_login(name: str) -> str:
    return _normalize_width(name).strip().casefold()


def _normalize_width(text: str) -> str:
    """Apply NFKC, since a Chinese input method may produce full-width letters and digits."""
    return unicodedata.normalize("NFKC", text)


def _validate_user(user: User) -> None:
    if not (
        normalize_login(user.name) and len(user.name) <= MAX_NAME_LENGTH and user.name.isprintable()
    ):
        raise InvalidInputError(
            "invalid_account_name",
            message("A name must have from 1 to {most} characters.", most=MAX_NAME_LENGTH),
        )
    if user.college is not None and user.is_analyst:
        raise InvalidInputError(
            "analyst_with_college",
            message("An analyst sees every college. Only a member can have one."),
        )
    if user.college == "":
        raise InvalidInputError(
            "blank_college", message("The college is blank. Type it as it is written in the data.")
        )


def _hash_password(password: str) -> str:
    if not MIN_PASSWORD_LENGTH <= len(password) <= MAX_PASSWORD_LENGTH:
        raise InvalidInputError(
            "invalid_password_length",
            message(
                "A password must have from {fewest} to {most} characters.",
                fewest=MIN_PASSWORD_LENGTH,
                most=MAX_PASSWORD_LENGTH,
            ),
        )
    return _hasher.hash(_normalize_width(password))


@cache
def _get_dummy_hash() -> str:
    return _hasher.hash(secrets.token_hex())
