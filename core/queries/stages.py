"""The latest decisions at each stage, for the rows of any table of applicants."""

from typing import Any

import pandas as pd

from ..arrays import IntArray
from ..dataset.table import Table
from ..errors import AccessDeniedError, InvalidInputError
from ..i18n import message
from ..policy.roster import LatestDecisions, Roster
from ..policy.stages import STAGES, Stage, StageDecisions
from ..storage.latest_decisions import get_latest_decisions
from ..storage.records.stages import has_stages
from ..storage.study import Study
from . import cohorts


def get_stage_decisions(study: Study, table: Table, stage: Stage) -> LatestDecisions:
    """Return the latest decision at `stage` for each row of `table`, a subset of the applicants."""
    with study.transaction(write=False):
        applicants = cohorts.get_applicant_table(study)
        decisions = get_latest_decisions(study, applicants, stage)
    if table is applicants:
        return decisions
    return decisions.take(pd.Index(applicants.ids).get_indexer(pd.Index(table.ids)))


def get_all_stage_decisions(study: Study, roster: Roster) -> StageDecisions:
    """`roster` is of applicants. Returns the same object until it or a decision changes."""
    with study.transaction(write=False):
        applicants = cohorts.get_applicant_table(study)
        latest = {stage: get_latest_decisions(study, applicants, stage) for stage in Stage}
    table = roster.cohort.table

    def select_rows() -> StageDecisions:
        if len(table) == len(applicants):
            return StageDecisions(latest, roster.suggested_tier)
        rows = pd.Index(applicants.ids).get_indexer(pd.Index(table.ids))
        selected = {stage: decisions.take(rows) for stage, decisions in latest.items()}
        return StageDecisions(selected, roster.suggested_tier)

    return study.get_cached(
        ("stage decisions", len(table)), (roster, *latest.values()), select_rows
    )


def get_allowed_stages(study: Study, college: str | None) -> tuple[Stage, ...]:
    """The stages that a user who is limited to `college`, or to none, may record."""
    if not has_stages(study):
        return (Stage.FINAL,)
    return STAGES if college is None else Stage.FINAL.earlier_stages


def require_allowed_stage(study: Study, college: str | None, stage: Stage) -> None:
    if stage in get_allowed_stages(study, college):
        return
    if stage is Stage.FINAL:
        raise AccessDeniedError(
            "final_stage_denied",
            message(
                "The university makes the final decision. A college's member records the class "
                "proposal and the college review."
            ),
        )
    raise InvalidInputError(
        "stages_disabled",
        message("This study has a single stage. An analyst can turn on stages under Sheets."),
    )


def get_reasons(study: Study, revisions: IntArray) -> list[str]:
    """The reason of the decision with each log number in `revisions`."""
    query = "SELECT number, body FROM log WHERE number IN (SELECT value FROM json_each(?))"
    with study.transaction(write=False) as connection:
        bodies = dict(connection.execute(query, (str(revisions.tolist()),)))
    # Decoding to a dict is several times faster than building each Decision.
    reasons = {body: study.decode(body, dict[str, Any])["reason"] for body in set(bodies.values())}
    return [reasons[bodies[revision]] for revision in revisions.tolist()]
