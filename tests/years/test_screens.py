import pytest

from core.queries import cohorts
from core.queries.training_data import get_price_levels
from core.services import price_levels
from tests.pages.interactions import click_button, get_text

pytestmark = pytest.mark.slow


def test_overview_names_the_years_of_the_test(open_screen):
    app = open_screen("overview")
    assert "Trained on 2023–24, tested on 2025" in get_text(app)
    assert app.dataframe[-1].value["Trained on"].tolist() == ["2023", *["2023–24"] * 3]


def test_data_screen_adopts_the_measured_levels(open_screen, analyst, study):
    expected = price_levels.measure_applicant_levels(analyst, study)
    click_button(open_screen("data"), "Use the applicants' measured levels")
    assert get_price_levels(study).manual_levels == expected
    assert cohorts.has_model(study)
