from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from core.dataset.table import ColumnRole
from core.ingestion.config import ImportConfig
from core.ingestion.config_editing import set_column
from core.ingestion.pipeline import ingest_uploads
from core.ingestion.readers.sheet import Upload
from core.ingestion.reconfiguration import reconfigure_table
from tests.support.files import generate_students, get_findings_by_check
from tests.support.importing import ROW_COUNT, TIERS, get_tier_indices, import_frame

RNG = np.random.default_rng(1)


def add_exceptions(values, others):
    return values.where(np.arange(len(values)) % 33 > 0, others)


LEAKS = {
    "award": lambda frame: get_tier_indices(frame) * 1500,
    "award with exceptions": lambda frame: add_exceptions(get_tier_indices(frame) * 1500, 1500),
    "varying award": lambda frame: (
        get_tier_indices(frame) * 1500
        + (get_tier_indices(frame) > 0) * RNG.integers(900, size=ROW_COUNT)
    ),
    "paid": lambda frame: np.where(get_tier_indices(frame) > 0, "yes", "no"),
    "class verdict": lambda frame: frame["tier"].where(np.arange(ROW_COUNT) % 5 > 0, "some"),
    "form": lambda frame: pd.Series(RNG.random(ROW_COUNT)).where(
        add_exceptions(get_tier_indices(frame) > 0, True)
    ),
    "comment": lambda frame: pd.Series(["ok", "checked"] * 150).where(
        (get_tier_indices(frame) > 0) & (frame.index % 4 > 0)
    ),
    "top grant": lambda frame: np.where(get_tier_indices(frame) == 2, "yes", "no"),
    "points": lambda frame: get_tier_indices(frame) * 30 + RNG.uniform(0, 29, ROW_COUNT),
}


@pytest.mark.parametrize("name", LEAKS)
def test_leak_is_ignored_until_restored(name):
    frame = generate_students().assign(z=LEAKS[name])
    result = import_frame(frame)
    assert [column.name for column in result.table.predictors] == [
        "means",
        "size",
        "share",
        "home",
        "loan",
    ]
    assert "z" in get_findings_by_check(result)["gives the answer away"]
    restored = import_frame(frame, allowed_leaks=("z",))
    assert restored.table.predictors[-1].name == "z"
    assert "by your choice" in get_findings_by_check(restored)["gives the answer away"]


@pytest.mark.parametrize(
    ("header", "tiers", "codes", "predicts"),
    [
        ("z", "0 1 2", "0 1 2", False),
        ("z", "不困难 困难", "不困难 困难", False),
        ("班主任建议", "0 1", "否 是", False),
        ("teacher_proposal", "none some high", "C B A", False),
        ("z", "0 1", "0 1", True),
        ("z", "none some high", "C B A", False),
        ("上年等级", "0 1 2", "0 1 2", True),
        ("last_year", "none some high", "none some high", True),
    ],
)
def test_noisy_copy_of_the_tier_is_ignored_or_flagged(header, tiers, codes, predicts):
    tiers, frame = tiers.split(), generate_students()
    tier_indices = get_tier_indices(frame).clip(upper=len(tiers) - 1)
    copy = np.take(codes.split(), (tier_indices + (frame.index % 5 == 0)) % len(tiers))
    result = import_frame(
        frame.assign(tier=np.take(tiers, tier_indices), **{header: copy}), tiers=tuple(tiers)
    )
    column = result.table.get_column(header)
    assert (column in result.table.predictors) == predicts
    warnings = [
        finding.check
        for finding in result.findings
        if finding.column and finding.severity == "warning"
    ]
    assert warnings == ["follows the tier" if predicts else "gives the answer away"]
    choices = set_column(result.config, replace(column, role=ColumnRole.IGNORED))
    _table, findings = reconfigure_table(result.table, choices, result.findings)
    assert "follows the tier" not in [finding.check for finding in findings]


