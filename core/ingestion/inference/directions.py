"""Inferring a column's direction where its header and the past decisions agree."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from ...arrays import FloatArray, IntArray
from ...dataset.ordering import get_ordered_values, infer_order
from ...dataset.table import Column, ColumnKind, ColumnRole, Table
from ...dataset.vocabulary import matches_header

_MIN_Z_SCORE = 1.0  # low, since the header is the main evidence and a hardship may be rare

_LOW_RESOURCES = re.compile(r"(低|无|没有)(固定|稳定)?收入|\b(low|no|without) income\b")
_RESOURCES = re.compile(
    r"收入|工资|薪|资产|存款|储蓄|财产"
    r"|\b(incomes?|earnings|salary|salaries|wages?|assets?|savings|wealth|net worth)\b"
)
_HARDSHIP = re.compile(
    r"债|債|欠款|欠费|残疾|殘疾|伤残|患病|重病|大病|疾病|慢性病|医疗(支出|费)|医药费|单亲|單親|孤儿"
    r"|失业|下岗|受灾|灾害|意外|变故|低保|特困|建档立卡|脱贫|致贫|烈士|(在学|上学|就学)(子女|人数)"
    r"|赡养|抚养|缓交|缓缴"
    r"|\b((in)?debt(s|or|ed|edness)?|arrears|disab(led|ility|ilities)|handicap(ped)?|illness(es)?"
    r"|diseases?|chronic|medical (costs?|expenses?|bills?|spending)|(single|lone) parent"
    r"|orphan(ed)?|unemploy(ed|ment)|jobless|disasters?|homeless(ness)?|dependents|dependants"
    r"|overcrowd(ed|ing)|tuition defer(red|ral)?)\b"
)
# Such a column codes or qualifies the subject, so its size says nothing of the subject's size.
_NOT_A_MAGNITUDE = re.compile(
    r"类型|类别|种类|来源|原因|代码|编码|年份|排名|名次|等级|级别|占比|比例|比重"
    r"|\b(type|kind|source|reason|code|rank|share|variance|variation|std)\b"
)


def infer_directions(training_rows: Table) -> tuple[Column, ...]:
    """Return, with its direction and order set, each undirected predictor that should have one.

    `training_rows` are labelled, and must exclude the hold-out.
    """
    directed_columns = []
    for column in training_rows.predictors:
        direction = 0 if column.direction else _get_header_direction(column.name)
        if not direction:
            continue
        if column.role is ColumnRole.CATEGORY:
            if column.kind is ColumnKind.NUMBER:  # the analyst or the header says these are codes
                continue
            column = replace(column, order=infer_order(training_rows, column))
        values = get_ordered_values(training_rows, column)
        if direction * _compute_trend_z_score(values, training_rows.labels) >= _MIN_Z_SCORE:
            directed_columns.append(replace(column, direction=direction))
    return tuple(directed_columns)


def _get_header_direction(header: str) -> int:
    if matches_header(_NOT_A_MAGNITUDE, header):
        return 0
    if matches_header(_LOW_RESOURCES, header):
        return 1
    return matches_header(_HARDSHIP, header) - matches_header(_RESOURCES, header)


def _compute_trend_z_score(values: FloatArray, labels: IntArray) -> float:
    """Return Spearman's correlation over the known values, in standard errors."""
    ranks = pd.DataFrame({"value": values, "label": labels}).dropna().rank()
    if ranks.nunique().min() < 2:
        return 0.0
    return float(ranks["value"].corr(ranks["label"]) * np.sqrt(len(ranks) - 1))
