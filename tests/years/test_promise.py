import numpy as np
import pandas as pd
import pytest

from benchmarks.offices import AMOUNTS, simulate_office
from benchmarks.years import build_table, evaluate_next_year
from core.api.estimators import TierClassifier
from core.errors import InvalidInputError

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def office():
    return simulate_office(1, growth=0.15, indexed_amounts=AMOUNTS, next_year_copies=5)


def test_adjustment_lowers_next_years_cost_within_the_promise(office):
    table = build_table(office.frame, office.y, office.years, office.students)
    outcome = evaluate_next_year(table, office.years < 2026, office.years == 2026)
    assert outcome.cost < 0.8 * outcome.unadjusted_cost
    assert outcome.is_covered == (True, True)


def test_classifier_predicts_the_year_after_the_latest_by_default(office):
    is_past, next_year = office.years < 2026, office.frame[office.years == 2026]
    years = pd.Series(office.years[is_past]).map("{}学年".format)
    classifier = TierClassifier(n_trials=1).fit(
        office.frame[is_past], office.y[is_past], office.students[is_past], years=years
    )
    predicted = classifier.predict(next_year)
    np.testing.assert_array_equal(predicted, classifier.predict(next_year, years=2026))
    assert classifier.predict(next_year, years=2023).mean() < predicted.mean() - 0.2


def test_classifier_refuses_an_unreadable_year(office):
    with pytest.raises(InvalidInputError) as caught:
        TierClassifier().fit(office.frame[:50], office.y[:50], years=[2023] * 49 + ["soon"])
    assert caught.value.identifier == "unreadable_year"
