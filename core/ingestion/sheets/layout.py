"""The stored description of how one sheet is read."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class CardLogConfig:
    """The columns and the meal filter by which a card log is aggregated."""

    student_column: str
    amount_column: str
    meal_filter: dict[str, tuple[str, ...]] = field(default_factory=dict)  # column: accepted values
    min_meal_count: int = 10


@dataclass(frozen=True)
class SheetLayout:
    """The position and column names of one sheet's table. Row numbers are 1-based."""

    file: str
    sheet: str
    first_row: int
    header_row_count: int
    last_row: int | None = None
    is_used: bool = True
    headers: tuple[str, ...] = ()  # before renaming; they identify the sheet in a later import
    renamed_headers: dict[str, str] = field(default_factory=dict)  # header: column name
    card_log: CardLogConfig | None = None
