"""Two students side by side, with the facts that separate them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..dataset.cells import CellValue
from ..dataset.table import Column
from ..policy.roster import Case


@dataclass(frozen=True)
class FactDifference:
    column: Column
    value: CellValue
    other_value: CellValue
    effect: float  # above zero means more need for the first student


@dataclass(frozen=True, eq=False)
class StudentComparison:
    case: Case
    other_case: Case
    tier_pair: tuple[int, int]  # lower first
    # For each of the model's columns. They sum to the first student's log-odds of the higher tier
    # minus the other's, both from the first student's ensemble.
    effects: dict[str, float]

    @property
    def differences(self) -> list[FactDifference]:
        """The predictors with different values or with an effect, in descending order of effect."""
        differences = []
        for column in self.case.table.predictors:
            value = self.case.table.frame[column.name][0]
            other_value = self.other_case.table.frame[column.name][0]
            effect = round(self.effects.get(column.name, 0.0), 9)
            if effect or not (value == other_value or (pd.isna(value) and pd.isna(other_value))):
                differences.append(FactDifference(column, value, other_value, effect))
        return sorted(differences, key=lambda difference: -abs(difference.effect))

    @property
    def has_different_years(self) -> bool:
        years = self.case.table.years, self.other_case.table.years
        return not np.array_equal(*years, equal_nan=True)
