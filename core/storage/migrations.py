"""The schema of the study file, as one migration for each format version."""

from .database import Schema

_MIGRATIONS = (
    (
        """CREATE TABLE parts (
            name TEXT PRIMARY KEY, version TEXT NOT NULL, inputs TEXT NOT NULL
        ) STRICT""",
        """CREATE TABLE chunks (
            name TEXT NOT NULL, position INTEGER NOT NULL, data BLOB NOT NULL,
            PRIMARY KEY (name, position)
        ) STRICT""",
        """CREATE TABLE log (
            number INTEGER PRIMARY KEY AUTOINCREMENT, time TEXT NOT NULL, who TEXT NOT NULL,
            topic TEXT NOT NULL, student TEXT, body BLOB NOT NULL
        ) STRICT""",
        "CREATE INDEX log_by_student ON log (student)",
    ),
    # Version 2 adds record fields, which release 0.2.0 would drop, so it must reject the file.
    (),
)

SCHEMA = Schema(int.from_bytes(b"TIER"), _MIGRATIONS)
