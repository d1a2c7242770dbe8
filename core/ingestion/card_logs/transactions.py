"""Classification of a card log's rows as payments, reversals, top-ups and failures."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ...arrays import BoolArray
from ...dataset import vocabulary
from ..parsing.encoded_column import sample_cells
from ..sheets.layout import CardLogConfig

Columns = Mapping[str, pa.Array]
KindArray = NDArray[np.int8]


class TransactionKind(IntEnum):
    """Where a row's columns disagree, the largest value applies."""

    PAYMENT = 0
    CREDIT = 1  # other incoming money, such as a subsidy
    VOIDED = 2  # the payment's own row, marked as reversed
    REVERSAL = 3  # a separate row that reverses a payment
    FAILED = 4
    TOP_UP = 5


MEAL_VALUE = re.compile(r"(?i)食堂|餐|canteen|cafeteria|dining|meal|lunch|dinner|breakfast")
PAYMENT_VALUE = re.compile(
    r"(?i)消费|消費|支出|扣[款费]|付款|支付$|purchase|payment|debit|\b(pos|sale|spend|charge)\b"
)
TIME_OF_DAY = re.compile(r"\d:\d\d")
STATUS_HEADER = re.compile(r"状态|狀態|结果|\b(status|state|result)\b")
METHOD_HEADER = re.compile(
    r"(支付|付款)(方式|类型|渠道)|卡类|\b(method|tender|(payment|card) type)\b"
)
ACCOUNT_HEADER = re.compile(r"账户|钱包|\b(account|wallet)\b")
TRANSACTION_NUMBER_HEADER = re.compile(
    r"流水|单号|凭证号|参考号|交易(编|序)?号|^serial (no|number)$|^reference$"
    r"|\b(transaction|trans|txn|trx|tx|order|receipt|reference|ref) ?(id|no|number|num|ref)\b"
)
_TYPE_HEADER = re.compile(
    r"类型|類型|类别|摘要|业务|交易名称|科目|收支|借贷|收 支"
    r"|\b(type|kind|description|operation|direction|transaction)\b"
)

# Arrow matches these against the distinct values of a column.
_REVERSAL = (
    r"退[款费餐货回]|撤销|撤銷|冲[正销账红]|沖正|红冲|作废|取消|交易关闭"
    r"|\b(refund|revers|void|cancel|chargeback)|^return(ed)?$"
)
_VOIDED = r"已|作废|取消|关闭|(refund|revers|void|return)ed|cancel|^void$"
_NEGATED = r"[未无不非][退撤冲作取]|\b(no|not|non)\W?(refund|revers|void|cancel)"
_FAILED = r"失败|失敗|[未待]支付|未成功|不成功|余额不足|\b(fail|declin|reject|unsuccessful|denied)"
_TOP_UP = r"充值($|[^卡])|圈存|存款|\b(top\W?up|recharge|reload|deposit|add (value|funds))|^load$"
_CREDIT = r"补助|补贴|转入|转账|收入|入账|领取|取款|^贷$|^(credit|cr)$|subsid|transfer|withdraw"
_DATE = re.compile(r"\d[-/年]\d{1,2}[-/月]\d")
_MAX_TRANSACTION_TYPES = 50


@dataclass(frozen=True)
class TransactionColumns:
    """The columns of one file that qualify its transactions. They are inferred at every read."""

    kind_columns: tuple[str, ...]  # can mark a row as other than a payment
    type_column: str | None  # each of its values can have its own sign convention
    key_columns: tuple[str, ...]  # the transaction number, then the time if numbers are reused

    @property
    def names(self) -> tuple[str, ...]:
        return (*self.kind_columns, *self.key_columns)


