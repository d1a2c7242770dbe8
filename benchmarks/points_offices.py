"""Simulated offices whose decisions follow a points table, noise and a fact that it omits."""

import numpy as np
import pandas as pd

from core.dataset.conditions import Condition
from core.dataset.points import PointsRow, PointsTable
from core.ml.encoding import EncodedDataset, FeatureEncoder
from core.ml.ensemble.calibrated import CalibratedEnsemble
from core.ml.ensemble.fitting import fit_model
from core.ml.scorecard.anchoring import anchor_to_points
from core.ml.scorecard.encoded_points import encode_points, include_table_categories
from core.ml.splitting import assign_folds

TIERS = ("none", "some", "most")
OFFICE_TABLE = PointsTable(
    (
        PointsRow(Condition("income", (), None, 6000.0), 30.0),
        PointsRow(Condition("income", (), 6000.0, 12000.0), 15.0),
        PointsRow(Condition("single", (1.0,)), 10.0, "family"),
        PointsRow(Condition("status", ("orphan",)), 30.0, "family"),
        PointsRow(Condition("status", ("welfare",)), 15.0, "family"),
        PointsRow(Condition("debt", (), 20000.0, None), 8.0),
    ),
    (25.0, 45.0),
)


def simulate_office(row_count: int, *, seed: int, omitted_points: float = 15.0) -> pd.DataFrame:
    """Return synthetic students with a `tier`. The table omits `illness`; `mark` has no effect."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "id": [f"S{seed}-{index}" for index in range(row_count)],
            "income": rng.lognormal(9.3, 0.7, row_count).round(-1),
            "single": (rng.random(row_count) < 0.15).astype(float),
            "status": rng.choice(["other", "welfare", "orphan"], row_count, p=[0.86, 0.12, 0.02]),
            "debt": (rng.exponential(15000, row_count)).round(-2),
            "illness": (rng.random(row_count) < 0.25).astype(float),
            "mark": rng.normal(78, 7, row_count).round(1),
        }
    )
    need = OFFICE_TABLE.compute_totals(frame) + omitted_points * (
        frame["illness"].to_numpy() - 0.25
    )
    tiers = OFFICE_TABLE.assign_tiers(need + rng.normal(0, 4, row_count))
    return frame.assign(tier=np.array(TIERS)[tiers])


def fit_anchored_model(frame: pd.DataFrame) -> tuple[CalibratedEnsemble, FeatureEncoder]:
    """Return the untuned model of `simulate_office` that starts from `OFFICE_TABLE`."""
    directions = {"income": -1, "single": 1, "debt": 1}
    encoder = FeatureEncoder.fit_frame(frame.drop(columns=["id", "tier"]), ["status"])
    encoder = include_table_categories(encoder.with_directions(directions, {}), OFFICE_TABLE)
    y, groups = pd.Index(TIERS).get_indexer(pd.Index(frame["tier"])), np.arange(len(frame))
    dataset = EncodedDataset(
        encoder.transform(frame), y, groups, encoder.categorical, len(TIERS), encoder.monotonic_cst
    )
    folds, points = assign_folds(y, groups, seed=0), encode_points(OFFICE_TABLE, encoder, frame)
    model = fit_model(dataset, folds, seed=0)
    model = anchor_to_points(model, dataset, folds, points, OFFICE_TABLE.cutoffs)
    return model.final_ensemble, encoder
