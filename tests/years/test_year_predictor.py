"""A study whose years are in a predictor, as format version 1 stored them."""

import numpy as np

from core.dataset.table import Column, ColumnKind, ColumnRole
from core.ingestion.config import NO_COLUMN
from core.policy.costs import make_cost_matrix
from core.services import data, new_year
from core.storage.records.training import TrainingSettings
from tests.support.files import generate_students
from tests.support.importing import ROW_COUNT, TIERS, import_frame


def test_new_year_keeps_the_years_of_past_students(analyst, tmp_path):
    years = np.repeat([2023, 2024, 2025], ROW_COUNT // 3)
    result = import_frame(
        generate_students(ROW_COUNT).assign(year=years),
        tiers=TIERS,
        year_column=NO_COLUMN,
        columns=(Column("year", ColumnKind.NUMBER, ColumnRole.NUMBER),),
    )
    assert result.table.get_column("year") in result.table.predictors
    settings = TrainingSettings(make_cost_matrix(3))
    study = data.create_study(analyst, tmp_path / "old.tierwise", result, settings)
    next_study = new_year.start_new_year(analyst, study, tmp_path / "next.tierwise", year=2026)
    table = data.get_table(analyst, next_study)
    assert table.year_column == "year"
    assert table.years.tolist() == years.tolist()
