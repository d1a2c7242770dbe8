"""Stages, and sheets of decisions out and back."""

import io
import subprocess
import sys
import zipfile
from dataclasses import replace

import numpy as np
import openpyxl
import pytest

from benchmarks.drivers.product import ROOT
from core.auth.users import User, UserRole
from core.errors import (
    AccessDeniedError,
    ConflictError,
    InvalidInputError,
    RoundLockedError,
)
from core.i18n import LANGUAGES, use_language
from core.ingestion.decision_sheets import DecisionFiles
from core.ingestion.readers.sheet import Upload
from core.policy.decision_import import ConflictResolution, RowStatus
from core.policy.review_queue import QueueFilter
from core.policy.rules import Rule
from core.policy.stages import STAGE_LABELS, Stage
from core.reporting.stages import build_progress_table, build_stage_columns
from core.services import (
    applicants,
    corrections,
    decision_import,
    decisions,
    erasure,
    new_year,
    review,
    rules,
    stages,
    student_facts,
    student_search,
)
from core.services.decision_import import ImportOptions
from core.services.decision_sheets import SheetGrouping, export_decision_sheets
from core.storage import audit_log, codec
from core.storage.records import training
from core.storage.records.decisions import Decision, DecisionType
from core.storage.records.fact_sources import FACT_SOURCES
from core.storage.workspace import Workspace

pytestmark = pytest.mark.slow

ANALYST = User("analyst", UserRole.ANALYST)
FINAL_OPTIONS = ImportOptions(Stage.FINAL, "tier", "why")


@pytest.fixture
def cases(study):
    """Applicants of one college for whom the lowest tier is suggested."""
    roster = review.get_roster(ANALYST, study)
    colleges = roster.cohort.table.colleges[roster.suggested_tier == 0]
    return [roster.get_case(row) for row in colleges.index[colleges == colleges.mode()[0]]]


@pytest.fixture
def member(cases):
    return User("counsellor", UserRole.MEMBER, cases[0].college)


def read_rows(study, rows, *, file_name="panel.csv"):
    lines = ["Student ID,tier,why", *(",".join(row) for row in rows)]
    upload = Upload(file_name, "\n".join(lines).encode())
    return decision_import.read_decision_files(ANALYST, study, [upload])


def record_stage_decision(
    study, case, tier, stage=Stage.FINAL, *, user=ANALYST, reason="Home visit"
):
    history = decisions.get_decision_history(ANALYST, study, case.student_id, stage=stage)
    decisions.record_decision(
        user,
        study,
        case.student_id,
        case.tiers[tier],
        expected_revision=history[-1].number if history else 0,
        reason=reason,
        stage=stage,
    )


def export_workbooks(user, study, stage, grouping=SheetGrouping.COLLEGE):
    with zipfile.ZipFile(
        io.BytesIO(export_decision_sheets(user, study, stage, grouping))
    ) as zipped:
        return {
            name: openpyxl.load_workbook(io.BytesIO(zipped.read(name)))
            for name in zipped.namelist()
        }


def fill_workbook(study, workbook, entries):
    for row in workbook.worksheets[0].iter_rows():
        if row[0].value in entries:
            for cell, value in zip(row[-3:-1], entries[row[0].value], strict=True):
                cell.value, cell.data_type = value, "s"
    workbook.save(output := io.BytesIO())
    upload = Upload("filled.xlsx", output.getvalue())
    return decision_import.read_decision_files(ANALYST, study, [upload])


def test_only_the_final_stage_counts(study, cases, member):
    with pytest.raises(InvalidInputError) as error:
        record_stage_decision(study, cases[0], 2, Stage.CLASS)
    assert error.value.identifier == "stages_disabled"
    assert review.get_review_queue(member, study, QueueFilter()).stages is None

    stages.set_stages_enabled(ANALYST, study, True)
    record_stage_decision(study, cases[0], 2, Stage.CLASS, user=member)
    record_stage_decision(study, cases[0], 2, Stage.COLLEGE, user=member, reason="")
    with pytest.raises(AccessDeniedError):
        record_stage_decision(study, cases[0], 2, user=member)
    assert not review.get_case(ANALYST, study, cases[0].student_id).revision
    assert new_year.preview_new_year(ANALYST, study).label_counts.sum() == 0

    record_stage_decision(study, cases[0], 2, reason="")
    assert decisions.get_decision_history(ANALYST, study)[-1].body.reason == "Home visit"
    assert new_year.preview_new_year(ANALYST, study).label_counts.tolist() == [0, 0, 1]


