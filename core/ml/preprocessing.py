"""Imputation, scaling and one-hot encoding, for linear and distance-based models."""

from dataclasses import dataclass

import numpy as np

from ..arrays import BoolArray, FloatArray, IntArray

_KNOT_COUNT = 64
MAX_CATEGORY_COUNT = 32
# A more extreme value is a data entry error, and would dominate all other columns.
_MAX_Z_SCORE = 1e3


@dataclass(frozen=True, eq=False)
class ColumnScaler:
    """A piecewise linear map of one numeric column, constant outside its knots."""

    knots: FloatArray
    scaled_knots: FloatArray
    fill_value: float  # the scaled median

    @classmethod
    def fit(cls, column: FloatArray, *, ranks: bool) -> ColumnScaler:
        """Fit z-scores of the (n,) `column`, or of its ranks if `ranks` is true."""
        known = np.sort(column[~np.isnan(column)])
        if len(known) == 0 or known[0] == known[-1]:
            return cls(np.zeros(1), np.zeros(1), 0.0)
        if ranks:
            values = np.unique(known[np.linspace(0, len(known) - 1, _KNOT_COUNT).astype(int)])
            midranks = known.searchsorted(values, "left") + known.searchsorted(values, "right")
            ranked = np.interp(known, values, midranks)
            scaled = (midranks - ranked.mean()) / ranked.std()
        else:
            scaled = np.array([-_MAX_Z_SCORE, _MAX_Z_SCORE])
            values = known.mean() + known.std() * scaled
        return cls(values, scaled, float(np.interp(np.median(known), values, scaled)))

    def transform(self, column: FloatArray) -> FloatArray:
        return np.where(
            np.isnan(column), self.fill_value, np.interp(column, self.knots, self.scaled_knots)
        )


@dataclass(frozen=True, eq=False)
class FeatureScaler:
    """A transformation that is fitted to training rows and applied to any rows.

    Each output column depends on one input column, so a linear model on the output of `transform`
    is additive in the input columns.
    """

    column_scalers: tuple[ColumnScaler | None, ...]  # None for a category
    indicator_columns: IntArray  # (m,): the input column of each indicator
    indicator_codes: FloatArray  # (m,): the code that it indicates, or NaN for a missing value

    @classmethod
    def fit(
        cls,
        x: FloatArray,
        categorical: BoolArray,
        *,
        ranks: bool = False,
        add_missing_indicators: bool = False,
    ) -> FeatureScaler:
        """Fit to (n, p) `x`, where the (p,) mask `categorical` marks category codes.

        Numeric columns, or their `ranks`, are standardized, and missing values are imputed with the
        median. The `MAX_CATEGORY_COUNT` most frequent values of a category get an indicator each.
        `add_missing_indicators` adds one for each column with missing values.
        """
        scales: list[ColumnScaler | None] = []
        indicator_columns: list[int] = []
        indicator_codes: list[float] = []
        for index, column in enumerate(x.T):
            missing = np.isnan(column)
            if categorical[index]:
                scales.append(None)
                codes, counts = np.unique(column[~missing], return_counts=True)
                indicator_codes.extend(
                    codes[np.argsort(-counts, kind="stable")[:MAX_CATEGORY_COUNT]]
                )
            else:
                scales.append(ColumnScaler.fit(column, ranks=ranks))
            if add_missing_indicators and missing.any():
                indicator_codes.append(np.nan)
            indicator_columns.extend([index] * (len(indicator_codes) - len(indicator_columns)))
        return cls(
            tuple(scales), np.array(indicator_columns, dtype=np.int64), np.array(indicator_codes)
        )

    @property
    def categorical(self) -> BoolArray:
        return np.array([scale is None for scale in self.column_scalers], dtype=bool)

    @property
    def source_columns(self) -> IntArray:
        """(q,): the input column of each output column of `transform`."""
        return np.concatenate([np.flatnonzero(~self.categorical), self.indicator_columns])

    def scale_numeric(self, x: FloatArray) -> FloatArray:
        """Return (n, p): scaled numbers and unchanged category codes, with -1 for missing."""
        scaled = np.empty(x.shape, order="F")
        for index, scale in enumerate(self.column_scalers):
            column = x[:, index]
            scaled[:, index] = scale.transform(column) if scale else np.nan_to_num(column, nan=-1)
        return scaled

    def transform(self, x: FloatArray) -> FloatArray:
        """Return (n, q) for (n, p) `x`: the scaled numbers, then the indicators."""
        source_values = x[:, self.indicator_columns]
        indicators = np.where(
            np.isnan(self.indicator_codes),
            np.isnan(source_values),
            source_values == self.indicator_codes,
        )
        return np.hstack([self.scale_numeric(x)[:, ~self.categorical], indicators])
