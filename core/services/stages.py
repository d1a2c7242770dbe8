"""Turning stages on and off, and reading their decisions."""

from ..auth.users import User
from ..i18n import message
from ..policy.stages import Stage, StageDecisions
from ..queries import stages as stage_queries
from ..storage import audit_log
from ..storage.records import stages as stage_records
from ..storage.records.decisions import require_unlocked
from ..storage.study import Study
from . import review


def has_stages(user: User, study: Study) -> bool:
    return stage_records.has_stages(study)


def get_allowed_stages(user: User, study: Study) -> tuple[Stage, ...]:
    """The stages that `user` may record."""
    return stage_queries.get_allowed_stages(study, user.college)


def get_stage_decisions(user: User, study: Study) -> StageDecisions:
    """For the rows of `review.get_roster`."""
    with study.transaction(write=False):
        return stage_queries.get_all_stage_decisions(study, review.get_roster(user, study))


def set_stages_enabled(user: User, study: Study, is_enabled: bool) -> None:
    """Disabling keeps the class proposals and college reviews in the log."""
    user.require_analyst()
    with study.transaction():
        require_unlocked(study)
        if is_enabled != stage_records.has_stages(study):
            study.write(stage_records.HAS_STAGES, is_enabled)
            action = message("Turned on stages") if is_enabled else message("Turned off stages")
            audit_log.record_action(study, user.name, action)
