import json

import numpy as np
import pytest
from sklearn import metrics

from benchmarks.drivers.product import run_tierwise
from core.demo.cohort import format_csv, generate_cohort
from core.errors import InvalidInputError
from core.ingestion.readers.sheet import Upload
from core.queries import cohorts
from core.services import applicants, evaluation, review
from tests.support.errors import raises_user_error


@pytest.fixture
def frame():
    """Labeled students that the study has not seen."""
    past = generate_cohort(past_count=200, applicant_count=10, seed=5)[0]
    return past.assign(student_id="N" + past["student_id"])


def make_uploads(frame):
    return [Upload("test.csv", format_csv(frame).encode())]


def evaluate_frame(user, study, frame, **options):
    table, _findings = evaluation.read_labeled_files(user, study, make_uploads(frame), **options)
    return evaluation.evaluate_table(user, study, table)


@pytest.mark.slow
def test_command_matches_scikit_learn_and_writes_nothing(study, analyst, frame, tmp_path):
    path, contents = tmp_path / "test.csv", study.path.read_bytes()
    path.write_text(format_csv(frame.rename(columns={"tier": "final"})), encoding="utf-8")
    result = run_tierwise("evaluate", path, "--study", study.path, "--label", "final", "--json")
    assert study.path.read_bytes() == contents
    summary = json.loads(result.stdout)
    table, _findings = applicants.read_applicant_files(analyst, study, make_uploads(frame))
    roster, labels = review.assess_table(analyst, study, table), table.labels
    assert (summary["students"], summary["trained_rows"], summary["related_rows"]) == (200, 0, 0)
    assert (
        summary["confusion_matrix"] == metrics.confusion_matrix(labels, roster.model_tier).tolist()
    )
    assert summary["accuracy"] == pytest.approx(metrics.accuracy_score(labels, roster.model_tier))
    assert summary["mean_cost"] == pytest.approx(
        roster.cost_matrix[labels, roster.model_tier].mean()
    )
    assert summary["at_least"][table.tiers[1]]["roc_auc"] == pytest.approx(
        metrics.roc_auc_score(labels >= 1, 1 - roster.cohort.probabilities[:, 0])
    )


def test_holdout_curves_use_only_the_holdout(study, analyst):
    past = cohorts.get_past_cohort(study)
    inputs = past.labels[past.is_holdout] == 2, past.probabilities[past.is_holdout, 2]
    curve = evaluation.evaluate_holdout_students(analyst, study).curves[1]
    assert curve.average_precision == pytest.approx(metrics.average_precision_score(*inputs))


def test_overlap_with_training_rows_is_counted(study, analyst, frame):
    past = generate_cohort(past_count=900, applicant_count=120)[0]
    frame.iloc[:30] = past.iloc[:30]
    frame.loc[:9, "student_id"] = [f"COPY{index}" for index in range(10)]
    frame.loc[25:29, "income_family"] = 1234
    frame.loc[198:, "tier"] = np.nan
    report = evaluate_frame(analyst, study, frame)
    assert (report.trained_count, report.related_count, report.unlabeled_count) == (25, 5, 2)
    assert report.results.model.errors.student_count == 198


def test_label_option_overrides_the_study_label(study, analyst, frame):
    report = evaluate_frame(analyst, study, frame.assign(final="common"), label="final")
    assert report.results.model.errors.confusion_matrix[0].sum() == len(frame)
    assert report.results.curves == ()


@pytest.mark.parametrize(
    ("changes", "label", "identifier"),
    [
        ({}, "final", "missing_columns"),
        ({}, "income_family", "label_is_model_input"),
        ({"tier": "undecided tier"}, None, "unknown_tier"),
        ({"tier": ""}, None, "no_labeled_rows"),
    ],
)
def test_unusable_labels_are_rejected(study, analyst, frame, changes, label, identifier):
    with raises_user_error(InvalidInputError, identifier):
        evaluate_frame(analyst, study, frame.assign(**changes), label=label)
