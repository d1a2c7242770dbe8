from core.queries.training_data import get_past_table
from tests.services.permissions import ANALYST, NOT_OTHER_COLLEGE

SERVICES = {
    ANALYST: """
        consistency.check_decision_consistency evaluation.evaluate_holdout_students
        evaluation.read_labeled_files evaluation.evaluate_table
    """,
    NOT_OTHER_COLLEGE: "explanations.compare_cases explanations.iter_explanations",
}


def make_table(context):
    return get_past_table(context.study)


def make_other_case(context):
    return context.roster.get_case(1)
