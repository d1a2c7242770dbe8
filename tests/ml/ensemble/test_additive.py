import numpy as np
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import scale

from core.ml.encoding import EncodedDataset
from core.ml.ensemble.additive import compute_additive_scores, fit_score_tables
from core.ml.trees.monotone_boosting import BoostingDataset


@pytest.mark.parametrize(
    ("monotonic_cst", "effective_columns"),
    [({}, [0, 1, 2]), ({0: 1, 1: -1}, [0, 1, 2]), ({0: 1, 1: 1}, [0, 2])],
    ids=["free", "agreeing", "contradicted"],
)
def test_binary_columns_match_scikit_learn(monotonic_cst, effective_columns):
    rng = np.random.default_rng(0)
    x = (rng.random((600, 3)) < 0.4).astype(float)
    y = (rng.random(600) < expit(x @ [2, -1.5, 0.5])).astype(int)
    dataset = EncodedDataset(x, y, np.arange(600), np.zeros(3, bool), 2, monotonic_cst)
    binned = BoostingDataset.from_dataset(dataset)
    (table,) = fit_score_tables(binned, [20.0])
    scores = compute_additive_scores(table, binned.bins.offsets, binned.codes)

    # The penalty is on the unit contrast of two tiers, whose weight is the log-odds over √2.
    features = scale(x[:, effective_columns])
    expected = (
        LogisticRegression(alpha=20 / 2, tol=1e-10).fit(features, y).decision_function(features)
    )
    assert (scores + binned.prior_log_odds)[:, 0] == pytest.approx(expected, abs=0.01)
