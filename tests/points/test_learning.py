"""The learner, its cut-offs, and the model that starts from a table."""

import itertools

import numpy as np
import pandas as pd
import pytest

from benchmarks.points_offices import OFFICE_TABLE, TIERS, fit_anchored_model, simulate_office
from core.api.scorecard import PointsTableClassifier
from core.explanation.shap_values import compute_shap_values
from core.ml.metrics import compute_mean_cost, predict_min_cost_tier
from core.ml.scorecard.anchoring import _refine_bins
from core.ml.scorecard.cutoffs import fit_cutoffs, solve_cutoffs
from core.ml.scorecard.encoded_points import ColumnPoints
from core.policy.costs import make_cost_matrix

COSTS = make_cost_matrix(3)
TEST = simulate_office(4000, seed=99)
TEST_Y = TEST["tier"].map(TIERS.index).to_numpy()
TABLE_COST = compute_mean_cost(
    TEST_Y, OFFICE_TABLE.assign_tiers(OFFICE_TABLE.compute_totals(TEST)), COSTS
)


def test_learned_table_is_whole_round_directed_and_usable_by_hand():
    train, columns = simulate_office(2000, seed=0), list(TEST.columns[1:-1])
    model = PointsTableClassifier(TIERS, max_columns=4, monotonic_cst={"income": -1})
    table = model.fit(train[columns], train["tier"]).table_
    assert {"income", "illness", "status"} <= {*table["column"]}
    assert table["column"].nunique() <= 4
    income_rows = table[table["column"] == "income"]
    assert income_rows["points"].is_monotonic_decreasing
    assert (income_rows["max"] % 500 == 0).all()
    totals = np.zeros(len(TEST))
    for row in table.fillna({"min": -np.inf, "max": np.inf}).to_dict("records"):
        cells = TEST[row["column"]]
        is_range = pd.isna(row["value"])
        totals += row["points"] * (
            cells.between(row["min"], row["max"], "left") if is_range else cells == row["value"]
        )
    tiers = (totals.to_numpy()[:, None] >= model.cutoffs_).sum(axis=1)
    assert model.predict(TEST[columns]).tolist() == [TIERS[tier] for tier in tiers]
    assert compute_mean_cost(TEST_Y, tiers, COSTS) < 0.7 * TABLE_COST


def test_fitted_cutoffs_cost_almost_as_little_as_an_exhaustive_search():
    totals = OFFICE_TABLE.compute_totals(TEST)

    def compute_cost(cutoffs):
        return compute_mean_cost(TEST_Y, np.searchsorted(cutoffs, totals, side="right"), COSTS)

    least = min(map(compute_cost, itertools.combinations(np.unique(totals), 2)))
    assert compute_cost(fit_cutoffs(totals, TEST_Y, COSTS)) <= 1.03 * least


def test_solved_cutoffs_count_the_students_whom_rules_raise():
    totals, min_tiers = np.arange(10.0), np.array([2, *[0] * 9])
    assert solve_cutoffs(totals, min_tiers, np.array([5, 2, 3])) == (6, 8)


@pytest.mark.parametrize(("label_count", "max_ratio"), [(80, 1.02), (2000, 0.8)])
@pytest.mark.slow
def test_model_departs_from_the_table_as_labels_allow(label_count, max_ratio):
    ensemble, encoder = fit_anchored_model(simulate_office(label_count, seed=1))
    x = encoder.transform(TEST)
    predicted = predict_min_cost_tier(ensemble.predict_proba(x), COSTS)
    assert compute_mean_cost(TEST_Y, predicted, COSTS) <= max_ratio * TABLE_COST
    values = compute_shap_values(ensemble, x[:20])
    logits = values.base_values + values.contributions.sum(axis=1)
    np.testing.assert_allclose(logits, ensemble.decision_function(x[:20]), atol=1e-5)
    rising = np.tile(x[0], (300, 1))
    rising[:, encoder.names.index("income")] = np.linspace(0, 30000, 300)
    assert np.diff(np.diff(ensemble.decision_function(rising)), axis=0).max() <= 1e-9

    points = {0: ColumnPoints(np.array([777.0, 9001.0]), np.array([3.0, -2.0, 5.0]))}
    x[::7, 0] = np.nan
    refined = _refine_bins(ensemble, points)[0]
    np.testing.assert_array_equal(refined.decision_function(x), ensemble.decision_function(x))