def test_queue_and_progress_follow_the_stages(study, cases, member):
    stages.set_stages_enabled(ANALYST, study, True)
    record_stage_decision(study, cases[0], 2, Stage.CLASS)
    record_stage_decision(study, cases[1], 0, Stage.COLLEGE)

    def get_ids(**fields):
        queue = review.get_review_queue(member, study, QueueFilter(**fields))
        return queue.roster.cohort.table.ids[queue.rows].tolist()

    assert get_ids(is_disputed=True) == get_ids(latest_stages=(0,)) == [cases[0].student_id]
    assert get_ids(latest_stages=(1,)) == [cases[1].student_id]
    queue = review.get_review_queue(member, study, QueueFilter(is_disputed=True))
    columns = build_stage_columns(queue, queue.rows)
    assert (columns["Class proposal"][0], columns["Disagreement"][0]) == (cases[0].tiers[2], "Yes")
    progress = build_progress_table(queue.roster.cohort.table, queue.stages)
    count = len(queue.roster)
    assert progress.iloc[:, -5:].sum().tolist() == [count, count - 2, count - 1, count, 1]


def test_batch_skips_a_student_with_another_tier_at_an_earlier_stage(study):
    stages.set_stages_enabled(ANALYST, study, True)
    roster = review.get_roster(ANALYST, study)
    cases = [
        roster.get_case(row) for row in np.flatnonzero(roster.is_clear & (roster.rule_tier < 1))
    ]
    record_stage_decision(study, cases[0], (cases[0].suggested_tier + 1) % 3, Stage.CLASS)
    tiers = {case.student_id: case.suggested_tier_name for case in cases[:2]}
    assert decisions.confirm_clear_cases(ANALYST, study, tiers) == 1


def test_each_workbook_holds_only_its_class_as_text(study):
    table = training.read_required(study, training.TABLE)
    frame = table.frame.assign(**{table.name_column: "=1+1"})
    study.write(training.TABLE, replace(table, frame=frame, class_choice="gender"))
    table = applicants.get_applicants(ANALYST, study)
    expected = {frozenset(ids) for _key, ids in table.ids.groupby([table.colleges, table.classes])}
    actual = set()
    for workbook in export_workbooks(ANALYST, study, Stage.FINAL, SheetGrouping.CLASS).values():
        sheet, tier_sheet = workbook.worksheets
        rows = list(sheet.iter_rows(min_row=sheet[sheet.freeze_panes].row))
        actual.add(frozenset(row[0].value for row in rows))
        assert {(row[1].value, row[1].data_type) for row in rows} == {("=1+1", "s")}
        (validation,) = sheet.data_validations.dataValidation
        assert all(row[-3].coordinate in validation and row[-3].value is None for row in rows)
        assert tuple(cell.value for cell in tier_sheet["A"]) == table.tiers
    assert actual == expected


@pytest.mark.parametrize("language", LANGUAGES)
def test_every_row_of_every_class_sheet_is_read_back(study, language):
    table = applicants.get_applicants(ANALYST, study)
    entries = dict.fromkeys(table.ids, (table.tiers[2], "父亲患病：需长期治疗"))
    with use_language(language):
        workbooks = export_workbooks(ANALYST, study, Stage.FINAL, SheetGrouping.CLASS).values()
        options = ImportOptions(Stage.FINAL, str(STAGE_LABELS[Stage.FINAL]))
    sheets = [fill_workbook(study, workbook, entries).sheets[0] for workbook in workbooks]
    files = DecisionFiles(tuple(sheets), ())
    assert decision_import.import_decisions(ANALYST, study, files, options) == len(table)


def test_round_trip_is_idempotent_and_a_blank_never_erases(study, cases, member):
    stages.set_stages_enabled(ANALYST, study, True)
    record_stage_decision(study, cases[0], 1, Stage.CLASS)
    record_stage_decision(study, cases[1], 1, Stage.CLASS)
    (workbook,) = export_workbooks(member, study, Stage.CLASS).values()
    tiers, options = cases[0].tiers, ImportOptions(Stage.CLASS, "Class proposal")
    entries = {cases[1].student_id: (tiers[2], "=1+1"), cases[2].student_id: (tiers[0], "")}
    files = fill_workbook(study, workbook, entries)
    assert decision_import.import_decisions(member, study, files, options) == 2
    history = decisions.get_decision_history(member, study, stage=Stage.CLASS)
    assert [(entry.student_id, entry.body.tier, entry.body.reason) for entry in history[2:]] == [
        (student_id, *entry) for student_id, entry in entries.items()
    ]
    assert (history[2].body.previous_tier, history[2].body.source_file) == (tiers[1], "filled.xlsx")
    assert "filled.xlsx" in str(audit_log.get_entries(study, audit_log.ACTIONS)[-1].body)
    contents = study.path.read_bytes()
    assert decision_import.import_decisions(member, study, files, options) == 0
    assert study.path.read_bytes() == contents


