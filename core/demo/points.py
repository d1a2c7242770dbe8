"""The synthetic example of a points table, on the demo's columns."""

from .columns import APPLICANTS_PATH

EXAMPLE_POINTS_PATH = APPLICANTS_PATH.with_name("points_table.csv")