def infer_transaction_columns(columns: Columns, log: CardLogConfig) -> TransactionColumns:
    """Select the columns by header and values. `columns` can be only the start of the file."""
    samples = {
        name: sample_cells(cells)
        for name, cells in columns.items()
        if name not in (log.student_column, log.amount_column)
    }
    time_columns = [
        name
        for name, sample in samples.items()
        if sample and all(TIME_OF_DAY.search(cell) or _DATE.search(cell) for cell in sample[:20])
    ]
    number_columns = [
        name for name in samples if vocabulary.matches_header(TRANSACTION_NUMBER_HEADER, name)
    ]
    kind_columns = [
        name
        for name in samples
        if name not in (*time_columns, *number_columns)
        and not vocabulary.matches_header(ACCOUNT_HEADER, name)
        and not vocabulary.matches_header(vocabulary.NAME, name)
        and (
            name in log.meal_filter
            or any(
                vocabulary.matches_header(pattern, name)
                for pattern in (_TYPE_HEADER, STATUS_HEADER)
            )
            or _is_flag_header(name)
            or classify_values(name, columns[name].unique().drop_null()).any()
        )
    ]
    type_column = max(
        (name for name in kind_columns if len(columns[name].unique()) <= _MAX_TRANSACTION_TYPES),
        key=lambda name: (
            sum(bool(PAYMENT_VALUE.search(cell)) for cell in samples[name]),
            vocabulary.matches_header(_TYPE_HEADER, name),
        ),
        default=None,
    )
    key_columns = (
        _select_key_columns(columns, name, log.student_column, time_columns)
        for name in number_columns
    )
    return TransactionColumns(tuple(kind_columns), type_column, next(filter(None, key_columns), ()))


def classify_values(header: str, values: pa.Array) -> KindArray:
    """Return the TransactionKind that each of a column's distinct, non-null `values` states."""

    def match_values(pattern: str) -> BoolArray:
        return np.array(pc.match_substring_regex(values, pattern, ignore_case=True))

    values = pc.replace_substring(pc.utf8_trim_whitespace(values), "_", " ")
    kinds = np.zeros(len(values), dtype=np.int8)
    if vocabulary.matches_header(_TYPE_HEADER, header) and not vocabulary.matches_header(
        METHOD_HEADER, header
    ):
        is_payment = match_values(PAYMENT_VALUE.pattern) | match_values(MEAL_VALUE.pattern)
        kinds[match_values(_CREDIT) & ~is_payment] = TransactionKind.CREDIT
    is_reversal = match_values(_REVERSAL) & ~match_values(_NEGATED)
    kinds[is_reversal] = TransactionKind.REVERSAL
    if vocabulary.matches_header(STATUS_HEADER, header):
        kinds[is_reversal & match_values(_VOIDED)] = TransactionKind.VOIDED
    if _is_flag_header(header):
        is_set = pc.is_in(pc.utf8_lower(values), pa.array([*vocabulary.YES, "1"]))
        kinds[np.asarray(is_set)] = TransactionKind.VOIDED
    kinds[match_values(_FAILED)] = TransactionKind.FAILED
    kinds[match_values(_TOP_UP)] = TransactionKind.TOP_UP
    return kinds


def _is_flag_header(header: str) -> bool:
    """Whether `header` names a yes-or-no column such as 是否撤销 or is_refunded."""
    return vocabulary.matches_header(
        re.compile(_REVERSAL), header
    ) and not vocabulary.matches_header(vocabulary.AMOUNT, header)


def _select_key_columns(
    columns: Columns, number_column: str, student_column: str, time_columns: list[str]
) -> tuple[str, ...]:
    """Return the columns that identify a transaction, or none if `number_column` cannot.

    Terminals that restart their numbering reuse numbers, so those need the time too.
    """
    names = [number_column, student_column, *time_columns]
    table = pa.table({name: columns[name] for name in names}).drop_null()
    number_count = len(table[number_column].unique())
    transaction_count = len(table.group_by(names, use_threads=False).aggregate([]))
    if number_count >= max(0.9 * transaction_count, len(table) / 5):
        return (number_column,)
    has_time = any(TIME_OF_DAY.search(table[name][0].as_py()) for name in time_columns)
    return (number_column, *time_columns) if has_time else ()
