"""Every choice made in importing a set of files, so that later files can be read the same way."""

from dataclasses import dataclass, field

from ..dataset.table import Column
from .column_format import ColumnFormat
from .sheets.layout import SheetLayout

NO_COLUMN = ""
"""The value of a column choice that means there is no such column."""


@dataclass(frozen=True)
class ImportConfig:
    """Ingestion infers each field that is None or empty, and returns a completed config."""

    identifier: str | None = None  # ROW_NUMBER_COLUMN numbers the rows instead
    label: str | None = None
    tiers: tuple[str, ...] = ()
    group_column: str | None = None
    college: str | None = None
    columns: tuple[Column, ...] = ()
    allowed_leaks: tuple[str, ...] = ()  # columns that predict although they seem to leak the tier
    layouts: tuple[SheetLayout, ...] = ()
    decimal: str | None = None  # disambiguates 1.234 and 1,234
    day_first: bool | None = None  # disambiguates 01/02/2024
    column_formats: dict[str, ColumnFormat] = field(default_factory=dict)
    category_labels: dict[str, dict[str, str]] = field(default_factory=dict)  # column: typed: shown
    name_column: str | None = None
    class_column: str | None = None
    year_column: str | None = None  # SOURCE_YEAR_COLUMN takes it from file and sheet names