@pytest.mark.parametrize(("resolution", "expected_tier"), [("keep", 1), ("replace", 2)])
def test_decision_since_the_export_is_a_conflict(study, cases, member, resolution, expected_tier):
    (workbook,) = export_workbooks(member, study, Stage.FINAL).values()
    entries = {case.student_id: (case.tiers[2], "Panel") for case in cases[:2]}
    files, options = (
        fill_workbook(study, workbook, entries),
        ImportOptions(Stage.FINAL, "Final decision"),
    )
    digest = decision_import.preview_decision_import(member, study, files, options).digest
    record_stage_decision(study, cases[0], 1)
    for expected_digest, identifier in (digest, "preview_outdated"), (None, "unresolved_conflicts"):
        with pytest.raises(ConflictError) as error:
            decision_import.import_decisions(
                member, study, files, options, expected_digest=expected_digest
            )
        assert error.value.identifier == identifier
    assert len(decisions.get_decision_history(ANALYST, study)) == 1
    options = replace(options, resolution=ConflictResolution(resolution))
    decision_import.import_decisions(member, study, files, options)
    decided = [review.get_case(ANALYST, study, case.student_id).decided_tier for case in cases[:2]]
    assert decided == [expected_tier, 2]


def test_preview_names_every_faulty_row_and_nothing_is_written(study, cases, member):
    ids, (low, _middle, high) = [case.student_id for case in cases], cases[0].tiers
    rules.save_rule(ANALYST, study, Rule("Listed", high, None, (ids[3],)))
    table = applicants.get_applicants(ANALYST, study)
    record_stage_decision(study, cases[5], 1)
    expected = [
        ((ids[0].lower(), low.upper(), ""), RowStatus.NEW),
        (("X999", low, ""), RowStatus.UNKNOWN_STUDENT),
        ((table.ids[table.colleges != member.college].iloc[0], low, ""), RowStatus.UNKNOWN_STUDENT),
        ((ids[1], low, ""), RowStatus.REPEATED_STUDENT),
        ((ids[1], high, "Ill"), RowStatus.REPEATED_STUDENT),
        ((ids[2], high[:-1], "Ill"), RowStatus.UNKNOWN_TIER),
        ((ids[3], low, "Ill"), RowStatus.BELOW_RULE),
        ((ids[4], high, ""), RowStatus.MISSING_REASON),
        ((ids[5], high, "Ill"), RowStatus.CONFLICT),
        ((ids[0], "", ""), RowStatus.BLANK),
    ]
    files, contents = read_rows(study, [row for row, _status in expected]), study.path.read_bytes()
    preview = decision_import.preview_decision_import(member, study, files, FINAL_OPTIONS)
    assert preview.plan.status.tolist() == [status for _row, status in expected]
    assert preview.build_problem_table()["Row"].tolist() == list(range(3, 11))
    with pytest.raises(InvalidInputError) as error:
        decision_import.import_decisions(member, study, files, FINAL_OPTIONS)
    assert error.value.identifier == "invalid_decision_rows"
    assert study.path.read_bytes() == contents


def test_offices_own_sheet_with_a_title_and_signatures(study, cases):
    lines = ["2026年家庭经济困难学生认定汇总表,,,,", "序号,学号,班级评议,院系审核,理由"]
    lines += [
        f"{n},{case.student_id},{case.tiers[2]},{case.tiers[1]},父亲患病"
        for n, case in enumerate(cases)
    ]
    upload = Upload("汇总.csv", "\r\n".join([*lines, "负责人签字：,,,,"]).encode("gbk"))
    files = decision_import.read_decision_files(ANALYST, study, [upload])
    options = ImportOptions(Stage.COLLEGE, "院系审核", "理由")
    assert decision_import.import_decisions(ANALYST, study, files, options) == len(cases)
    assert stages.has_stages(ANALYST, study)
    history = decisions.get_decision_history(ANALYST, study, stage=Stage.COLLEGE)
    assert {(entry.body.tier, entry.body.reason) for entry in history} == {
        (cases[0].tiers[1], "父亲患病")
    }


