import pytest

from core.services import data
from core.storage.study import Study
from tests.pages.interactions import click_button, find_widget, get_text, rerun_app
from tests.support.files import generate_students

pytestmark = pytest.mark.slow


def select_option(app, label, value):
    find_widget(app.selectbox, label).set_value(value)
    rerun_app(app)


def test_default_direction_is_shown_and_can_be_removed_and_set_again(open_screen, study, analyst):
    frame = generate_students(120).rename(columns={"means": "income"})
    frame = frame[["id", "income", "tier"]].assign(roof=["tile", "tin", "straw"] * 40)
    app = open_screen("data", new="1")
    app.file_uploader[0].upload("past.csv", frame.to_csv(index=False).encode())
    assert "More means less need: income" in get_text(rerun_app(app))
    select_option(app, "Direction", "0")
    select_option(app, "Column to change", "roof")
    select_option(app, "Direction", "1")
    assert "The order lacks: straw, tile, tin" in get_text(app)
    app.multiselect[0].set_value(["tile", "tin", "straw"])
    click_button(rerun_app(app), "Only save")

    def get_saved_directions():
        table = data.get_table(analyst, Study.open(study.path.with_stem("past")))
        return [(column.direction, column.order) for column in table.predictors]

    assert get_saved_directions() == [(0, ()), (1, ("tile", "tin", "straw"))]
    app = open_screen("data", study="past")
    click_button(app, "Set these directions")
    click_button(app, "Save changes")
    assert get_saved_directions()[0] == (-1, ())
