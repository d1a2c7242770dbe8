from tests.services.permissions import ANALYST, ANY_USER

SERVICES = {
    ANALYST: """
        directions.apply_default_directions directions.get_suggested_directions
        directions.find_disagreements directions.measure_direction_cost
        directions.build_directions_section
    """,
    ANY_USER: "clear_cases.get_batch_agreement",
}


def make_seed(context):
    return 0
