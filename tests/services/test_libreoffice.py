"""Every workbook, as an independent spreadsheet program reads it."""

import shutil
import subprocess
from dataclasses import replace

import openpyxl
import pandas as pd
import pytest

from core.auth.users import get_local_user
from core.i18n import use_language
from core.policy.awards import AwardLimit
from core.reporting.documents.notice import NoticeOptions
from core.reporting.documents.workbook import Worksheet, build_workbook
from core.services import awards, decisions, documents
from tests.services.test_adjustments import CHANGED, DATE, record_test_adjustment
from tests.services.test_documents import MARKUP_TEXTS, decide_all
from tests.services.test_templates import build_template, fill_template

TIMEOUT_SECONDS = 600


pytestmark = pytest.mark.slow


def read_cells(path):
    """Each non-empty cell's value. A formula gives its result."""
    return {
        (sheet.title, cell.coordinate): cell.value
        for sheet in openpyxl.load_workbook(path, data_only=True)
        for row in sheet
        for cell in row
        if cell.value is not None
    }


@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice (soffice) is not installed")
def test_workbooks_keep_their_values_in_libreoffice(study, analyst, tmp_path):
    roster = decide_all(analyst, study)
    plan = replace(
        awards.get_example_plan(get_local_user(), study),
        amounts=(0, 250_050, 500_000),
        overall_limit=AwardLimit(20),
    )
    awards.save_award_plan(analyst, study, plan)
    decisions.lock_round(analyst, study)
    table = roster.cohort.table
    for student_id, reason in zip(table.ids[roster.decided_tier == 0], MARKUP_TEXTS, strict=False):
        record_test_adjustment(study, CHANGED, student_id, table.tiers[1], reason=reason)
    texts = [*MARKUP_TEXTS, "007", "2023-1", "+1", "@SUM(1)", "110101200001011234"]
    files = {"text.xlsx": build_workbook([Worksheet("Text", pd.DataFrame({"=A2": texts}))])}
    files["template.xlsx"] = fill_template(study, build_template(table.ids)).content
    options = NoticeOptions(MARKUP_TEXTS[-2], DATE, DATE, "=1+1")
    files["titled notice.xlsx"] = documents.export_public_notice(analyst, study, options)
    for language in ("en", "zh_CN"):
        with use_language(language):
            for build in (
                documents.export_committee_workbook,
                documents.export_public_notice,
                documents.export_award_list,
                documents.export_summary,
                documents.export_changes,
            ):
                files[f"{build.__name__}-{language}.xlsx"] = build(analyst, study)
    for name, contents in files.items():
        (tmp_path / name).write_bytes(contents)

    output_directory = tmp_path / "converted"
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    subprocess.run(
        [
            "soffice",
            profile,
            "--headless",
            "--convert-to",
            "xlsx",
            "--outdir",
            output_directory,
            *files,
        ],
        cwd=tmp_path,
        check=True,
        timeout=TIMEOUT_SECONDS,
    )
    for name in files:
        expected = read_cells(tmp_path / name)
        assert len(expected) > len(texts)
        assert read_cells(output_directory / name) == expected, name
