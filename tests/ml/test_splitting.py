import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from core.dataset.table import Column, ColumnKind, ColumnRole, Table
from core.ml.splitting import HOLDOUT, assign_holdout_and_folds, compute_group_ids


def test_student_in_two_households_merges_their_groups():
    frame = pd.DataFrame({"id": list("aabcde"), "home": ["x", "y", "y", "z", None, None]})
    columns = (
        Column("id", ColumnKind.TEXT, ColumnRole.IDENTIFIER),
        Column("home", ColumnKind.TEXT, ColumnRole.IGNORED),
    )
    groups = compute_group_ids(Table(frame, columns, group_column="home"))
    assert pd.factorize(groups)[0].tolist() == [0, 0, 0, 1, 2, 3]


def make_grouped_labels(seed, max_group_size):
    rng = np.random.default_rng(seed)
    groups = np.repeat(np.arange(400), rng.integers(1, max_group_size + 1, 400))
    return rng.choice(3, 400, p=[0.8, 0.15, 0.05])[groups], groups


@given(st.integers(0, 1000), st.integers(1, 6))
def test_each_group_is_in_one_fold(seed, max_group_size):
    y, groups = make_grouped_labels(seed, max_group_size)
    assert (
        pd.Series(assign_holdout_and_folds(y, groups, seed=seed)).groupby(groups).nunique().max()
        == 1
    )


@given(st.integers(0, 1000), st.integers(1, 6))
def test_holdout_has_one_fifth_of_each_tier(seed, max_group_size):
    y, groups = make_grouped_labels(seed, max_group_size)
    folds = assign_holdout_and_folds(y, groups, seed=seed)
    for tier in range(3):
        assert abs(np.sum(folds[y == tier] == HOLDOUT) - np.sum(y == tier) / 5) <= max_group_size


def test_tier_of_ten_rows_is_in_holdout_and_every_fold():
    y = np.repeat([0, 1, 2], [250, 40, 10])
    assert set(assign_holdout_and_folds(y, np.arange(300), seed=0)[y == 2]) == {
        HOLDOUT,
        0,
        1,
        2,
        3,
        4,
    }
