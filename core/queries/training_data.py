"""The inputs of training, and the digests that tell whether a result is current."""

from dataclasses import replace

import numpy as np

from ..arrays import BoolArray
from ..dataset.points import PointsTable
from ..dataset.table import UNLABELED, Table
from ..ml.encoding import EncodedDataset, FeatureEncoder
from ..ml.scorecard.encoded_points import include_table_categories
from ..ml.splitting import compute_group_ids
from ..ml.tuning.space import SearchKind
from ..ml.tuning.trial import Trial
from ..ml.years.price_levels import PriceLevels
from ..ml.years.table_split import split_table
from ..storage.codec import compute_digest
from ..storage.records.points import POINTS
from ..storage.records.training import (
    COLUMN_CHOICE,
    FEATURE_SELECTION,
    SETTINGS,
    SPLIT,
    TABLE,
    TRAINED_MODEL,
    TRIALS,
    ColumnChoice,
    DataSplit,
    read_required,
)
from ..storage.study import Study


def store_table(study: Study, table: Table) -> None:
    """Store `table` in order of year, and split it anew if its training data has changed.

    So applicants, which are the unlabeled rows, and display names can change freely.
    """
    table = table.sort_by_year()
    past, seed = table.take(table.labels != UNLABELED), read_required(study, SETTINGS).seed
    digest = _compute_data_digest(past, seed)
    with study.transaction():
        previous_split = study.read(SPLIT)
        # Not the stored digest: another version of pandas may hash the same rows otherwise.
        if previous_split is None or digest != _compute_data_digest(get_past_table(study), seed):
            _bind_threshold_to_data(study)
            previous_levels = previous_split.encoder.price_levels if previous_split else None
            _write_split(study, _split_past(past, seed, previous_levels), digest)
        study.write(TABLE, table)


def _split_past(past: Table, seed: int, previous_levels: PriceLevels | None) -> DataSplit:
    if len(past):
        return DataSplit(*split_table(past, seed, previous_levels))
    no_rows = np.zeros(0, dtype=np.int64)
    return DataSplit(no_rows, no_rows, FeatureEncoder.fit_table(past))


def get_office_table(study: Study) -> PointsTable | None:
    """Return the points table that the model starts from."""
    settings = study.read(POINTS)
    return settings.office_table if settings else None


def store_table_categories(study: Study) -> None:
    """Call after a change of the points table. No result goes out of date."""
    with study.transaction():
        split = _include_table_categories(study, read_required(study, SPLIT))
        study.write(SPLIT, split, input_digest=get_data_digest(study))


def _include_table_categories(study: Study, split: DataSplit) -> DataSplit:
    points_table = get_office_table(study) or PointsTable(())
    return replace(split, encoder=include_table_categories(split.encoder, points_table))


def get_price_levels(study: Study) -> PriceLevels | None:
    """Return the stored levels, or None if the study has no year."""
    return read_required(study, SPLIT).encoder.price_levels


def has_earlier_years(study: Study) -> bool:
    """Whether there is a year between the first and the latest, which a backtest can test."""
    levels = get_price_levels(study)
    return levels is not None and len(levels.years) > 2


def store_price_levels(study: Study, levels: PriceLevels) -> None:
    """Replace the levels. Only a change to how labeled rows are encoded outdates any result."""
    with study.transaction():
        split, seed = read_required(study, SPLIT), read_required(study, SETTINGS).seed
        split = replace(split, encoder=replace(split.encoder, price_levels=levels))
        _write_split(study, split, _compute_data_digest(get_past_table(study), seed))


def _write_split(study: Study, split: DataSplit, table_digest: str) -> None:
    levels = split.encoder.price_levels
    edits = levels and levels.get_training_edits()
    digest = compute_digest(table_digest, edits) if edits else table_digest
    study.write(SPLIT, _include_table_categories(study, split), input_digest=digest)
    if levels and (metadata := study.get_metadata(TRAINED_MODEL)):
        model = read_required(study, TRAINED_MODEL)
        if model.data_digest == digest:
            model = replace(model, encoder=replace(model.encoder, price_levels=levels))
            study.write(TRAINED_MODEL, model, input_digest=metadata.input_digest)


