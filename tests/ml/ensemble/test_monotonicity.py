from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from core.ml.encoding import EncodedDataset
from core.ml.metrics import find_cost_reversal, predict_min_cost_tier
from core.policy.costs import get_cost_presets
from tests.support.datasets import fit_small_model

ROUNDING_ERROR = 1e-12


def make_adversarial_dataset(seed, tier_count):
    """Return rows whose labels are not monotone in any column, with random directions.

    Columns: continuous, continuous with missing values, binary, ordered category, and two free.
    """
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(400, 6))
    x[:, 2], x[:, 3] = x[:, 2] > 0, rng.integers(6, size=400)
    logits = np.sin(2 * x) @ rng.normal(size=(6, tier_count))
    logits += (x[:, :3] * x[:, 3:]) @ rng.normal(scale=0.4, size=(3, tier_count))
    y = (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)
    x[rng.random(400) < 0.1 * (1 + (y == 0)), 1] = np.nan
    directions = dict(enumerate(rng.choice([-1, 1], size=4).tolist()))
    return EncodedDataset(x, y, np.arange(400), np.arange(6) == 3, tier_count, directions)


def sweep_column(ensemble, dataset, column):
    """Return (values, rows, K) probabilities as `column` moves toward more need."""
    values = np.unique(np.nanquantile(dataset.x[:, column], np.linspace(0, 1, 25), method="lower"))
    values = np.concatenate([[-1e9], values, [1e9]])[:: dataset.directions[column]]
    grid = np.repeat(dataset.x[None, :30], len(values), axis=0)
    grid[:, :, column] = values[:, None]
    return ensemble.predict_proba(grid.reshape(-1, 6)).reshape(len(values), 30, -1)


def get_largest_tail_decrease(probabilities):
    return -np.diff(probabilities[..., ::-1].cumsum(axis=-1), axis=0).min()


@pytest.mark.parametrize(("seed", "tier_count"), list(enumerate([2, 3, 3, 4, 4, 5, 7])))
def test_tail_probabilities_and_tiers_never_move_against_a_direction(seed, tier_count):
    dataset = make_adversarial_dataset(seed, tier_count)
    model = fit_small_model(dataset)
    ensembles = (model.final_ensemble, model.ensembles[0])
    for ensemble, column in product(ensembles, range(4)):
        probabilities = sweep_column(ensemble, dataset, column)
        assert get_largest_tail_decrease(probabilities) < ROUNDING_ERROR
        for preset in get_cost_presets(tier_count):
            tiers = [predict_min_cost_tier(step, preset.cost_matrix) for step in probabilities]
            assert np.diff(tiers, axis=0).min() >= 0


def test_unconstrained_model_violates_the_directions():
    dataset = make_adversarial_dataset(1, 3)
    ensemble = fit_small_model(replace(dataset, monotonic_cst={})).final_ensemble
    for column in (0, 1, 3):
        assert get_largest_tail_decrease(sweep_column(ensemble, dataset, column)) > 0.01


def test_cost_matrices_without_reversal_give_monotone_tiers():
    rng = np.random.default_rng(0)
    log_odds = rng.normal(scale=2, size=(3000, 3))
    raised = log_odds + rng.exponential(size=log_odds.shape) * (rng.random(log_odds.shape) < 0.5)
    odds = [np.exp(np.cumulative_sum(z, axis=1, include_initial=True)) for z in (log_odds, raised)]
    outcomes = set()
    for _ in range(150):
        cost_matrix = rng.integers(1, 5, size=(4, 4)) * np.abs(np.subtract.outer(*[range(4)] * 2))
        before, after = (predict_min_cost_tier(values, cost_matrix) for values in odds)
        outcomes.add((find_cost_reversal(cost_matrix) is not None, bool((after < before).any())))
    assert (False, True) not in outcomes
    assert {(False, False), (True, True)} <= outcomes


def test_cost_reversal_names_the_two_predictions():
    assert find_cost_reversal(np.array([[0, 1, 2], [5, 0, 1], [1, 5, 0]])) == (0, 1)
