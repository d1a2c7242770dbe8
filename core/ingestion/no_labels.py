"""An import with no past decisions, in which every student is an applicant."""

from dataclasses import replace

import pandas as pd

from ..dataset.table import Column, ColumnKind, ColumnRole
from ..errors import InvalidInputError
from ..i18n import message
from .inference.tiers import MAX_TIERS, MIN_TIERS
from .parsing.text import get_text_key
from .reconfiguration import derive_config
from .report import ImportResult
from .sheets.headers import make_unique_name


def add_blank_label(result: ImportResult, tiers: tuple[str, ...]) -> ImportResult:
    """Return `result`, which has no label, with an empty one for the decisions of later years.

    Raises:
        InvalidInputError: `tiers` are too few or too many, or one is blank or repeated.
    """
    keys = {get_text_key(tier) for tier in tiers} - {""}
    if not MIN_TIERS <= len(keys) == len(tiers) <= MAX_TIERS:
        raise InvalidInputError(
            "invalid_tier_list",
            message(
                "Name from {fewest} to {most} different tiers, from least to most need.",
                fewest=MIN_TIERS,
                most=MAX_TIERS,
            ),
        )
    name = make_unique_name("decided_tier", list(result.table.frame.columns))
    frame = result.table.frame.copy(deep=False)
    frame[name] = pd.Series(None, index=frame.index, dtype="str")
    columns = (*result.table.columns, Column(name, ColumnKind.TEXT, ColumnRole.LABEL))
    table = replace(result.table, frame=frame, columns=columns, tiers=tiers)
    config = derive_config(table, replace(result.config, label=name, tiers=tiers))
    return replace(result, table=table, config=config)
