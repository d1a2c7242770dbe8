"""Binning of each column into ordered integer codes, the only input of the ensembles."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from ...arrays import FloatArray, IntArray
from ..encoding import EncodedDataset

CodeArray = NDArray[np.uint16]

MISSING_CODE = 0
MAX_BINS = 63
_MAX_CATEGORIES = 255
_MIN_BIN_ROWS = 5  # the minimum for a category, or for missing values, to get a code
_FREQUENT_CATEGORY_ROWS = 30  # a smaller category needs 1% of the rows to get a code
_SMOOTHING_ROWS = 20  # pseudo-count that shrinks a category's mean tier to the overall mean


@dataclass(frozen=True, eq=False)
class Bins:
    """The upper bounds and codes of all bins. Column c has entries `starts[c]:starts[c + 1]`.

    A value gets the code of the first upper bound that it does not exceed. The last two bounds of
    each column are infinity and NaN, so its last code is that of missing values.
    """

    starts: IntArray
    upper_bounds: FloatArray
    codes: CodeArray

    @classmethod
    def fit(cls, train: EncodedDataset, *, max_bins: int = MAX_BINS) -> Bins:
        """Fit about `max_bins` bins to each numeric column, and one to each frequent category.

        A directed category is binned as a number, so its codes keep its order.
        """
        is_nominal = train.categorical & (train.directions == 0)
        columns = [
            _bin_categorical(values, train.y)
            if categorical
            else _bin_numeric(values, train.y, max_bins)
            for values, categorical in zip(train.x.T, is_nominal, strict=True)
        ]
        return cls(
            starts=np.cumsum([0, *(len(codes) for _, codes in columns)]),
            upper_bounds=np.concatenate(
                [np.append(thresholds, [np.inf, np.nan]) for thresholds, _ in columns]
            ),
            codes=np.concatenate([codes for _, codes in columns]).astype(np.uint16),
        )

    @property
    def offsets(self) -> IntArray:
        """(p + 1,): each column's first index in a table with one entry for every code."""
        sizes = np.maximum.reduceat(self.codes, self.starts[:-1]).astype(np.int64) + 1
        return np.append(0, np.cumsum(sizes))

    def transform(self, x: FloatArray) -> CodeArray:
        """Return (n, p) codes for (n, p) encoded values."""
        codes = np.empty(x.shape, dtype=np.uint16)
        for column, (start, end) in enumerate(pairwise(self.starts.tolist())):
            codes[:, column] = self.codes[
                start + self.upper_bounds[start:end].searchsorted(x[:, column])
            ]
        return codes


def _bin_numeric(values: FloatArray, y: IntArray, max_bins: int) -> tuple[FloatArray, IntArray]:
    """Return quantile thresholds at midpoints, and the codes of the bins and of NaN."""
    known = ~np.isnan(values)
    distinct, value_indices, counts = np.unique(
        values[known], return_inverse=True, return_counts=True
    )
    split_indices = np.arange(len(distinct) - 1)
    if len(distinct) > max_bins:
        # Counts are capped, so that one frequent value, such as 0, does not consume the bins.
        cumulative_counts = np.cumsum(np.minimum(counts, counts.sum() / max_bins))
        quantile_indices = cumulative_counts.searchsorted(
            np.linspace(0, cumulative_counts[-1], max_bins + 1)[1:-1]
        )
        split_indices = np.intersect1d(
            split_indices,
            np.append(quantile_indices, _find_best_splits(value_indices, y[known], counts)),
        )
    thresholds = distinct[split_indices] / 2 + distinct[split_indices + 1] / 2
    missing_code = MISSING_CODE
    if np.count_nonzero(~known) < _MIN_BIN_ROWS and known.any():
        missing_code = 1 + int(thresholds.searchsorted(np.median(values[known])))
    return thresholds, np.append(np.arange(1, len(thresholds) + 2), missing_code)


def _find_best_splits(value_indices: IntArray, y: IntArray, counts: IntArray) -> IntArray:
    """Return the index of the best single split between each pair of adjacent tiers.

    Labels often follow a threshold, such as an income limit, that no quantile would match.
    """
    left_counts = np.cumsum(counts)[:-1]
    thresholds = []
    for tier in np.unique(y)[1:]:
        at_least_tier = y >= tier
        residual_sums = np.cumsum(
            np.bincount(value_indices, weights=at_least_tier - at_least_tier.mean())
        )[:-1]
        thresholds.append(np.argmax(residual_sums**2 / (left_counts * (len(y) - left_counts))))
    return np.array(thresholds, dtype=np.int64)


def _bin_categorical(values: FloatArray, y: IntArray) -> tuple[FloatArray, IntArray]:
    """Return thresholds and codes ordered by mean tier, so that one split separates them.

    Rare and unseen categories are coded as missing, because their target means would overfit.
    """
    known = ~np.isnan(values)
    category = values[known].astype(np.int64)
    counts = np.bincount(category)
    target_means = np.bincount(category, weights=y[known] - y.mean()) / (counts + _SMOOTHING_ROWS)
    frequent = np.argsort(-counts, kind="stable")[:_MAX_CATEGORIES]
    frequent = frequent[
        counts[frequent] >= np.clip(len(values) / 100, _MIN_BIN_ROWS, _FREQUENT_CATEGORY_ROWS)
    ]
    codes = np.full(frequent.max(initial=-1) + 3, MISSING_CODE)
    codes[frequent[np.argsort(target_means[frequent], kind="stable")]] = np.arange(
        1, len(frequent) + 1
    )
    if len(frequent) and len(values) - counts[frequent].sum() < _MIN_BIN_ROWS:
        codes[codes == MISSING_CODE] = codes[frequent[0]]
    return np.arange(0.5, len(codes) - 2, dtype=np.float64), codes