def test_award_is_ignored_despite_an_income_header():
    frame = generate_students().assign(
        grant_income=LEAKS["award"], income=lambda frame: 900 * (get_tier_indices(frame) == 0)
    )
    table = import_frame(frame).table
    assert [table.get_column(name).role for name in frame.columns[-2:]] == [
        ColumnRole.IGNORED,
        ColumnRole.NUMBER,
    ]


@pytest.mark.parametrize("count", [24, 60, 300, 5000])
def test_strong_predictors_are_neither_leaks_nor_group_columns(count):
    for seed in range(3):
        frame = generate_students(count, seed=seed)
        listed = np.where((frame["tier"] == "high") & (frame.index % 2 == 0), "yes", "no")
        table = import_frame(
            frame.assign(listed=listed, band=frame["means"] // 1000).sort_values("tier")
        ).table
        assert (len(table.predictors), table.group_column) == (7, None)


def make_noisy_indices(frame, error_rate):
    rng = np.random.default_rng(3)
    indices = get_tier_indices(frame).to_numpy()
    neighbors = np.where(indices == 1, rng.choice([0, 2], len(frame)), 1)
    return np.where(rng.random(len(frame)) < error_rate, neighbors, indices)


NOISY_LEAKS = {
    "codes": lambda indices: indices,
    "reversed codes": lambda indices: 9 - indices,
    "letters and a stray": lambda indices: ["B+", *np.take(list("CBA"), indices[1:])],
    "blank for the lowest": lambda indices: np.take([None, "B", "A"], indices),
    "several amounts": lambda indices: indices * 2000 + (indices > 0) * (np.arange(600) % 3) * 300,
    "any amount": lambda indices: indices * 900 + (indices > 0) * RNG.integers(1500, size=600),
    "amount for every tier": lambda indices: 2500 + indices * 1000 + np.arange(600) % 2 * 200,
    "paid flag": lambda indices: np.where(indices > 0, "yes", "no"),
}


@pytest.mark.parametrize("name", NOISY_LEAKS)
def test_leak_with_ten_percent_errors_is_found_by_its_values(name):
    frame = generate_students(600)
    table = import_frame(frame.assign(z=NOISY_LEAKS[name](make_noisy_indices(frame, 0.1)))).table
    assert [column.name for column in table.predictors] == list(frame.columns[1:-1])


@pytest.mark.parametrize(("header", "noise"), [("量化得分", 0), ("points", 0), ("z", 3)])
def test_points_total_predicts(header, noise):
    rng, frame = np.random.default_rng(4), generate_students(600)
    points = rng.integers(0, 40, len(frame))
    tiers = np.take(TIERS, np.digitize(points + rng.normal(0, noise, len(frame)), [20, 32]))
    table = import_frame(frame.assign(tier=tiers, **{header: points})).table
    assert table.get_column(header).role is ColumnRole.NUMBER


@pytest.mark.parametrize(
    ("path", "label", "expected_ignored"),
    [
        ("dropout/data.csv", "Target", []),
        ("datacastle/students.csv", "labels", []),
        ("costa-rica/train.csv", "Target", ["elimbasu5", "idhogar"]),  # a constant, the household
    ],
)
def test_real_tables_keep_their_predictors(shared, path, label, expected_ignored):
    table = ingest_uploads(
        [Upload.from_path(shared / "data" / path)], ImportConfig(label=label)
    ).table
    assert [column.name for column in table.get_columns(ColumnRole.IGNORED)] == expected_ignored


@pytest.mark.parametrize("levels", [(1100, 2200, 3300), (0.0, 1.0, 2.0)])
def test_copy_with_scatter_around_each_level_is_ignored(levels):
    frame, random = generate_students(), np.random.default_rng(1)
    row_count = len(frame)
    is_changed = random.random(row_count) < 0.1
    tiers = np.where(is_changed, random.integers(0, 3, row_count), get_tier_indices(frame))
    scatter = random.uniform(-0.1, 0.1, row_count) * (levels[1] - levels[0])
    table = import_frame(frame.assign(x=(np.take(levels, tiers) + scatter).round(2))).table
    assert table.get_column("x").role is ColumnRole.IGNORED
    assert table.get_column("means").role is ColumnRole.NUMBER
