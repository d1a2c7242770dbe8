"""Selection of an import's private columns, and their removal from the table."""

from collections.abc import Collection, Mapping
from dataclasses import replace

import pandas as pd
import pyarrow as pa

from ...dataset.table import ColumnKind, ColumnRole, Table
from ...i18n import plural_message
from ..config import ImportConfig
from ..parsing.encoded_column import sample_cells
from ..report_builder import ImportReportBuilder
from .privacy import is_private, mask_private_values

USED_ROLES = (ColumnRole.NUMBER, ColumnRole.CATEGORY, ColumnRole.GROUP)


def find_private_columns(
    samples: Mapping[str, list[str]], config: ImportConfig, stored: Table | None = None
) -> list[str]:
    """Return the names of the private columns among `samples`.

    Long numbers are not taken for phones in a column to which `config` gives a use, nor in the
    household column of a `stored` table that holds such numbers already.
    """
    trusted_names = {column.name for column in config.columns if column.role in USED_ROLES}
    if stored is not None and (group_column := stored.group_column):
        households = pa.array(stored.frame[group_column].astype("str"))
        if is_private(group_column, sample_cells(households)):
            trusted_names.add(group_column)
    return [
        name
        for name, sample in samples.items()
        if is_private(name, sample, trust_digits=name in trusted_names or name == config.college)
    ]


def remove_private_data(
    table: Table, private_names: Collection[str], report: ImportReportBuilder
) -> Table:
    """Drop the columns in `private_names`, and mask private numbers in the remaining text."""
    key_names = (table.identifier, table.group_column)
    frame = table.frame.drop(columns=[name for name in private_names if name not in key_names])
    columns = tuple(column for column in table.columns if column.name in frame)
    for column in columns:
        values = frame[column.name]
        if column.name in private_names:
            # A shared address still marks a household, so only which rows share one is kept.
            codes = pd.Series(pd.factorize(values)[0] + 1).astype("str")
            frame[column.name] = codes.where(values.notna())
        elif column.kind is ColumnKind.TEXT and column.name not in key_names:
            frame[column.name] = mask_private_values(values)
    if private_names:
        report.add_note(
            "private",
            plural_message(
                "{columns} holds private details, so it is neither used nor stored.",
                "{columns} hold private details, so they are neither used nor stored.",
                len(private_names),
                columns=list(private_names),
            ),
        )
    college = table.college if table.college in frame else None
    return replace(table, frame=frame, columns=columns, college=college)
