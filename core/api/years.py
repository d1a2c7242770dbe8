"""The `years` argument of the Python API."""

from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ..arrays import FloatArray
from ..dataset.years import parse_years
from ..errors import InvalidInputError
from ..i18n import message
from ..ingestion.inference.year_column import find_invalid_year, make_invalid_year_error
from ..ml.years.adjustment import fit_price_levels
from .inputs import TrainingData


def encode_years(
    years: ArrayLike | None, row_count: int, *, allow_missing: bool = True
) -> FloatArray | None:
    """Return (n,) years as numbers. Raises `InvalidInputError` for one that is unreadable.

    `years` is (n,), or one year for all rows.
    """
    if years is None:
        return None
    array = np.asarray(years, dtype=object)
    if array.shape not in ((), (row_count,)):
        text = message(
            "years has the shape {shape}, but X has {rows:,} rows.",
            shape=str(array.shape),
            rows=row_count,
        )
        raise InvalidInputError("years_shape_mismatch", text)
    values = pd.Series(np.broadcast_to(array, row_count), name="years")
    if (row := find_invalid_year(values, np.full(row_count, not allow_missing))) is not None:
        raise make_invalid_year_error(message("Row {row}", row=row), values.fillna("NaN"), row)
    return parse_years(values)


def adjust_for_prices(data: TrainingData, years: ArrayLike | None) -> TrainingData:
    """Return `data` with its amounts on one price level, where forward validation prefers that."""
    dataset, names = data.dataset, data.encoder.names
    if (row_years := encode_years(years, len(dataset), allow_missing=False)) is None:
        return data
    levels = fit_price_levels(dataset, names, row_years.astype(np.int64), dataset.groups)
    return replace(
        data,
        dataset=replace(dataset, x=levels.deflate(dataset.x, names, row_years)),
        encoder=replace(data.encoder, price_levels=levels),
    )
