"""The stored description of how one column's values are written."""

from dataclasses import dataclass, replace

from ..dataset.units import Unit


@dataclass(frozen=True)
class ColumnFormat:
    """One column's conventions, for the cells that are ambiguous by themselves."""

    decimal_mark: str | None = None
    day_first: bool | None = None
    allows_yes_no: bool = False  # whether yes and no stand for 1 and 0 among numbers
    unit: str = ""  # the stored values' measure, then any period after a slash
    categories: tuple[str, ...] = ()  # the categories, as spelled
    scale: float | None = None  # the stored values' scale; None if it is not recorded
    has_amounts: bool = False  # whether the numbers are too large for yes to stand for 1

    @property
    def stored_unit(self) -> Unit:
        measure, _, period = self.unit.partition("/")
        return Unit(measure, self.scale, "" if period == "人" else period)  # per person

    def with_unit(self, unit: Unit) -> ColumnFormat:
        text = f"{unit.measure}/{unit.period}" if unit.period else unit.measure
        return replace(self, unit=text, scale=unit.scale)
