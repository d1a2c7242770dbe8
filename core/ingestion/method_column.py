"""A column that holds the results of the office's current method."""

import numpy as np
import pandas as pd

from ..arrays import FloatArray
from ..dataset.table import ColumnKind, Table
from ..errors import InvalidInputError
from ..i18n import message
from .parsing.text import get_text_key


def read_method_column(
    table: Table, name: str, cutoffs: tuple[float, ...]
) -> tuple[FloatArray, tuple[float, ...]]:
    """Return (n,) totals and their cut-offs. The totals of a column of tiers are their indices.

    Raises:
        InvalidInputError: The column is empty, or holds neither numbers nor tiers.
    """
    codes, cells = pd.factorize(table.get_text_values(name).where(table.frame[name].notna()))
    tier_keys = [get_text_key(tier) for tier in table.tiers]
    keys = [get_text_key(cell) for cell in cells]
    if keys and not cutoffs and {*keys} <= {*tier_keys}:
        indices = np.array([*map(tier_keys.index, keys), np.nan])[codes]
        return indices, tuple(map(float, range(1, len(table.tiers))))
    if not keys or table.get_column(name).kind is not ColumnKind.NUMBER:
        raise InvalidInputError(
            "invalid_current_method",
            message(
                "{column} must hold the current method's totals, or its tiers: {tiers}.",
                column=name,
                tiers=table.tiers,
            ),
        )
    return table.frame[name].to_numpy(dtype=float), cutoffs
