"""A points table: each student's total, and the tier that its cut-offs give."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from ..arrays import BoolArray, FloatArray, IntArray
from ..errors import InvalidInputError
from ..i18n import message
from .conditions import Condition

_DECIMALS = 6  # so that 0.1 + 0.7 reaches a cut-off of 0.8


@dataclass(frozen=True)
class PointsRow:
    """Of a `group`, only the highest row that applies counts, or with a `cap`, their sum up to it.

    All rows of a group have the same `cap`.
    """

    condition: Condition
    points: float
    group: str = ""
    cap: float | None = None


@dataclass(frozen=True)
class PointsTable:
    rows: tuple[PointsRow, ...]
    cutoffs: tuple[float, ...] = ()  # the least total of each tier above the lowest

    @property
    def column_names(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(row.condition.column for row in self.rows))

    def select_column(self, name: str) -> PointsTable:
        return PointsTable(tuple(row for row in self.rows if row.condition.column == name))

    def match_rows(self, frame: pd.DataFrame) -> BoolArray:
        """Return (rows, n): whether each of the table's rows applies to each student."""
        masks = np.zeros((len(self.rows), len(frame)), dtype=bool)
        for name in filter(frame.__contains__, self.column_names):
            codes, cells = pd.factorize(frame[name])
            for index, row in enumerate(self.rows):
                if row.condition.column == name:
                    masks[index] = np.append(row.condition.match_cells(cells), False)[codes]
        return masks

    def compute_totals(self, frame: pd.DataFrame) -> FloatArray:
        """Return the (n,) totals. A blank earns no points."""
        totals = np.zeros(len(frame))
        for _index, points in self.iter_counted_points(self.match_rows(frame)):
            totals += points
        return totals.round(_DECIMALS)

    def iter_counted_points(self, masks: BoolArray) -> Iterator[tuple[int, FloatArray]]:
        """Yield each row's index and its (n,) points after groups and caps, for `match_rows`."""
        for indices in self._get_groups():
            is_taken, subtotal = np.zeros(masks.shape[1], dtype=bool), np.zeros(masks.shape[1])
            # Deductions come first under a cap, so that it limits the net sum.
            first = self.rows[indices[0]]
            indices.sort(key=lambda index: -self.rows[index].points)
            if first.cap is not None:
                indices.sort(key=lambda index: self.rows[index].points >= 0)
            for index in indices:
                points = np.where(masks[index] & ~is_taken, self.rows[index].points, 0.0)
                if first.cap is not None:
                    points = np.minimum(points, first.cap - subtotal)
                    subtotal += points
                elif first.group:
                    is_taken |= masks[index]
                yield index, points

    def compute_total_range(self, frame: pd.DataFrame) -> tuple[FloatArray, FloatArray]:
        """Return (n,) bounds on the totals over all values that the blanks could have.

        They are tight unless a column is in several groups, or a group has deductions.
        """
        masks, low, high = self.match_rows(frame), np.zeros(len(frame)), np.zeros(len(frame))
        is_blank = frame.reindex(columns=self.column_names).isna()
        for indices in self._get_groups():
            rows = [self.rows[index] for index in indices]
            points, cap = np.array([row.points for row in rows]), rows[0].cap
            is_exclusive = bool(rows[0].group) and cap is None
            known = np.zeros(len(frame))
            for index, counted in PointsTable(tuple(rows)).iter_counted_points(masks[indices]):
                known += masks[indices[index]] * points[index] if cap is not None else counted
            group_low, group_high = known, known
            for name in dict.fromkeys(row.condition.column for row in rows):
                matches = _match_possible_cells([row.condition for row in rows], name)
                blank = is_blank[name].to_numpy()
                if is_exclusive:
                    possible = points[matches.any(axis=1)]
                    group_high = np.where(
                        blank, np.maximum(group_high, possible.max(initial=-np.inf)), group_high
                    )
                    is_open = blank & ~masks[indices].any(axis=0)
                    group_low = np.where(
                        is_open, np.minimum(group_low, possible.min(initial=0)), group_low
                    )
                else:
                    sums = points @ matches
                    group_low = group_low + blank * sums.min(initial=0)
                    group_high = group_high + blank * sums.max(initial=0)
            low += np.minimum(group_low, np.inf if cap is None else cap)
            high += np.minimum(group_high, np.inf if cap is None else cap)
        return low.round(_DECIMALS), high.round(_DECIMALS)

    def assign_tiers(self, totals: FloatArray) -> IntArray:
        return np.searchsorted(self.cutoffs, totals, side="right").astype(np.int64)

    def _get_groups(self) -> list[list[int]]:
        """Return the row indices of each group. The rows in no group are one list."""
        groups: dict[str, list[int]] = {}
        for index, row in enumerate(self.rows):
            groups.setdefault(row.group, []).append(index)
        return list(groups.values())


def list_possible_cells(conditions: Sequence[Condition]) -> list[str | float]:
    """Return a cell for each way to satisfy `conditions` on one column. Numbers are ascending."""
    values = {value for condition in conditions for value in condition.values}
    numbers = {value for value in values if not isinstance(value, str)}
    bounds = {bound for c in conditions for bound in (c.min, c.max) if bound is not None}
    if bounds:
        numbers |= bounds
        numbers |= {min(numbers) - 1, max(numbers) + 1}
        numbers |= {(low + high) / 2 for low, high in pairwise(sorted(numbers))}
    return [*sorted(numbers), *sorted(value for value in values if isinstance(value, str))]


def _match_possible_cells(conditions: Sequence[Condition], name: str) -> BoolArray:
    """Return (conditions, cells) matches. A condition on another column matches no cell."""
    cells = pd.Index(list_possible_cells([c for c in conditions if c.column == name]), dtype=object)
    return np.array([c.match_cells(cells) & (c.column == name) for c in conditions])


def format_points(points: float) -> str:
    return np.format_float_positional(round(points, _DECIMALS) + 0.0, trim="-")


def validate_cutoffs(cutoffs: Sequence[float], tiers: Sequence[str]) -> None:
    """Raise `InvalidInputError` unless there is a higher cut-off for each tier above the lowest."""
    if len(cutoffs) != len(tiers) - 1 or not np.isfinite(cutoffs).all():
        raise InvalidInputError(
            "wrong_cutoff_count",
            message(
                "Give one number as the cut-off of each of these tiers, in order: {tiers}.",
                tiers=tiers[1:],
            ),
        )
    for index, (lower, higher) in enumerate(pairwise(cutoffs), start=1):
        if higher <= lower:
            raise InvalidInputError(
                "cutoffs_out_of_order",
                message(
                    "The cut-off of {tier} is {cutoff}, but must be above that of {lower_tier}, "
                    "which is {lower_cutoff}.",
                    tier=tiers[index + 1],
                    cutoff=format_points(higher),
                    lower_tier=tiers[index],
                    lower_cutoff=format_points(lower),
                ),
            )
