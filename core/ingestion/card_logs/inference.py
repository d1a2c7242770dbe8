"""Detection of a campus-card log, and inference of its amount column and meal rows."""

import re
from collections.abc import Collection, Iterable

import numpy as np
import pandas as pd
import pyarrow as pa

from ...arrays import FloatArray
from ...dataset import vocabulary
from ...dataset.table import ColumnKind
from ...errors import InvalidInputError
from ...i18n import message
from ..parsing.encoded_column import sample_cells
from ..parsing.kinds import infer_column_kind
from ..sheets.layout import CardLogConfig
from .transactions import (
    ACCOUNT_HEADER,
    MEAL_VALUE,
    METHOD_HEADER,
    PAYMENT_VALUE,
    STATUS_HEADER,
    TIME_OF_DAY,
    TRANSACTION_NUMBER_HEADER,
    Columns,
    TransactionKind,
    classify_values,
)

MEAL_COLUMNS = {
    "meal_count": message("Number of meals"),
    "meal_mean": message("Average spent on a meal"),
    "meal_variance": message("Variation in meal spending"),
}

_PAID_HEADER = re.compile(r"实[付收扣]|消费金?额|支出|\b(paid|spent|debit|charged|net)\b")
_AMOUNT_HEADER = re.compile(r"金额|金額|交易额|发生额|\b(amount|amt|price|cost|total)\b")
_OTHER_AMOUNT_HEADER = re.compile(
    r"优惠|折扣|手续费|管理费|补[贴助]|充值|退款|收入|存入|累计"
    r"|\b(discount|fee|tax|tip|subsidy|refund|credit|deposit|top ?up|cumulative)"
)
_BALANCE_HEADER = re.compile(
    r"余额|餘額|卡余|库余|剩余|结余|[前后]金?额|卡内|\b(balance|bal|before|after|remaining)\b"
)
_SAMPLE_ROW_COUNT = 2_000
_MIN_BALANCE_STEP_FRACTION = 0.3


def is_card_log(columns: Columns, student_column: str) -> bool:
    """Whether each student has many rows, with a time of day or a dining location."""
    students = columns[student_column]
    return len(students) >= 5 * len(students.unique()) and any(
        TIME_OF_DAY.search(cell) or MEAL_VALUE.search(cell)
        for cells in columns.values()
        for cell in sample_cells(cells)
    )


def infer_card_log(columns: Columns, student_column: str) -> CardLogConfig | None:
    """Infer the amount column and the meal filter. Return None if no column can be the amount."""
    samples = {
        name: sample_cells(cells) for name, cells in columns.items() if name != student_column
    }
    kinds = {
        name: infer_column_kind(name, columns[name])
        for name, sample in samples.items()
        if not all(map(TIME_OF_DAY.search, sample))  # neither empty nor time stamps
    }
    numeric_columns = [name for name, kind in kinds.items() if kind is ColumnKind.NUMBER]
    amount_column = _select_amount_column(columns, numeric_columns, student_column)
    if amount_column is None:
        return None
    text_columns = [
        name
        for name, kind in kinds.items()
        if kind is ColumnKind.TEXT
        and not any(
            vocabulary.matches_header(pattern, name)
            for pattern in (STATUS_HEADER, METHOD_HEADER, ACCOUNT_HEADER)
        )
    ]
    meal_filter = {}
    for pattern in (MEAL_VALUE, PAYMENT_VALUE):
        values = {
            name: _select_payment_values(name, set(samples[name]), pattern) for name in text_columns
        }
        counts = {name: sum(cell in values[name] for cell in samples[name]) for name in values}
        name = max(counts, key=counts.__getitem__, default="")
        if name and counts[name] and name not in meal_filter:
            distinct = columns[name].unique().drop_null().to_pylist()
            meal_filter[name] = tuple(sorted(_select_payment_values(name, distinct, pattern)))
    return CardLogConfig(student_column, amount_column, meal_filter)


def extend_meal_values(
    header: str, values: tuple[str, ...], candidates: Iterable[str]
) -> tuple[str, ...]:
    """Add to inferred `values` the `candidates` that match the same pattern."""
    pattern = MEAL_VALUE if all(map(MEAL_VALUE.search, values)) else PAYMENT_VALUE
    stripped = (candidate.strip() for candidate in candidates)
    return tuple(sorted({*values, *_select_payment_values(header, stripped, pattern)}))


def require_columns(file: str, columns: Collection[str], log: CardLogConfig) -> None:
    missing = [
        name
        for name in (log.student_column, log.amount_column, *log.meal_filter)
        if name not in columns
    ]
    if missing:
        raise InvalidInputError(
            "missing_card_log_column",
            message(
                "{file} has no column {missing}. Its columns are: {columns}.",
                file=file,
                missing=missing,
                columns=list(columns),
            ),
        )


def _select_payment_values(
    header: str, values: Iterable[str], pattern: re.Pattern[str]
) -> set[str]:
    matches = pa.array(filter(pattern.search, values), pa.string())
    is_payment = classify_values(header, matches) == TransactionKind.PAYMENT
    return set(matches.filter(is_payment).to_pylist())


def _select_amount_column(columns: Columns, names: list[str], student_column: str) -> str | None:
    """Rank by header, then prefer a column that is no running balance, with small decimals."""
    students = columns[student_column][:_SAMPLE_ROW_COUNT].to_pandas()
    values = {name: _parse_plain_numbers(columns[name][:_SAMPLE_ROW_COUNT]) for name in names}

    def is_balance(name: str) -> bool:
        # A balance changes by the amount of its own row, or by that of the adjacent row.
        balances = pd.Series(values[name]).groupby(students)
        return any(
            np.mean((np.abs(steps - np.abs(values[other])) < 0.005) & (steps > 0))
            > _MIN_BALANCE_STEP_FRACTION
            for steps in (balances.diff(offset).abs().to_numpy() for offset in (1, -1))
            for other in names
            if other != name
        )

    def rank_column(name: str) -> tuple[bool, bool, bool, bool, bool, float]:
        magnitudes = np.abs(values[name][np.abs(values[name]) > 0])
        return (
            not vocabulary.matches_header(_OTHER_AMOUNT_HEADER, name),
            vocabulary.matches_header(_PAID_HEADER, name),
            vocabulary.matches_header(_AMOUNT_HEADER, name),
            not is_balance(name),
            any("." in cell for cell in sample_cells(columns[name])),
            -float(np.median(magnitudes)) if len(magnitudes) else -np.inf,
        )

    excluded = (_BALANCE_HEADER, TRANSACTION_NUMBER_HEADER, vocabulary.COUNTER)
    candidates = [
        name
        for name in names
        if not any(vocabulary.matches_header(pattern, name) for pattern in excluded)
    ]
    return max(candidates, key=rank_column, default=None)


def _parse_plain_numbers(cells: pa.Array) -> FloatArray:
    return np.asarray(pd.to_numeric(cells.to_pandas(), errors="coerce"), dtype=float)
