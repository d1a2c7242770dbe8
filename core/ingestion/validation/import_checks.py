"""Checks that stop an import: a missing column, contradictory choices, or an unknown tier."""

from collections.abc import Sequence

import pandas as pd

from ...dataset.table import ROW_NUMBER_COLUMN
from ...errors import InvalidInputError
from ...i18n import message, plural_message
from ..config import ImportConfig
from ..parsing.text import get_text_key
from ..report_builder import ImportReportBuilder
from ..sheets.rows import RawTable

_MAX_LISTED_COLUMNS = 40


def check_columns_exist(
    block: RawTable, names: Sequence[str | None], report: ImportReportBuilder
) -> None:
    """Raise `InvalidInputError` unless `block` has each of `names` that is not None or empty."""
    if missing_names := [name for name in dict.fromkeys(names) if name and name not in block]:
        raise InvalidInputError(
            "missing_columns",
            plural_message(
                "{files} has no column {missing}. Add it or correct its name. The columns found "
                "are: {columns}.",
                "{files} lacks the columns {missing}. Add them or correct their names. The columns "
                "found are: {columns}.",
                len(missing_names),
                files=[source.name for source in report.sources],
                missing=missing_names,
                columns=[name for name in block if name != ROW_NUMBER_COLUMN][:_MAX_LISTED_COLUMNS],
            ),
        )


def check_label_choices(config: ImportConfig) -> None:
    """Raise `InvalidInputError` if the label has a second use, or a tier is blank or repeated."""
    if config.label and config.label in (config.identifier, config.group_column):
        raise InvalidInputError(
            "label_column_reused",
            message(
                "Column {column} holds the tiers, so it cannot also identify students or "
                "households. Choose another column for one of them.",
                column=config.label,
            ),
        )
    keys = [get_text_key(tier) for tier in config.tiers]
    if len(set(keys)) < len(keys) or "" in keys:
        raise InvalidInputError(
            "duplicate_tiers",
            message(
                "The tiers {tiers} include a repeat or a blank. Name each tier once.",
                tiers=config.tiers,
            ),
        )


def check_labels(
    labels: pd.Series, tiers: Sequence[str], block: RawTable, report: ImportReportBuilder
) -> None:
    """Raise `InvalidInputError` at the first of `labels` that is neither blank nor in `tiers`."""
    is_unknown = (labels.notna() & ~labels.isin(tiers)).to_numpy()
    if is_unknown.any():
        row = int(is_unknown.argmax())
        raise InvalidInputError(
            "unknown_tier",
            message(
                "{place}: {column} is {value}, which is not one of the tiers {tiers}. Correct it, "
                "add it to the tiers, or leave it blank for a student still to be scored.",
                place=report.describe_location(block[str(labels.name)].locations[row]),
                column=labels.name,
                value=labels.iloc[row],
                tiers=tiers,
            ),
        )
