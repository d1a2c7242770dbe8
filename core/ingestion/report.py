"""The result of an import: the table, the cleaning report and the findings."""

from dataclasses import dataclass
from enum import StrEnum

import pandas as pd

from ..dataset.table import Table
from ..i18n import Message, _, message
from .config import ImportConfig


class Severity(StrEnum):
    NOTE = "note"
    WARNING = "warning"


@dataclass(frozen=True)
class Finding:
    """The result of one check. `text` states the cause and the remedy."""

    check: str
    severity: Severity
    text: Message
    column: str | None = None


class ChangeType(StrEnum):
    REWRITTEN = "rewritten"
    MIDPOINT = "midpoint"
    UNKNOWN = "unknown"
    UNREADABLE = "unreadable"
    CONFLICT = "conflict"
    HEADING = "heading"
    EMPTY = "empty"
    TOTAL = "total"
    REMARK = "remark"
    SHORT = "short"
    REPEAT = "repeat"
    UNMATCHED = "unmatched"
    HIDDEN_ROW = "hidden row"
    HIDDEN_COLUMN = "hidden column"
    UNCALCULATED = "uncalculated"
    UNUSED_SHEET = "unused sheet"
    REFUND = "refund"
    REVERSED = "reversed"
    REPEATED_NUMBER = "repeated number"
    NOT_PAYMENT = "not payment"
    NO_AMOUNT = "no amount"


_CHANGE_DESCRIPTIONS = {
    ChangeType.REWRITTEN: message("Rewritten in its plain form"),
    ChangeType.MIDPOINT: message("A range, read as its midpoint"),
    ChangeType.UNKNOWN: message("A word for unknown"),
    ChangeType.UNREADABLE: message("Could not be read, so left unknown"),
    ChangeType.CONFLICT: message("Differs from an earlier file, whose value is kept"),
    ChangeType.HEADING: message("Row left out: a title or heading"),
    ChangeType.EMPTY: message("Row left out: empty"),
    ChangeType.TOTAL: message("Row left out: a total"),
    ChangeType.REMARK: message("Row left out: a note, example or signature"),
    ChangeType.SHORT: message("Row has too few cells, so its last columns are unknown"),
    ChangeType.REPEAT: message("Row left out: an exact repeat in a joined file"),
    ChangeType.UNMATCHED: message("Row added: its student is not in the main file"),
    ChangeType.HIDDEN_ROW: message("Row is hidden in the sheet, and is read like any other"),
    ChangeType.HIDDEN_COLUMN: message("Column is hidden in the sheet, and is read like any other"),
    ChangeType.UNCALCULATED: message("A formula that was never calculated, so left unknown"),
    ChangeType.UNUSED_SHEET: message("Row left out: its sheet is not used"),
    ChangeType.REFUND: message("Row left out: a refund or reversal"),
    ChangeType.REVERSED: message("Row left out: a payment that was reversed"),
    ChangeType.REPEATED_NUMBER: message("Row left out: a repeated transaction number"),
    ChangeType.NOT_PAYMENT: message("Row left out: a top-up, transfer or failed payment"),
    ChangeType.NO_AMOUNT: message("Row left out: a transaction with no amount or no student"),
}

ROW_EXCLUSIONS = frozenset(
    {
        ChangeType.EMPTY,
        ChangeType.TOTAL,
        ChangeType.REMARK,
        ChangeType.REPEAT,
        ChangeType.UNUSED_SHEET,
    }
)
"""Reasons to leave a row out of a table, other than being a heading."""

CARD_EXCLUSIONS = frozenset(
    {
        ChangeType.REFUND,
        ChangeType.REVERSED,
        ChangeType.REPEATED_NUMBER,
        ChangeType.NOT_PAYMENT,
        ChangeType.NO_AMOUNT,
    }
)
"""Reasons to leave out a card transaction that passes the meal filter."""


@dataclass(frozen=True)
class SourceSheet:
    """One sheet, with its counts of all rows and of data rows."""

    name: str
    row_count: int
    data_row_count: int

    @property
    def summary(self) -> Message:
        return message(
            "{file}: {kept:,} of its {rows:,} rows are data. The rest are headings, totals, "
            "notes or empty.",
            file=self.name,
            kept=self.data_row_count,
            rows=self.row_count,
        )


@dataclass(frozen=True, eq=False)
class ImportReport:
    """The cleaning report. Each distinct change is stored once, with indices from its cells."""

    sources: tuple[SourceSheet, ...]
    changes: pd.DataFrame  # column, typed, read, change
    locations: pd.DataFrame  # source, row, and entry: a row of `changes`

    def count_changes(self) -> pd.DataFrame:
        """Return the number of cells or rows for each column and change, with an example."""
        times = self.locations["entry"].value_counts()
        groups = self.changes.assign(times=times).groupby(["column", "change"], sort=False)
        summary = groups.agg(
            times=("times", "sum"), typed=("typed", "first"), read=("read", "first")
        )
        return _translate_changes(summary.reset_index())

    def list_changes(self) -> pd.DataFrame:
        """Return one row for each changed cell and excluded row, in the current language."""
        locations = self.locations.sort_values(["source", "row"], kind="stable")
        listing = (
            _translate_changes(self.changes)
            .iloc[locations["entry"].to_numpy()]
            .reset_index(drop=True)
        )
        names = pd.Index([source.name for source in self.sources])
        listing.insert(0, _("Row"), locations["row"].to_numpy())
        listing.insert(0, _("File"), names[locations["source"].to_numpy()])
        return listing


def _translate_changes(changes: pd.DataFrame) -> pd.DataFrame:
    descriptions = {change.value: str(text) for change, text in _CHANGE_DESCRIPTIONS.items()}
    return changes.assign(change=changes["change"].map(descriptions)).rename(
        columns={
            "column": _("Column"),
            "typed": _("As typed"),
            "read": _("As read"),
            "change": _("What was done"),
            "times": _("Times"),
        }
    )


@dataclass(frozen=True, eq=False)
class ImportResult:
    """What a study stores of its files. No field holds a private column's values."""

    table: Table
    config: ImportConfig
    report: ImportReport
    findings: tuple[Finding, ...]
