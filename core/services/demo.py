"""The demo: the synthetic cohort read like any upload, with names in the reader's language."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ..auth.users import User
from ..demo import columns as demo
from ..ingestion.config import NO_COLUMN, ImportConfig
from ..ingestion.pipeline import ingest_uploads
from ..ingestion.readers.sheet import Upload
from ..policy.costs import make_cost_matrix
from ..queries.imports import store_import_result
from ..storage.records.ingestion import SYNTHETIC
from ..storage.records.training import DEFAULT_TRIALS, TrainingSettings
from ..storage.study import Study
from . import directions, studies


def create_demo_study(
    user: User, path: Path, *, files: Sequence[Upload] = (), n_trials: int = DEFAULT_TRIALS
) -> Study:
    """An untrained study of the demo's files, or of other `files` from its generator."""
    user.require_analyst()
    files = files or [
        Upload.from_path(demo.PAST_STUDENTS_PATH),
        Upload.from_path(demo.APPLICANTS_PATH),
    ]
    category_labels = {
        column.name: {value: str(label) for value, label in column.values.items()}
        for column in demo.COLUMNS
        if column.values
    }
    tiers = tuple(category_labels[demo.LABEL].values())
    config = ImportConfig(
        demo.IDENTIFIER,
        demo.LABEL,
        tiers,
        NO_COLUMN,
        demo.COLLEGE,
        category_labels=category_labels,
        class_column="class",
    )
    inferred_table = ingest_uploads(files, config).table
    columns = tuple(
        replace(
            inferred_table.get_column(column.name),
            role=column.role,
            title=str(column.title),
            unit=str(column.unit or ""),
        )
        for column in demo.COLUMNS
    )
    import_result = ingest_uploads(files, replace(config, columns=columns))
    settings = TrainingSettings(make_cost_matrix(len(tiers)), n_trials)
    import_result = directions.apply_default_directions(user, import_result, seed=settings.seed)
    with studies.initialize_study(user, path, import_result.table, settings) as study:
        store_import_result(study, import_result)
        study.write(SYNTHETIC, True)
    return Study.open(path)
