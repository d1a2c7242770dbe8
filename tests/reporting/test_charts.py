"""Vega-Lite draws nothing, and reports no error, for a field that the data lacks."""

import numpy as np
import pytest

from core.evaluation.calibration import CalibrationBin
from core.evaluation.error_rates import Rate, compute_error_rates, compute_trade_off_curve
from core.evaluation.fairness import FairnessMetric, GroupComparison, GroupRate
from core.ml.metrics import Estimate
from core.reporting.charts.confusion import build_confusion_chart
from core.reporting.charts.costs import build_trade_off_chart, build_transition_chart
from core.reporting.charts.fairness import build_group_chart
from core.reporting.charts.features import build_weights_chart
from core.reporting.charts.tiers import build_calibration_chart, build_head_count_chart
from core.reporting.charts.tuning import build_holdout_chart

TIERS = ("low", "high")
COUNTS = np.array([[5, 1], [2, 3]])
LABELS = np.arange(2)
RATE = Rate.from_counts(3, 10, 10)
ERROR_RATES = compute_error_rates(LABELS, LABELS, LABELS, tier_count=2)
COMPARISON = GroupComparison(
    "college", 10, {FairnessMetric.MISSED: (GroupRate("a", RATE, 0.2, False),)}, False
)


@pytest.mark.parametrize(
    ("build_chart", "arguments"),
    [
        (build_confusion_chart, (COUNTS, TIERS)),
        (build_transition_chart, (COUNTS, TIERS)),
        (
            build_trade_off_chart,
            (compute_trade_off_curve(np.eye(2), LABELS), ERROR_RATES, ERROR_RATES),
        ),
        (build_group_chart, (COMPARISON, FairnessMetric.MISSED)),
        (build_weights_chart, (["a", "b"], np.array([0.0, 1.0]), LABELS > 0, 0.5)),
        (build_calibration_chart, ((CalibrationBin(0.3, RATE),),)),
        (build_head_count_chart, (COUNTS[0], TIERS)),
        (build_holdout_chart, ({"model": Estimate(0.5, 0.4, 0.6)},)),
    ],
)
def test_encoded_fields_are_columns_of_the_data(build_chart, arguments):
    spec = build_chart(*arguments).to_dict(validate=False)
    for layer in spec["layer"]:
        columns = spec["datasets"][(layer.get("data") or spec["data"])["name"]][0].keys()
        channels = [*layer["encoding"].values(), *layer["encoding"].get("tooltip", [])]
        fields = {item["field"] for item in channels if isinstance(item, dict) and "field" in item}
        assert fields
        assert fields <= columns
