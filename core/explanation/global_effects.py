"""Feature effects across a cohort."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from ..arrays import FloatArray, IntArray
from .facts import ColumnDistribution


@dataclass(frozen=True, eq=False)
class GlobalEffects:
    """Some of a cohort's students, anonymous, with each column's effect between two tiers."""

    distributions: tuple[ColumnDistribution, ...]  # the model's p columns
    values: pd.DataFrame  # (m, p)
    effects: FloatArray  # (m, p): on the log-odds of the higher tier
    student_count: int  # the size of the cohort from which the m rows were sampled

    @cached_property
    def importance(self) -> FloatArray:
        """(p,): each column's mean absolute effect."""
        return np.asarray(np.abs(self.effects).mean(axis=0))

    @property
    def order(self) -> IntArray:
        """The columns, most important first."""
        return np.argsort(-self.importance, kind="stable")
