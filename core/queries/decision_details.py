"""The date and reason of each final decision."""

from dataclasses import replace
from datetime import datetime
from functools import cache

import numpy as np
import pandas as pd

from ..policy.round_result import RoundResult
from ..storage.latest_decisions import get_latest_decisions
from ..storage.records.decisions import DECISIONS, Decision
from ..storage.study import Study
from . import cohorts


def attach_decision_details(study: Study, result: RoundResult) -> RoundResult:
    """Fill the date, in the server's time zone, and reason of students who were not adjusted."""

    @cache  # a batch of thousands has only a few distinct bodies
    def decode_reason(body: bytes) -> str:
        return study.decode(body, Decision).reason

    @cache
    def format_date(time: str) -> str:
        return datetime.fromisoformat(time).astimezone().date().isoformat()

    with study.transaction(write=False) as connection:
        applicants = cohorts.get_applicant_table(study)
        revisions = get_latest_decisions(study, applicants).revision
        query = "SELECT number, time, body FROM log WHERE topic = ?"
        log_rows = {row[0]: row for row in connection.execute(query, (DECISIONS.name,))}
    students = result.students
    rows = pd.Index(applicants.ids).get_indexer(pd.Index(students["student_id"]))
    dates, reasons = students["date"].tolist(), students["reason"].tolist()
    for index, revision in enumerate(np.append(revisions, 0)[rows].tolist()):
        if revision and not dates[index]:
            _number, time, body = log_rows[revision]
            dates[index], reasons[index] = format_date(time), decode_reason(body)
    return replace(result, students=students.assign(date=dates, reason=reasons))
