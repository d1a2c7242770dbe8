import numpy as np
import pandas as pd
import pytest

from core.dataset.table import Column, ColumnKind, ColumnRole
from core.explanation.facts import ColumnDistribution

INCOME = Column("income", ColumnKind.NUMBER, ColumnRole.NUMBER, "Monthly income", "yuan")
YES_NO = Column("debt", ColumnKind.YES_NO, ColumnRole.NUMBER)
CODE = Column("course", ColumnKind.NUMBER, ColumnRole.CATEGORY)
DAY = Column("day", ColumnKind.DATE, ColumnRole.NUMBER)


def test_a_fact_reads_as_a_sentence():
    distribution = ColumnDistribution(INCOME, pd.Series(np.arange(1, 101) * 200.0))
    text = "Monthly income: 1,200 yuan, lower than 94% of past students"
    assert str(distribution.describe_value(1200.0).text) == text


@pytest.mark.parametrize(
    ("column", "past", "value", "expected"),
    [
        (INCOME, range(1000), 998, "higher than 99%"),
        (INCOME, range(1000), 5000, "higher than 100%"),
        (INCOME, [0] * 9 + [5], 0, "like 90%"),
        (INCOME, [1, 2, 3, np.nan], np.nan, "like 25%"),
        (YES_NO, [0, 0, 0, 1], 1, "like 25%"),
        (CODE, [7, 7, 9], 8, "unlike any"),
        (DAY, range(10), 0, "earlier than 90%"),
    ],
)
def test_comparison_with_past_values(column, past, value, expected):
    distribution = ColumnDistribution(column, pd.Series(past, dtype=float))
    assert str(distribution.describe_value(float(value)).comparison).startswith(expected)
