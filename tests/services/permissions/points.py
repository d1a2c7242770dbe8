from core.dataset.conditions import Condition
from core.dataset.points import PointsRow, PointsTable
from core.services import points
from core.storage.records.points import PointsSettings
from tests.services.permissions import ANALYST, ANY_USER

SERVICES = {
    ANALYST: """
        points.parse_rows points.save_points_settings points.learn_points_table
        rules.parse_rule_conditions
    """,
    ANY_USER: """
        points.get_points_settings points.simulate_points points.solve_cutoffs
        points.export_points_form points_overview.get_points_overview
        points_overview.build_points_sections current_method.review_current_method
        overview.get_round_items training.find_training_obstacle
    """,
}

POINTS_TABLE = PointsTable((PointsRow(Condition("income_family", (), None, 6000.0), 5.0),), (1, 9))


def make_points_table(context):
    return POINTS_TABLE


def make_settings(context):
    return PointsSettings(POINTS_TABLE)


def make_cells(context):
    row = {"column": "indebt", "value": "yes", "points": "3"}
    return {1: dict.fromkeys(("min", "max", "group", "cap"), "") | row}


make_rows = make_cells


def make_study(context):
    if context.service.startswith("points_overview"):
        settings = PointsSettings(POINTS_TABLE, is_adopted=True)
        points.save_points_settings(context.analyst, context.study, settings)
    return context.study
