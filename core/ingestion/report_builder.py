"""Accumulation of the cleaning report and the findings while files are read."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pyarrow as pa

from ..arrays import IntArray
from ..i18n import Message, message
from .report import ChangeType, Finding, ImportReport, Severity, SourceSheet
from .validation.privacy import mask_private_values

_ROW_BITS = 32


def get_source_index[Locations: (int, IntArray)](locations: Locations) -> Locations:
    return locations >> _ROW_BITS


def split_locations(locations: IntArray) -> tuple[IntArray, IntArray]:
    """Return the source indices and the 1-based row numbers."""
    return get_source_index(locations), locations & ((1 << _ROW_BITS) - 1)


@dataclass(frozen=True, eq=False)
class _ChangeGroup:
    column: str  # empty for whole rows
    changes: pd.DataFrame  # typed, read, change
    locations: IntArray
    change_indices: IntArray  # for each location, a row of `changes`


@dataclass
class ImportReportBuilder:
    """A location packs a source index and a row number into one integer, kept beside each cell."""

    sources: list[SourceSheet] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    semicolon_sources: set[int] = field(default_factory=set)  # indices into `sources`
    merged_rows: list[IntArray] = field(default_factory=list)  # locations joined to another row
    _listed_rows: list[tuple[ChangeType, IntArray]] = field(default_factory=list)
    _groups: list[_ChangeGroup] = field(default_factory=list)

    def add_source(self, source: SourceSheet, *, separator: str) -> int:
        """Add `source`, and return the offset that turns its row numbers into locations."""
        if separator == ";":
            self.semicolon_sources.add(len(self.sources))
        self.sources.append(source)
        return (len(self.sources) - 1) << _ROW_BITS

    def make_scratch_builder(self) -> ImportReportBuilder:
        """Return a builder for a trial parse, with the same sources and no entries."""
        return ImportReportBuilder(self.sources, semicolon_sources=self.semicolon_sources)

    def describe_location(self, location: int) -> Message:
        source_index, row_number = divmod(int(location), 1 << _ROW_BITS)
        return message("{file}, row {row}", file=self.sources[source_index].name, row=row_number)

    def add_note(self, check: str, text: Message, column: str | None = None) -> None:
        self.findings.append(Finding(check, Severity.NOTE, text, column))

    def add_warning(self, check: str, text: Message, column: str | None = None) -> None:
        self.findings.append(Finding(check, Severity.WARNING, text, column))

    def add_row_changes(self, change: ChangeType, locations: IntArray, *, column: str = "") -> None:
        """List `change` for whole rows, or for their cells in `column`, without any values."""
        self._listed_rows.append((change, locations))
        blank = pa.array([""])
        self.add_cell_changes(
            column, blank, blank, [change], np.zeros(len(locations), np.int32), locations
        )

    def add_cell_changes(
        self,
        column: str,
        raw_values: pa.Array,
        parsed_values: pa.Array,
        changes: Sequence[str] | np.ndarray,
        change_indices: IntArray,
        locations: IntArray,
    ) -> None:
        """List changed cells. `change_indices` maps each location into the three value arrays."""
        if not len(locations):
            return
        texts = {
            "typed": raw_values,
            "read": parsed_values.fill_null(""),
            "change": pa.array(changes, "string"),
        }
        frame = pd.DataFrame({name: pd.array(text, dtype="str") for name, text in texts.items()})
        self._groups.append(_ChangeGroup(column, frame, locations, change_indices.astype(np.int32)))

    def get_listed_rows(self, changes: Collection[ChangeType]) -> IntArray:
        """Return the locations that `add_row_changes` has listed with any of `changes`."""
        listed = (locations for change, locations in self._listed_rows if change in changes)
        return np.concatenate([np.zeros(0, np.int64), *listed])

    def build_report(
        self, *, excluded_columns: Collection[str]
    ) -> tuple[ImportReport, tuple[Finding, ...]]:
        """Return the report and the findings, omitting `excluded_columns`."""
        changes = [pd.DataFrame(columns=["column", "typed", "read", "change"], dtype="str")]
        locations = [pd.DataFrame(columns=["source", "row", "entry"], dtype=np.int32)]
        offset = 0
        for group in self._groups:
            if not group.column or group.column not in excluded_columns:
                changes.append(group.changes.assign(column=group.column))
                sources, rows = split_locations(group.locations)
                columns = {"source": sources, "row": rows, "entry": group.change_indices + offset}
                locations.append(pd.DataFrame(columns, dtype=np.int32))
                offset += len(group.changes)
        frame = pd.concat(changes, ignore_index=True)
        for name in ("typed", "read"):
            frame[name] = mask_private_values(frame[name], keep_codes=False)
        report = ImportReport(tuple(self.sources), frame, pd.concat(locations, ignore_index=True))
        return report, tuple(
            finding for finding in self.findings if finding.column not in excluded_columns
        )
