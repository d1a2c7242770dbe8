"""Each student's tier and paid amount, as the documents state them."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ..arrays import BoolArray, IntArray
from ..errors import InvalidInputError
from ..i18n import message
from .award_list import AwardList
from .roster import Roster


@dataclass(frozen=True)
class StudentFilter:
    """None selects every college or class."""

    college: str | None = None
    class_name: str | None = None


ALL_STUDENTS = StudentFilter()


@dataclass(frozen=True, eq=False)
class RoundResult:
    """`students` has one row for each student, with these columns.

    student_id, name, college, class_name: text, blank if unknown.
    roster_row: the row in the applicants' roster, or -1 for an added student.
    tier: an index into `tiers`, or `NO_TIER` if undecided or withdrawn.
    rule_tier: the tier that a rule gives, or `NO_TIER`.
    amount: the paid grant in cents.
    queue_rank: the position in the locked round's queue; lower is earlier.
    date, reason: of the latest adjustment of the tier, or blank.
    """

    tiers: tuple[str, ...]
    students: pd.DataFrame
    has_amounts: bool  # False if there is no award plan, or the awards are a draft

    @classmethod
    def from_roster(cls, roster: Roster, awards: AwardList | None = None) -> RoundResult:
        """`awards` must be in the order of `roster`, unless it is a draft."""
        table = roster.cohort.table
        is_final = awards is not None and not awards.is_draft
        allocation = awards.allocation if awards and is_final else None
        columns = {
            "student_id": table.ids,
            "name": table.names,
            "college": table.colleges,
            "class_name": table.classes,
            "roster_row": np.arange(len(roster)),
            "tier": roster.decided_tier,
            "rule_tier": roster.rule_tier,
            "amount": allocation.paid_amounts if allocation else 0,
            "queue_rank": allocation.queue_rank if allocation else 0,
            "date": "",
            "reason": "",
        }
        return cls(table.tiers, pd.DataFrame(columns), is_final)

    @property
    def tier_indices(self) -> IntArray:
        return self.students["tier"].to_numpy(dtype=np.int64)

    def take(self, rows: IntArray | BoolArray) -> RoundResult:
        return replace(self, students=self.students.iloc[rows].reset_index(drop=True))

    def select(self, student_filter: StudentFilter) -> RoundResult:
        """Raises `InvalidInputError` if no student is in the filter's college or class."""
        result = self
        for column, value in vars(student_filter).items():
            if value is not None:
                result = result.take(result.students[column].eq(value).to_numpy(dtype=bool))
                if result.students.empty:
                    raise InvalidInputError(
                        "no_matching_students",
                        message("No student is in “{group}”. Check its spelling.", group=value),
                    )
        return result
