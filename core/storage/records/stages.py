"""Whether a study has stages, and the log events of each stage."""

from ...policy.stages import Stage
from ..audit_log import EventType
from ..study import RecordKey, Study
from .decisions import DECISIONS, Decision

HAS_STAGES = RecordKey("has stages", bool)

CLASS_PROPOSALS = EventType("class proposal", Decision)
COLLEGE_REVIEWS = EventType("college review", Decision)
STAGE_EVENTS = {
    Stage.CLASS: CLASS_PROPOSALS,
    Stage.COLLEGE: COLLEGE_REVIEWS,
    Stage.FINAL: DECISIONS,
}
SHEET_EXPORTS = EventType("sheet export", str)
"""The code that is in every row of one export. Its entry's number orders it among decisions."""


def has_stages(study: Study) -> bool:
    return bool(study.read(HAS_STAGES))
