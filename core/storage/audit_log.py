"""The study's audit log. It is append-only, except for the erasure of a student."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import batched, chain

from ..i18n import Message
from . import codec
from .study import Study

_INSERT_ROW_COUNT = 500


@dataclass(frozen=True)
class EventType[T]:
    """The stored name and the body type of one kind of log entry."""

    name: str
    body_type: type[T]


@dataclass(frozen=True)
class AuditLogEntry[T]:
    number: int
    time: datetime
    user_name: str
    student_id: str | None
    body: T

    @property
    def local_time(self) -> str:
        """`time` formatted in the server's time zone."""
        return f"{self.time.astimezone():%Y-%m-%d %H:%M}"


ACTIONS = EventType("act", Message)
"""Events whose body is one message, such as a policy change or an export."""


def append_entries[T](
    study: Study, user_name: str, event_type: EventType[T], bodies: Iterable[tuple[str | None, T]]
) -> None:
    """Append (student_id, body) pairs. Erasure finds a student's entries by `student_id`."""
    encoded = [(student_id, codec.encode_value(body)) for student_id, body in bodies]
    append_encoded_entries(study, user_name, event_type, encoded)


def append_encoded_entries[T](
    study: Study,
    user_name: str,
    event_type: EventType[T],
    bodies: Iterable[tuple[str | None, bytes]],
) -> None:
    """`append_entries` for bodies that `codec` has encoded."""
    now = datetime.now(UTC).isoformat(timespec="seconds")
    with study.transaction() as connection:
        # Each statement also updates the AUTOINCREMENT counter, so it should insert many rows.
        for batch in batched(bodies, _INSERT_ROW_COUNT, strict=False):
            connection.execute(
                "INSERT INTO log (student, body, time, who, topic) SELECT *, ?, ?, ? FROM (VALUES "
                f"{', '.join(['(?, ?)'] * len(batch))})",
                (now, user_name, event_type.name, *chain.from_iterable(batch)),
            )


def record_action(
    study: Study, user_name: str, description: Message, *, student_id: str | None = None
) -> None:
    append_entries(study, user_name, ACTIONS, [(student_id, description)])


def get_entries[T](
    study: Study, event_type: EventType[T], *, student_id: str | None = None, after: int = 0
) -> list[AuditLogEntry[T]]:
    """Return the entries numbered above `after`, oldest first, optionally of one student."""
    query = "SELECT number, time, who, student, body FROM log WHERE topic = ? AND number > ?"
    parameters: tuple[object, ...] = (event_type.name, after)
    if student_id is not None:
        query, parameters = f"{query} AND student = ?", (*parameters, student_id)
    with study.transaction(write=False) as connection:
        rows = connection.execute(f"{query} ORDER BY number", parameters).fetchall()
    return [
        AuditLogEntry(
            number,
            datetime.fromisoformat(time),
            user_name,
            student_id,
            study.decode(body, event_type.body_type),
        )
        for number, time, user_name, student_id, body in rows
    ]


def has_entries_for(study: Study, student_id: str) -> bool:
    with study.transaction(write=False) as connection:
        cursor = connection.execute("SELECT 1 FROM log WHERE student = ?", (student_id,))
        return cursor.fetchone() is not None


def get_student_ids(study: Study) -> list[str]:
    """Return the distinct student IDs in the log."""
    with study.transaction(write=False) as connection:
        cursor = connection.execute("SELECT DISTINCT student FROM log WHERE student NOT NULL")
        return [student_id for (student_id,) in cursor]


def delete_student_entries(study: Study, student_id: str) -> None:
    with study.transaction() as connection:
        connection.execute("DELETE FROM log WHERE student = ?", (student_id,))


def redact_entries[T](study: Study, event_type: EventType[T], redact: Callable[[T], T]) -> bool:
    """Apply `redact` to each body of `event_type`, and return whether any changed."""
    with study.transaction() as connection:
        changed = [
            (codec.encode_value(body), entry.number)
            for entry in get_entries(study, event_type)
            if (body := redact(entry.body)) != entry.body
        ]
        connection.executemany("UPDATE log SET body = ? WHERE number = ?", changed)
    return bool(changed)
