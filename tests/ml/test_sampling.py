import numpy as np
import pytest

from core.ml.sampling import sample_balanced, sample_stratified

Y = np.random.default_rng(0).permutation(np.repeat([0, 1, 2], [800, 190, 10]))


def test_balanced_sample_includes_all_of_a_rare_tier():
    assert np.bincount(Y[sample_balanced(Y, 210, seed=0)]).tolist() == [100, 100, 10]


def test_stratified_sample_preserves_tier_proportions():
    assert np.bincount(Y[sample_stratified(Y, 500, seed=0)]).tolist() == [400, 95, 5]


@pytest.mark.parametrize("sampler", [sample_balanced, sample_stratified])
def test_sampling_is_without_replacement(sampler):
    assert len(np.unique(sampler(Y, 999, seed=0))) == 999


@pytest.mark.parametrize("sampler", [sample_balanced, sample_stratified])
def test_all_rows_are_returned_within_the_limit(sampler):
    assert sampler(Y, 1000, seed=0).tolist() == list(range(1000))
