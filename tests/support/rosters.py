"""Small hand-built tables and rosters, and committee users."""

import numpy as np
import pandas as pd

from core.auth.users import User, UserRole
from core.dataset.table import Column, ColumnKind, ColumnRole, Table
from core.policy.cohort import Cohort
from core.policy.costs import make_cost_matrix
from core.policy.roster import Roster
from core.policy.rules import find_strongest_rules

TIERS = ("none", "some", "most")
MEMBER = User("member", UserRole.MEMBER)
SCIENTIST = User("scientist", UserRole.MEMBER, "Science")


def make_table(ids, **columns):
    frame = pd.DataFrame({"id": pd.Series(ids, dtype="str"), **columns})
    schema = [Column("id", ColumnKind.TEXT, ColumnRole.IDENTIFIER)]
    for name in columns:
        kind = ColumnKind.NUMBER if frame[name].dtype == float else ColumnKind.TEXT
        schema.append(Column(name, kind, ColumnRole.NAME if name == "name" else ColumnRole.GROUP))
    return Table(frame, tuple(schema), TIERS, college="college" if "college" in frame else None)


def make_roster(
    probabilities, *, rules=(), past_tiers=None, abstention_reasons=None, miss_cost=5, **columns
):
    """The students are s0, s1 and so on."""
    row_count = len(probabilities)
    table, rows = (
        make_table([f"s{row}" for row in range(row_count)], **columns),
        np.arange(row_count),
    )
    return Roster.from_cohort(
        Cohort(table, np.array(probabilities, dtype=float), rows * 0 - 1, rows < 0, rows),
        make_cost_matrix(3, miss_cost),
        rules=tuple(rules),
        rule_index=find_strongest_rules(rules, table),
        past_tier=np.array(past_tiers or [-1] * row_count),
        abstention_reason=np.array(abstention_reasons or [0] * row_count),
    )
