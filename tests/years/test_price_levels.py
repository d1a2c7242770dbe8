from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from benchmarks.offices import AMOUNTS, simulate_office
from benchmarks.years import build_table
from core.ml.splitting import HOLDOUT
from core.ml.years.growth import measure_growth
from core.ml.years.price_levels import PriceLevels
from core.ml.years.table_split import split_table


def make_table(indexed_amounts=AMOUNTS, **options):
    office = simulate_office(
        1, growth=0.15, indexed_amounts=indexed_amounts, next_year_copies=0, **options
    )
    return build_table(office.frame, office.y, office.years, office.students), office


def test_growth_among_returning_students_ignores_who_else_applies():
    earlier = pd.Series(np.linspace(5000, 9000, 100))
    later = pd.concat([earlier * 1.1, pd.Series(50_000.0, index=range(100, 400))])
    assert measure_growth(earlier, later)[0] == pytest.approx(np.log(1.1))


def test_growth_without_returning_students_compares_the_cohorts():
    earlier = pd.Series(np.linspace(5000, 9000, 100))
    later = (earlier * 1.1).set_axis(range(100, 200))
    assert measure_growth(earlier, later)[0] == pytest.approx(np.log(1.1))


def test_unseen_years_follow_the_trend():
    levels = PriceLevels((2023, 2025), 2026, None, {"income": (1, 1.21)}, {"income": True})
    actual = levels.get_levels("income", np.array([2024, np.nan, 2027]))
    np.testing.assert_allclose(actual, [1.1, 1.1**3, 1.1**4])


def test_measured_levels_match_the_simulated_ones():
    table, office = make_table()
    true_levels = (office.frame["income"] / office.deflated_frame["income"]).groupby(office.years)
    levels = split_table(table, seed=0)[2].price_levels
    np.testing.assert_allclose(levels.measured_levels["income"], true_levels.median(), rtol=0.04)
    assert set(levels.measured_levels) == set(AMOUNTS)


@pytest.mark.parametrize("indexed_amounts", [AMOUNTS, ()])
def test_amounts_are_adjusted_only_if_thresholds_follow_prices(indexed_amounts):
    levels = split_table(make_table(indexed_amounts)[0], seed=0)[2].price_levels
    assert tuple(filter(levels.is_adjusted, AMOUNTS)) == indexed_amounts


def test_adjustment_is_decided_for_each_amount():
    levels = split_table(make_table(("income",), student_count=3000)[0], seed=0)[2].price_levels
    assert (levels.is_adjusted("income"), levels.is_adjusted("meal_price")) == (True, False)


def test_holdout_year_does_not_affect_the_folds_or_the_test_encoding():
    table, office = make_table()
    is_latest = office.years == 2025
    frame = table.frame.copy()
    frame.loc[is_latest, list(AMOUNTS)] *= 3
    frame.loc[is_latest, "tier"] = frame["tier"][is_latest].to_numpy()[::-1]
    folds, _, encoder = split_table(table, seed=0)
    other_folds, _, other_encoder = split_table(replace(table, frame=frame), seed=0)
    np.testing.assert_array_equal(folds == HOLDOUT, is_latest)
    np.testing.assert_array_equal(folds, other_folds)
    assert encoder.exclude_holdout() == other_encoder.exclude_holdout()


def test_small_latest_year_falls_back_to_a_random_fifth():
    table = make_table()[0].take(np.arange(1220))
    folds, _, encoder = split_table(table, seed=0)
    assert encoder.price_levels.holdout_year is None
    assert np.mean(folds == HOLDOUT) == pytest.approx(0.2, abs=0.01)


def test_two_years_adjust_the_final_model_but_are_tested_as_typed():
    table, office = make_table(year_count=2)
    encoder = split_table(table, seed=0)[2]
    assert encoder.price_levels.is_adjusted("income")
    np.testing.assert_array_equal(encoder.exclude_holdout().transform(table.frame), office.frame)
