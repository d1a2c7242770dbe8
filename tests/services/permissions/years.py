from core.storage.records.training import SPLIT
from tests.services.permissions import ANALYST, NOT_OTHER_COLLEGE

SERVICES = {
    ANALYST: """
        price_levels.get_price_settings price_levels.measure_applicant_levels
        price_levels.update_price_levels price_levels.reset_price_levels
    """,
    NOT_OTHER_COLLEGE: "student_history.get_yearly_records student_history.describe_changed_facts",
}


def make_new_levels(context):
    return {}


def make_adjustments(context):
    return {}


def make_expected_version(context):
    return context.study.get_version(SPLIT)
