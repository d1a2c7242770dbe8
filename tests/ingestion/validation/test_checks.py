import numpy as np
import pandas as pd
import pytest

from core.errors import InvalidInputError
from core.ingestion.validation.checks import MIN_TIER_SIZE, check_trainable
from core.ml.splitting import assign_holdout_and_folds, compute_group_ids
from tests.support.files import generate_students, get_findings_by_check
from tests.support.importing import import_frame


@pytest.mark.parametrize(("sizes", "warned"), [([3, 4], True), ([3, 3], False)])
def test_conflicting_applicant_rows_are_reported(sizes, warned):
    duplicates = generate_students().iloc[[0, 0]].assign(tier=None, size=sizes)
    assert (
        "repeated applicants"
        in get_findings_by_check(import_frame(pd.concat([generate_students(), duplicates])))
    ) == warned


@pytest.mark.parametrize(
    ("change", "identifier"),
    [
        (lambda frame: frame.assign(tier="none"), "single_tier"),
        (lambda frame: frame.assign(tier=None), "empty_label_column"),
        (lambda frame: frame.assign(tier=frame.index % 7), "too_many_tiers"),
        (lambda frame: frame.assign(tier=["rare", *frame["tier"][1:]]), "too_few_students"),
        (lambda frame: frame[["id", "tier"]].assign(same=1), "no_predictors"),
        (
            lambda frame: frame.assign(户号=np.where(frame["tier"] == "high", 0, frame.index)),
            "too_few_households",
        ),
    ],
)
def test_untrainable_table_is_rejected(change, identifier):
    with pytest.raises(InvalidInputError) as error:
        check_trainable(import_frame(change(generate_students())).table)
    assert error.value.identifier == identifier


def test_minimum_tier_size_covers_the_holdout_and_folds():
    frame = generate_students()
    frame.loc[: MIN_TIER_SIZE - 1, "tier"] = "rare"
    result = import_frame(frame)
    check_trainable(result.table)
    assert "rare" in get_findings_by_check(result)["rare tier"]
    folds = assign_holdout_and_folds(result.table.labels, compute_group_ids(result.table), seed=0)[
        :MIN_TIER_SIZE
    ]
    assert -1 in folds
    assert len({*folds} - {-1}) >= 4


@pytest.mark.parametrize(("name", "value"), [("means", -3000), ("means", 9e7), ("size", 99)])
def test_implausible_values_are_reported(name, value):
    frame = generate_students()
    assert "implausible" not in get_findings_by_check(import_frame(frame))
    frame.loc[0, name] = value
    assert name in get_findings_by_check(import_frame(frame))["implausible"]