def test_import_obeys_the_lock_and_the_members_stages(study, cases, member):
    files = read_rows(study, [(cases[0].student_id, cases[0].tiers[0], "")])
    stages.set_stages_enabled(ANALYST, study, True)
    with pytest.raises(AccessDeniedError):
        decision_import.import_decisions(member, study, files, FINAL_OPTIONS)
    decisions.lock_round(ANALYST, study)
    with pytest.raises(RoundLockedError):
        decision_import.import_decisions(ANALYST, study, files, FINAL_OPTIONS)


def test_field_encoder_equals_the_codec():
    decision = Decision(
        "a", None, "a", "b", DecisionType.CHANGED, "", "m", ((0.0, 1.0), (5.0, 0.0))
    )
    encode_copy = codec.make_field_encoder(decision, "reason")
    assert encode_copy("患病") == codec.encode_value(replace(decision, reason="患病"))


def test_facts_name_their_source_file_and_corrections(study, cases):
    case = cases[0]
    table = replace(case.table, frame=case.table.frame.assign(income_family=1234.5))
    applicants.add_applicants(ANALYST, study, table, confirmed=True, file_names=["late.csv"])
    corrections.correct_fact(ANALYST, study, case.student_id, case.table.name_column, "Li Na")
    case = review.get_case(ANALYST, study, case.student_id)
    facts = {
        fact.column.name: fact for fact in student_facts.get_stored_facts(ANALYST, study, case)
    }
    assert len(facts) == len(case.table.columns) - 1
    income = facts["income_family"]
    assert (income.value, income.source_files) == (1234.5, ("late.csv",))
    assert [name for name in facts if facts[name].source_files == ("late.csv",)] == [
        "income_family"
    ]
    assert [name for name in facts if facts[name].corrections] == [case.table.name_column]


def test_erasure_covers_every_stage_and_file_name(study, cases):
    erased, other = cases[:2]
    file_name = f"{erased.student_id}.csv"
    table = replace(erased.table, frame=erased.table.frame.assign(income_family=1234.5))
    applicants.add_applicants(ANALYST, study, table, confirmed=True, file_names=[file_name])
    rows = [(case.student_id, case.tiers[2], f"Like {erased.student_id}") for case in cases[:2]]
    for stage in Stage:
        files = read_rows(study, rows, file_name=file_name)
        decision_import.import_decisions(ANALYST, study, files, replace(FINAL_OPTIONS, stage=stage))
    workspace = Workspace.from_directory(study.path.parent)
    matches = student_search.find_student_matches(ANALYST, workspace, study, erased.student_id)
    erasure.erase_student(ANALYST, workspace, matches)
    assert erased.student_id.encode() not in study.path.read_bytes()
    assert all(
        erased.student_id not in source.cells["student"].tolist()
        for source in study.read(FACT_SOURCES)
    )
    for stage in Stage:
        (entry,) = decisions.get_decision_history(ANALYST, study, stage=stage)
        assert (entry.student_id, entry.body.reason) == (other.student_id, "Like […]")


KILLED_IMPORT = """
import os, sys
from pathlib import Path
from core.auth.users import get_local_user
from core.ingestion.readers.sheet import Upload
from core.policy.stages import Stage
from core.services import decision_import
from core.storage.study import Study

user, study = get_local_user(), Study.open(Path(sys.argv[1]))
files = decision_import.read_decision_files(user, study, [Upload.from_path(Path(sys.argv[2]))])
options = decision_import.ImportOptions(Stage.CLASS, "tier", "why")
decision_import.import_decisions(user, study, files, options, on_progress=lambda _: os._exit(9))
"""


def test_killed_import_writes_nothing_and_the_command_completes_it(study, cases, tmp_path):
    path = tmp_path / "panel.csv"
    rows = [f"{case.student_id},{case.tiers[2]},Ill" for case in cases]
    path.write_text("\n".join(["student_id,tier,why", *rows]))
    command = [sys.executable, "-c", KILLED_IMPORT, study.path, path]
    assert subprocess.run(command, cwd=ROOT, check=False).returncode == 9
    study.verify()
    assert not stages.has_stages(ANALYST, study)

    command = [sys.executable, ROOT, "decisions", "import", path, "--study", study.path]
    command += ["--column", "tier", "--reason-column", "why", "--stage", "class"]
    for flags, expected_count in ([], 0), (["--yes"], len(cases)):
        output = subprocess.run([*command, *flags], check=True, capture_output=True).stdout
        assert output.startswith(f"{len(cases)} ".encode())
        assert (
            len(decisions.get_decision_history(ANALYST, study, stage=Stage.CLASS)) == expected_count
        )
