"""The smallest change in one feature that alters the model's tier.

Candidates are rounded values of past students. The distance of a change is the difference in
percentile rank.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..arrays import FloatArray, IntArray
from ..dataset.cells import CellValue, format_value, round_for_display
from ..dataset.table import Column
from ..i18n import Message, message
from ..policy.roster import Case
from .facts import ColumnDistribution

_GRID_SIZE = 48
_MAX_CATEGORIES = 20
_CATEGORY_DISTANCE = 0.5  # between any two categories, or between no and yes

TierPredictor = Callable[[pd.DataFrame], IntArray]
"""The tier that each variant of the student would be given."""


@dataclass(frozen=True)
class Counterfactual:
    column: Column
    current_value: CellValue
    value: CellValue
    tier: str

    @property
    def text(self) -> Message:
        return message(
            "If {column} were {value} instead of {now}, the model would suggest “{tier}”.",
            column=self.column.display_name,
            value=format_value(self.column, self.value),
            now=format_value(self.column, self.current_value),
            tier=self.tier,
        )


@dataclass(frozen=True, eq=False)
class _Candidates:
    """One column's other values, nearest first."""

    distribution: ColumnDistribution
    values: list[CellValue]
    distances: FloatArray

    @property
    def column(self) -> Column:
        return self.distribution.column

    def get_need_changes(self, current: CellValue) -> FloatArray:
        """Positive where a value means more need than `current`. NaN with no direction."""
        if not self.column.direction:
            return np.full(len(self.values), np.nan)
        ranks = np.array([self.distribution.get_rank(value) for value in self.values], dtype=float)
        return np.asarray(self.column.direction * (ranks - self.distribution.get_rank(current)))

    def take(self, indices: IntArray) -> _Candidates:
        return _Candidates(
            self.distribution, [self.values[index] for index in indices], self.distances[indices]
        )


def find_counterfactual(
    case: Case, distributions: Sequence[ColumnDistribution], predict_tiers: TierPredictor
) -> Counterfactual | None:
    """Search every non-blank column on a coarse grid, then the best column on a fine grid."""
    row = case.table.frame.iloc[0]
    candidates = [
        _list_candidates(distribution, row[distribution.column.name])
        for distribution in distributions
        if pd.notna(row[distribution.column.name])
    ]
    coarse = _find_nearest_change(
        case, [_subsample_values(candidate, _GRID_SIZE) for candidate in candidates], predict_tiers
    )
    if coarse is None:
        return None
    best = next(candidate for candidate in candidates if candidate.column == coarse.column)
    nearer = best.take(np.arange(best.values.index(coarse.value) + 1))
    return _find_nearest_change(case, [_subsample_values(nearer, 8 * _GRID_SIZE)], predict_tiers)


def _list_candidates(distribution: ColumnDistribution, current: CellValue) -> _Candidates:
    if distribution.is_ordered:
        observed = distribution.numbers
        values = np.unique(round_for_display(distribution.column, observed))
        values = values[
            (values >= observed.min(initial=np.inf)) & (values <= observed.max(initial=-np.inf))
        ]
        values = values[values != round_for_display(distribution.column, np.array([current]))[0]]
        distances = np.abs(
            distribution.get_percentile_ranks(values)
            - distribution.get_percentile_ranks(np.array([current]))
        )
        return _Candidates(distribution, values.tolist(), distances).take(
            np.argsort(distances, kind="stable")
        )
    others = [
        value for value in distribution.counts.nlargest(_MAX_CATEGORIES).index if value != current
    ]
    return _Candidates(distribution, others, np.full(len(others), _CATEGORY_DISTANCE))


def _subsample_values(candidates: _Candidates, max_count: int) -> _Candidates:
    count = len(candidates.values)
    return candidates.take(
        np.linspace(0, count - 1, min(count, max_count)).round().astype(np.int64)
    )


def _find_nearest_change(
    case: Case, candidates: Sequence[_Candidates], predict_tiers: TierPredictor
) -> Counterfactual | None:
    changes = [(candidate.column, value) for candidate in candidates for value in candidate.values]
    if not changes:
        return None
    variants = case.table.frame.iloc[np.zeros(len(changes), dtype=int)].reset_index(drop=True)
    start = 0
    for candidate in candidates:
        cells = variants[candidate.column.name].array.copy()
        cells[start : start + len(candidate.values)] = candidate.values
        variants[candidate.column.name] = cells
        start += len(candidate.values)
    tiers = predict_tiers(variants)
    distances = np.concatenate([candidate.distances for candidate in candidates])
    need_changes = np.concatenate(
        [item.get_need_changes(case.table.frame[item.column.name][0]) for item in candidates]
    )
    # Each ensemble is monotone, but a row that equals a past row is scored by another ensemble.
    is_reversal = need_changes * (tiers - case.model_tier) < 0
    is_valid = (tiers != case.model_tier) & ~is_reversal
    best = int(np.where(is_valid, distances, np.inf).argmin())
    if not is_valid[best]:
        return None
    column, value = changes[best]
    return Counterfactual(column, case.table.frame[column.name][0], value, case.tiers[tiers[best]])
