"""The office's points table, and the column that holds the results of its current method."""

from dataclasses import dataclass

from ...dataset.points import PointsTable
from ..study import RecordKey


@dataclass(frozen=True)
class PointsSettings:
    table: PointsTable | None = None
    is_adopted: bool = False  # it gives the suggestions even if there is a trained model
    is_learned: bool = False  # from all past decisions, so the hold-out cannot test it
    current_method_column: str | None = None  # of totals or tiers
    current_method_cutoffs: tuple[float, ...] = ()  # of a column of totals, if they are known

    @property
    def office_table(self) -> PointsTable | None:
        """The table, unless it has seen the hold-out."""
        return None if self.is_learned else self.table


POINTS = RecordKey("points", PointsSettings)
