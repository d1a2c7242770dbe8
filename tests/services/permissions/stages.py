from core.ingestion.readers.sheet import Upload
from core.policy.stages import Stage
from core.services import decision_import
from core.services.decision_sheets import SheetGrouping
from tests.services.permissions import ANALYST, ANY_USER, NOT_OTHER_COLLEGE

SERVICES = {
    ANALYST: "stages.set_stages_enabled",
    ANY_USER: """
        stages.has_stages stages.get_allowed_stages stages.get_stage_decisions
        decision_sheets.export_decision_sheets decision_import.read_decision_files
        decision_import.preview_decision_import decision_import.import_decisions
    """,
    NOT_OTHER_COLLEGE: "student_facts.get_stored_facts",
}


def make_is_enabled(context):
    return True


def make_stage(context):
    return Stage.FINAL


def make_grouping(context):
    return SheetGrouping.COLLEGE


def make_uploads(context):
    """No tier is filled in, so any user may import it. See tests/stages for other colleges."""
    return [Upload("sheet.csv", f"{context.table.identifier},tier,note\nX1,,a\nX2,,b\n".encode())]


def make_files(context):
    uploads = make_uploads(context)
    return decision_import.read_decision_files(context.analyst, context.study, uploads)


def make_options(context):
    return decision_import.ImportOptions(Stage.FINAL, "tier")
