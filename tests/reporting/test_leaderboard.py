import numpy as np
import pandas as pd
import pytest

from core.dataset.table import Column, ColumnKind, ColumnRole, Table
from core.i18n import message
from core.ml.baselines.ranking import (
    NO_PREDICTION,
    CrossValidationResult,
    RankingMetric,
    rank_classifiers,
)
from core.reporting.charts.leaderboard import build_error_scatter_chart, get_plottable_columns
from core.reporting.leaderboard import (
    build_leaderboard_table,
    build_selection_comparison_table,
    describe_ties,
    format_headline,
)

TIERS = ("low", "high")
COSTS = np.array([[0.0, 1], [5, 0]])
Y = np.repeat([0, 1], [70, 30])
ALWAYS_LOW = CrossValidationResult("tree", np.zeros(100, np.int8), 0.0123, 45678.0)
PERFECT = CrossValidationResult("tree", Y.astype(np.int8), 0.5, 100.0)
TABLE = Table(
    pd.DataFrame(
        {
            "id": np.arange(100).astype(str),
            "blank": np.nan,
            "yes": Y.astype(float),
            "noise": np.arange(100.0) * 37 % 100,
            "a.b[0]": np.arange(100.0),
            "tier": np.array(TIERS)[Y],
        }
    ),
    (
        Column("id", ColumnKind.TEXT, ColumnRole.IDENTIFIER),
        *(Column(name, ColumnKind.NUMBER, ColumnRole.NUMBER) for name in ("blank", "yes", "noise")),
        Column("a.b[0]", ColumnKind.DATE, ColumnRole.NUMBER),
        Column("tier", ColumnKind.TEXT, ColumnRole.LABEL),
    ),
    TIERS,
)


def rank_results(*results, metric=RankingMetric.COST):
    return rank_classifiers(results, Y, np.arange(100), COSTS, metric=metric)


@pytest.mark.parametrize(
    ("result", "metric", "expected"),
    [
        (
            PERFECT,
            RankingMetric.COST,
            "0.00 a student, against 0.70 for giving everybody the tier “high”",
        ),
        (
            PERFECT,
            RankingMetric.ACCURACY,
            "100.0%, against 70.0% for giving everybody the tier “low”",
        ),
        (ALWAYS_LOW, RankingMetric.COST, "No classifier costs clearly less"),
        (ALWAYS_LOW, RankingMetric.ACCURACY, "No classifier is clearly more accurate"),
    ],
)
def test_headline_compares_the_best_model_with_the_constant(result, metric, expected):
    assert expected in format_headline(rank_results(result, metric=metric), TIERS, metric)


def test_ties_are_named():
    assert describe_ties(rank_results(PERFECT)) == "Decision tree is ahead by more than chance"
    assert "Best constant answer, Decision tree" in describe_ties(
        rank_results(ALWAYS_LOW, metric=RankingMetric.ACCURACY)
    )


def test_the_table_ends_with_failed_rows():
    failed = CrossValidationResult(
        "bayes", np.full(100, NO_PREDICTION, np.int8), failure=message("No")
    )
    table = build_leaderboard_table(rank_results(ALWAYS_LOW), [failed], TIERS)
    assert table["Model"].tolist() == ["Best constant answer", "Decision tree", "Naive Bayes"]
    assert table.iloc[1, 1:].tolist() == pytest.approx([1.5, 70, 7 / 17, 100, 0, 0.012, 46000])


def test_selection_comparison_shows_before_then_after():
    (record,) = build_selection_comparison_table(
        rank_results(ALWAYS_LOW), rank_results(PERFECT)
    ).to_dict("records")
    assert (record["Mean cost"], record["Accuracy %"]) == ("1.500 → 0.000", "70.0 → 100.0")


def test_plottable_columns_are_sorted_by_cardinality_and_correlation():
    x = TABLE.frame.iloc[:, 1:5].to_numpy()
    assert [column.name for column in get_plottable_columns(TABLE, x, Y)] == [
        "a.b[0]",
        "noise",
        "yes",
        "blank",
    ]


@pytest.mark.parametrize(
    ("y_column", "title"), [("noise", "20 of the 90"), ("blank", "0 of the 0")]
)
def test_the_scatter_marks_errors_and_leaves_out_the_holdout(y_column, title):
    result = CrossValidationResult(
        "tree", np.where(np.arange(100) < 90, 0, NO_PREDICTION).astype(np.int8)
    )
    chart = build_error_scatter_chart(
        TABLE, result, TABLE.get_column("a.b[0]"), TABLE.get_column(y_column)
    )
    assert title in chart.to_dict()["title"]["text"]
