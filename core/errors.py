"""Errors that a user can correct, by cause."""

from .i18n import Message


class UserError(Exception):
    """An error whose translatable `message` names the cause and the remedy.

    `identifier` is a snake_case name of the condition. It does not change with the wording or the
    language, so programs and tests can compare it.
    """

    def __init__(self, identifier: str, message: Message) -> None:
        super().__init__(identifier, message)
        self.identifier = identifier
        self.message = message

    def __str__(self) -> str:
        return str(self.message)


class InvalidInputError(UserError, ValueError):
    """A file, value or request is invalid, or a step that it depends on is missing."""


class AccessDeniedError(UserError):
    """The user is signed out, or their role or college does not permit the action."""


class RoundLockedError(UserError):
    """The action would change a locked round."""


class ConflictError(UserError):
    """Another write or process got to the same record or file first."""


class StorageError(UserError):
    """A file cannot be read or written: it is damaged or read-only, or the disk is full."""
