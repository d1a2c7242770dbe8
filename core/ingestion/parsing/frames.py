"""Conversion of a block of raw cells to a frame of values."""

from collections.abc import Collection, Mapping
from dataclasses import replace

import pandas as pd

from ...dataset.table import ROW_NUMBER_COLUMN, Column, ColumnKind, ColumnRole, Table
from ...dataset.units import format_unit, parse_header_unit
from ..column_format import ColumnFormat
from ..config import ImportConfig
from ..report_builder import ImportReportBuilder
from ..sheets.rows import RawTable
from ..validation.drift import check_source_scales
from ..validation.redaction import USED_ROLES
from .columns import is_identifier_header, parse_columns
from .conventions import unify_conventions
from .kinds import infer_column_kind


def infer_kinds(
    block: RawTable, config: ImportConfig, private_names: Collection[str]
) -> dict[str, ColumnKind]:
    """Return each column's kind, except the identifier's. A column in use keeps its kind."""
    used_columns = {column.name: column for column in config.columns if column.role in USED_ROLES}

    def infer_kind(name: str) -> ColumnKind:
        if name == config.label or name in private_names:
            return ColumnKind.TEXT
        if column := used_columns.get(name):
            is_chosen_as_number = (
                column.role is ColumnRole.NUMBER and column.kind is ColumnKind.TEXT
            )
            return ColumnKind.NUMBER if is_chosen_as_number else column.kind
        return (
            ColumnKind.TEXT
            if is_identifier_header(name)
            else infer_column_kind(name, block[name].text)
        )

    return {name: infer_kind(name) for name in block if name != config.identifier}


def parse_frame(
    block: RawTable,
    kinds: Mapping[str, ColumnKind],
    config: ImportConfig,
    report: ImportReportBuilder,
    *,
    past_frame: pd.DataFrame | None = None,
) -> tuple[pd.DataFrame, dict[str, ColumnFormat]]:
    """Return the identifier and the columns in `kinds`, and their formats. See `parse_columns`."""
    block, config = unify_conventions(block, kinds, config, report)
    values, formats = parse_columns(block, kinds, config, report, past_frame=past_frame)
    for name, kind in kinds.items():
        if kind is ColumnKind.NUMBER and len(report.sources) > 1:
            check_source_scales(name, values[name].to_numpy(), block[name].locations, report)
    identifier = config.identifier or ROW_NUMBER_COLUMN
    values[identifier] = pd.Series(pd.array(block[identifier].text, dtype="str"))
    frame = pd.DataFrame({name: values[name] for name in block if name in values}, copy=False)
    return frame, formats


def label_units(table: Table, formats: Mapping[str, ColumnFormat], config: ImportConfig) -> Table:
    """Show each stored unit that its header omits, unless the user has typed one in `config`."""

    def label_column(column: Column) -> Column:
        previous_label, label = (
            format_unit(source.get(column.name, ColumnFormat()).stored_unit)
            for source in (config.column_formats, formats)
        )
        if parse_header_unit(column.name).scale or column.unit not in ("", previous_label):
            return column
        return replace(column, unit=label)

    return replace(table, columns=tuple(map(label_column, table.columns)))


def conform_frame(frame: pd.DataFrame, config: ImportConfig) -> Table:
    """Return a table with exactly `config.columns`. Those that `frame` lacks are blank."""
    text_types = {column.name: "str" for column in config.columns if column.kind is ColumnKind.TEXT}
    frame = frame.reindex(columns=[column.name for column in config.columns]).astype(text_types)
    if config.label:  # no suggestion depends on it, so "pending" and the like are simply blank
        frame[config.label] = frame[config.label].where(frame[config.label].isin(config.tiers))
    return Table(
        frame,
        config.columns,
        config.tiers,
        group_column=config.group_column or None,
        college=config.college or None,
        name_choice=config.name_column,
        class_choice=config.class_column,
    )
