from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier

from core.dataset.table import ColumnRole
from core.demo import columns
from core.demo.cohort import TRUE_COLUMNS, generate_cohort
from core.ml import parallel
from core.ml.encoding import EncodedDataset
from core.ml.nca import selection as selection_module
from core.ml.nca.embedding import compute_embedding
from core.ml.nca.results import FeatureSelection
from core.ml.nca.selection import select_features
from core.ml.splitting import HOLDOUT, assign_holdout_and_folds
from core.storage.codec import decode_value, encode_value

COST_MATRIX = np.array([[0.0, 1, 2], [5, 0, 1], [10, 5, 0]])


def make_dataset(row_count=700, column_count=8):
    """Column 0 and the category in column 1 decide the tier."""
    rng = np.random.default_rng(3)
    x = rng.normal(size=(row_count, column_count))
    x[:, 1] = rng.integers(0, 5, row_count)
    y = np.digitize(x[:, 0] + 2 * (x[:, 1] == 2) + 0.3 * rng.normal(size=row_count), [0.5, 1.6])
    x[rng.random(x.shape) < 0.02] = np.nan
    return EncodedDataset(x, y, np.arange(row_count), np.arange(column_count) == 1, 3)


def assign_test_folds(dataset):
    return assign_holdout_and_folds(dataset.y, dataset.groups, seed=100)


def run_selection(dataset, **options):
    return select_features(dataset, assign_test_folds(dataset), COST_MATRIX, seed=100, **options)


@pytest.fixture(scope="module")
def selection():
    return run_selection(make_dataset())


@pytest.mark.slow
def test_informative_demo_columns_rank_first():
    frame = generate_cohort()[0]
    names = np.array(
        [
            column.name
            for column in columns.COLUMNS
            if column.role in (ColumnRole.NUMBER, ColumnRole.CATEGORY)
        ]
    )
    frame["classif_academic"] = pd.factorize(frame["classif_academic"])[0]
    y = pd.Index(columns.TIERS).get_indexer(frame[columns.LABEL])
    x = frame[names].to_numpy(float)
    result = run_selection(EncodedDataset(x, y, np.arange(len(y)), names == "classif_academic", 3))
    assert set(names[np.argsort(-result.weights)[:11]]) == set(TRUE_COLUMNS)
    assert set(names[result.get_support()]) >= set(TRUE_COLUMNS)
    assert not result.is_subsampled
    assert result.penalty_search.is_subsampled


@pytest.mark.slow
def test_noise_columns_are_dropped():
    selection = run_selection(make_dataset(4000, 16))
    assert selection.get_support()[:2].all()
    assert selection.get_support().sum() <= 8
    assert not selection.cost_curve.results[0].is_safe


def test_threshold_column_counts_match_support(selection):
    results = selection.cost_curve.results
    assert [selection.get_support(result.threshold).sum() for result in results] == [
        result.column_count for result in results
    ]


def test_last_threshold_selects_all_columns(selection):
    results = selection.cost_curve.results
    assert (results[-1].column_count, results[-1].extra_cost.value) == (8, 0)


def test_weak_informative_columns_are_all_selected():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(600, 30))
    y = np.digitize(x.sum(axis=1), [2, 6])
    assert (
        run_selection(EncodedDataset(x, y, np.arange(600), np.zeros(30, bool), 3))
        .get_support()
        .all()
    )


def test_selection_is_independent_of_holdout_and_cpu_count(selection, monkeypatch):
    dataset = make_dataset()
    folds = assign_test_folds(dataset)
    dataset.x[folds == HOLDOUT] = 99
    dataset.y[folds == HOLDOUT] = 0
    monkeypatch.setattr(parallel, "get_cpu_count", lambda: 7)
    assert encode_value(select_features(dataset, folds, COST_MATRIX, seed=100)) == encode_value(
        selection
    )