def _bind_threshold_to_data(study: Study) -> None:
    """Give a column choice that was stored without a digest that of the current data."""
    if choice := study.read(COLUMN_CHOICE, input_digest=""):
        study.write(COLUMN_CHOICE, choice, input_digest=get_data_digest(study))


def get_column_choice(study: Study) -> ColumnChoice:
    """The choice in force. A threshold applies only to the weights of the data it was set for."""
    with study.transaction(write=False):
        choice, metadata = study.read(COLUMN_CHOICE), study.get_metadata(COLUMN_CHOICE)
        if choice is None or metadata is None:
            return ColumnChoice()
        is_current = metadata.input_digest in ("", get_data_digest(study))
    return choice if is_current else replace(choice, threshold=None)


def _compute_data_digest(past: Table, seed: int) -> str:
    roles = {column.name: column.role for column in past.predictors}
    # Only what a table has is included, so the digests that version 0.2.0 stored stay valid.
    options: list[object] = [
        (column.name, column.direction, column.order)
        for column in past.predictors
        if column.direction
    ]
    if past.year_column:
        options += [past.year_column, past.years]
    return compute_digest(
        past.frame[list(roles)], roles, past.labels, compute_group_ids(past), seed, *options
    )


def get_past_table(study: Study) -> Table:
    table = read_required(study, TABLE)
    return study.get_cached("past table", table, lambda: table.take(table.labels != UNLABELED))


def get_encoded_dataset(study: Study, *, for_testing: bool = False) -> EncodedDataset:
    """Return the labeled rows. `for_testing` puts a hold-out year at its forecast price levels."""
    with study.transaction(write=False):
        past, split = get_past_table(study), read_required(study, SPLIT)
    for_testing = for_testing and split.encoder.price_levels is not None
    encoder = split.encoder.exclude_holdout() if for_testing else split.encoder
    return study.get_cached(
        ("dataset", for_testing), (past, split), lambda: encoder.encode_table(past, split.groups)
    )


def get_kept_columns(study: Study, choice: ColumnChoice | None = None) -> BoolArray:
    """Which predictors the tuned models get. Before NCA has run, only forcing out drops one."""
    names = np.array(read_required(study, SPLIT).encoder.names)
    choice = choice or get_column_choice(study)
    forced_out = np.isin(names, choice.forced_out)
    selection = study.read(FEATURE_SELECTION, input_digest=get_data_digest(study))
    if selection is None:
        return ~forced_out | forced_out.all()
    table_names = (get_office_table(study) or PointsTable(())).column_names
    forced_in = np.isin(names, choice.forced_in) | (np.isin(names, table_names) & ~forced_out)
    return selection.get_support(
        choice.threshold,
        forced_in=np.flatnonzero(forced_in).tolist(),
        forced_out=np.flatnonzero(forced_out).tolist(),
    )


def get_data_digest(study: Study) -> str:
    metadata = study.get_metadata(SPLIT)
    return metadata.input_digest if metadata else ""


def get_columns_digest(study: Study) -> str:
    return compute_digest(get_data_digest(study), get_kept_columns(study))


def get_search_digest(study: Study) -> str:
    """Without the number of trials, so that asking for more continues the search."""
    return compute_digest(get_columns_digest(study), read_required(study, SETTINGS).cost_matrix)


def get_model_digest(study: Study) -> str:
    tables = filter(None, [get_office_table(study)])
    return compute_digest(
        get_search_digest(study), read_required(study, SETTINGS).n_trials, *tables
    )


def get_stored_trials(study: Study, kind: SearchKind) -> tuple[Trial, ...]:
    """The trials so far of the search that the settings ask for."""
    with study.transaction(write=False):
        stored = study.read(TRIALS[kind], input_digest=get_search_digest(study)) or ()
        return stored[: read_required(study, SETTINGS).n_trials]
