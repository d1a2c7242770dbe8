import numpy as np
import pytest

from core.dataset.cells import format_value
from core.dataset.table import Column, ColumnKind, ColumnRole

INCOME = Column("income", ColumnKind.NUMBER, ColumnRole.NUMBER, "Monthly income", "yuan")
YES_NO = Column("debt", ColumnKind.YES_NO, ColumnRole.NUMBER)
CODE = Column("course", ColumnKind.NUMBER, ColumnRole.CATEGORY)
DAY = Column("day", ColumnKind.DATE, ColumnRole.NUMBER)


@pytest.mark.parametrize(
    ("column", "value", "text"),
    [
        (INCOME, 1234567.8, "1,234,568 yuan"),
        (INCOME, 0.1 + 0.2, "0.3 yuan"),
        (INCOME, -0.000123456, "-0.0001235 yuan"),
        (INCOME, np.nan, "not known"),
        (YES_NO, 0.0, "no"),
        (CODE, 9254.0, "9254"),
        (CODE, "{a}", "{a}"),
        (DAY, 365.5, "1971-01-01"),
    ],
)
def test_value_is_formatted_by_column_kind(column, value, text):
    assert str(format_value(column, value)) == text
