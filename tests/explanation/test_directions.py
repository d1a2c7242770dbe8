"""No reason or counterfactual contradicts a direction, even if the model's values do."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from core.dataset.table import Column, ColumnKind, ColumnRole
from core.explanation.counterfactuals import find_counterfactual
from core.explanation.facts import ColumnDistribution
from core.explanation.reasons import select_top_reasons

GRADES = ("none", "mild", "moderate", "severe")
COLUMNS = (
    Column("income", ColumnKind.NUMBER, ColumnRole.NUMBER, direction=-1),
    Column("dependants", ColumnKind.NUMBER, ColumnRole.NUMBER, direction=1),
    Column("disability", ColumnKind.YES_NO, ColumnRole.NUMBER, direction=1),
    Column("illness", ColumnKind.TEXT, ColumnRole.CATEGORY, direction=1, order=GRADES),
)


def make_students(random):
    """Return the facts, and the same facts as numbers that rise with need."""
    frame = pd.DataFrame(
        {
            "income": random.lognormal(8, 1, 101).round(),
            "dependants": random.choice(4, 101, p=random.dirichlet(np.ones(4))).astype(float),
            "disability": (random.random(101) < random.uniform(0.1, 0.9)).astype(float),
            "illness": random.choice(GRADES, 101, p=random.dirichlet(np.ones(4))),
        }
    )
    need = frame.assign(income=-frame["income"], illness=frame["illness"].map(GRADES.index))
    return frame, need, [ColumnDistribution(column, frame[column.name]) for column in COLUMNS]


@pytest.mark.parametrize("seed", range(8))
def test_no_reason_says_that_a_hardship_lowered_need(seed):
    random = np.random.default_rng(seed)
    frame, need, distributions = make_students(random)
    explained_names = set()
    for row in range(len(frame)):
        facts = [item.describe_value(frame[item.column.name][row]) for item in distributions]
        for reason in select_top_reasons(random.normal(size=(4, 3)), 1, facts.__getitem__, 4):
            values = need[reason.fact.column.name]
            assert reason.effect * np.sign(values[row] - values).sum() > 0
            explained_names.add(values.name)
    assert explained_names == set(frame)


@pytest.mark.parametrize("seed", range(8))
def test_no_counterfactual_runs_against_a_direction(seed):
    random = np.random.default_rng(seed)
    frame, _need, distributions = make_students(random)
    for row in range(8):
        table = SimpleNamespace(frame=frame.iloc[[row]].reset_index(drop=True))
        case = SimpleNamespace(table=table, model_tier=1, tiers=(0, 1, 2))
        change = find_counterfactual(
            case,
            distributions,
            lambda variants: variants.sum(axis=1, numeric_only=True).to_numpy(int) % 3,
        )
        values = change.value, change.current_value
        new_value, old_value = map(GRADES.index, values) if change.column.order else values
        assert change.column.direction * (new_value - old_value) * (change.tier - 1) > 0


def test_first_reasons_support_the_model_tier_against_the_reference():
    facts = [
        ColumnDistribution(
            Column(name, ColumnKind.NUMBER, ColumnRole.NUMBER), pd.Series([1.0])
        ).describe_value(1.0)
        for name in "abcd"
    ]
    contributions = np.array([[0.0, 9.0, 9.0], [0.0, 0.0, 2.0], [0.0, 1.0, 0.5], [0.0, 1.0, 0.75]])
    reasons = select_top_reasons(contributions, 1, facts.__getitem__, 3)
    assert [(item.fact.column.name, item.effect) for item in reasons] == [
        ("c", -0.5),
        ("d", -0.25),
        ("b", 2.0),
    ]
