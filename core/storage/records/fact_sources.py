"""The files from which applicants' facts were imported."""

from dataclasses import dataclass

import pandas as pd

from ..study import RecordKey

ALL_COLUMNS = ""


@dataclass(frozen=True, eq=False)
class FactSource:
    """One import of applicants."""

    file_names: tuple[str, ...]
    cells: pd.DataFrame  # student, column; the column of a new student is ALL_COLUMNS


FACT_SOURCES = RecordKey("fact sources", tuple[FactSource, ...])
"""Oldest first."""
