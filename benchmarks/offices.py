"""Simulated aid offices, in which students return and prices rise. Every value is synthetic."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from core.arrays import FloatArray, IntArray

AMOUNTS = ("income", "medical_expenses", "debt", "meal_price")
TIER_COUNT = 4
FIRST_YEAR = 2023

_RETURN_PROBABILITY = 0.6
_PERSISTENCE = 0.9  # the correlation of a returning student's circumstances between years
_COMMON_SHOCK = 0.02  # the standard deviation of the yearly growth of all prices
_COLUMN_SHOCK = 0.01  # and of each amount's own
_CUTOFFS = (17, 26, 35)


@dataclass(frozen=True, eq=False)
class Office:
    """The past years' rows, followed by a large sample of next year's."""

    frame: pd.DataFrame  # (n, p), with amounts as typed
    deflated_frame: pd.DataFrame  # the same at the first year's prices
    y: IntArray
    years: IntArray
    students: IntArray


def simulate_office(
    seed: int,
    *,
    growth: float,
    indexed_amounts: tuple[str, ...],
    year_count: int = 3,
    student_count: int = 600,
    next_year_copies: int = 20,
) -> Office:
    """Simulate an office that gives tiers by a points table plus noise.

    Args:
        seed: The seed of all random values.
        growth: The mean yearly growth of prices, such as 0.05.
        indexed_amounts: The amounts whose thresholds follow prices. The others' stay fixed.
        year_count: The number of past years.
        student_count: The number of students in each year.
        next_year_copies: How many independent cohorts of next year to draw, at the same prices.
    """
    rng = np.random.default_rng(seed)
    shocks = rng.normal(0, _COMMON_SHOCK, (year_count, 1))
    shocks = shocks + rng.normal(0, _COLUMN_SHOCK, (year_count, len(AMOUNTS)))
    levels = np.exp(np.pad(np.log1p(growth) + shocks, ((1, 0), (0, 0))).cumsum(axis=0))
    latent, students = rng.normal(size=(student_count, 9)), np.arange(student_count)
    cohorts = [(latent, students)]
    for index in range(1, year_count + 1):
        copies = next_year_copies if index == year_count else 1
        latent, students = np.tile(latent, (copies, 1)), np.tile(students, copies)
        is_returning = rng.random(len(students)) < _RETURN_PROBABILITY
        # The first five circumstances may change, and the rest stay with the student.
        persistence = np.outer(is_returning, [_PERSISTENCE] * 5 + [1] * 3 + [0.5])
        latent = persistence * latent + np.sqrt(1 - persistence**2) * rng.normal(size=latent.shape)
        new_students = index * student_count + np.arange(len(students))
        students = np.where(is_returning, students, new_students)
        cohorts.append((latent, students))
    year_indices = np.repeat(range(year_count + 1), [len(ids) for _, ids in cohorts])
    latent, students = map(np.concatenate, zip(*cohorts, strict=True))

    deflated = _compute_facts(latent)
    frame = deflated.copy()
    frame[list(AMOUNTS)] = (deflated[list(AMOUNTS)] * levels[year_indices]).round(2)
    points = _compute_points(frame.assign(**{name: deflated[name] for name in indexed_amounts}))
    y = np.searchsorted(_CUTOFFS, points + rng.normal(0, 3, len(points)))
    return Office(frame, deflated, y, FIRST_YEAR + year_indices, students)


def _compute_facts(latent: FloatArray) -> pd.DataFrame:
    hardship, income, illness, debt, meals, rural, single_parent, family, mark = latent.T
    return pd.DataFrame(
        {
            "income": 11_000 * np.exp(-0.4 * hardship + 0.3 * income),
            "medical_expenses": (illness > 0.6) * 3_000 * np.exp(1.5 * (illness - 0.6)),
            "debt": (debt + 0.3 * hardship > 0.5) * 15_000 * np.exp(debt - 0.5),
            "meal_price": 10 * np.exp(-0.1 * hardship + 0.15 * meals),
            "rural": rural + 0.4 * hardship > 0,
            "single_parent": single_parent > 1.2,
            "family_size": (4 + 1.2 * family).round().clip(2, 8),
            "mark": (78 + 7 * mark).round(1),
        },
        dtype=float,
    )


def _compute_points(facts: pd.DataFrame) -> FloatArray:
    points = (
        25
        - 5 * np.searchsorted([5_000, 7_500, 10_000, 14_000, 20_000], facts["income"])
        + 4 * np.searchsorted([2_000, 6_000, 15_000], facts["medical_expenses"])
        + 3 * np.searchsorted([10_000, 30_000], facts["debt"])
        + 6
        - 3 * np.searchsorted([8.5, 10.5], facts["meal_price"])
        + 3 * facts["rural"]
        + 7 * facts["single_parent"]
        + 2 * (facts["family_size"] > 4)
    )
    return np.asarray(points, dtype=float)