def test_large_dataset_is_subsampled_and_flagged(monkeypatch):
    monkeypatch.setattr(selection_module, "MAX_SEARCH_ROWS", 150)
    monkeypatch.setattr(selection_module, "MAX_FINAL_ROWS", 300)
    result = run_selection(make_dataset())
    assert (result.is_subsampled, result.row_count) == (True, 300)
    assert (result.penalty_search.is_subsampled, result.penalty_search.row_count) == (True, 150)


@pytest.mark.parametrize(
    "x", [np.ones((60, 3)), np.full((60, 2), np.nan), np.arange(60.0)[:, None]], ids=np.shape
)
def test_degenerate_dataset_selects_a_column(x):
    y = np.repeat([0, 1, 2], [48, 10, 2])
    result = run_selection(EncodedDataset(x, y, np.arange(60), np.zeros(x.shape[1], bool), 3))
    assert result.get_support().any()
    assert np.isfinite(result.penalty_search.losses).all()


def test_progress_increases_to_one():
    fractions = []
    run_selection(make_dataset(150), progress=fractions.append)
    assert fractions == sorted(fractions)
    assert fractions[-1] == pytest.approx(1)


@pytest.mark.parametrize(
    ("threshold", "forced_in", "forced_out", "expected"),
    [
        (1.0, [], [], [1, 2]),
        (0.0, [], [], [0, 1, 2, 3]),
        (1.0, [3], [2], [1, 3]),
        (9.0, [], [], [1]),
        (9.0, [], [1], [2]),
        (0.0, [], [0, 1, 2, 3], [1]),
    ],
)
def test_support_applies_threshold_and_overrides(
    selection, threshold, forced_in, forced_out, expected
):
    four_columns = replace(selection, weights=np.array([0.5, 2, 1, 0]))
    result = four_columns.get_support(threshold, forced_in=forced_in, forced_out=forced_out)
    assert np.flatnonzero(result).tolist() == expected


def test_excluding_leaked_column_restores_other_columns():
    dataset = make_dataset()
    dataset.x[:, 7] = dataset.y
    result = run_selection(dataset)
    assert not result.get_support()[:2].all()
    assert result.get_support(forced_out=[7]).tolist() == [True] * 7 + [False]


def test_distances_use_stored_weights(selection):
    stored = decode_value(encode_value(selection), FeatureSelection)
    stored = replace(stored, weights=np.array([1.0, 2, 0, 0, 0, 0, 0, 0]))
    row, others = np.zeros(8), np.zeros((5, 8))
    others[0, 2:], others[1, 1], others[2, 1], others[3, 0], others[4, 0] = 3, 1, 4, 0.5, 1
    distances = stored.compute_distances(row, others)
    assert distances[:3].tolist() == [0, 4, 4]
    assert 0 < distances[3] < distances[4]


def test_unselected_columns_get_zero_weight(selection):
    three_columns = replace(selection, weights=np.array([2.0, 1, 0]))
    assert three_columns.restrict_weights(np.array([False, True, True])).weights.tolist() == [
        0,
        1,
        0,
    ]
    assert three_columns.restrict_weights(np.array([False, False, True])).weights.tolist() == [
        0,
        0,
        1,
    ]


@pytest.fixture(scope="module")
def embedded():
    dataset = replace(make_dataset(), groups=np.arange(700) // 2)
    folds = assign_test_folds(dataset)
    return dataset, folds, compute_embedding(dataset, folds, seed=0)


def test_embedding_excludes_holdout(embedded):
    _, folds, embedding = embedded
    assert HOLDOUT not in folds[embedding.row_indices]


def test_embedding_has_one_row_per_group(embedded):
    dataset, _, embedding = embedded
    assert len(set(dataset.groups[embedding.row_indices])) == len(embedding.row_indices)


def test_embedding_separates_tiers(embedded):
    dataset, _, embedding = embedded
    assert (
        cross_val_score(
            KNeighborsClassifier(), embedding.coordinates, dataset.y[embedding.row_indices]
        ).mean()
        > 0.75
    )


def test_embedding_accepts_one_column():
    dataset = make_dataset(100).select_columns(np.array([0]))
    assert compute_embedding(dataset, assign_test_folds(dataset), seed=0).coordinates.shape[1] == 2
