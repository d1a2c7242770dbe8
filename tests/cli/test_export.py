from typer.testing import CliRunner

from core.cli import export
from core.errors import InvalidInputError
from tests.services.test_documents import decide_all, read_sheet
from tests.services.test_templates import OPTIONS, build_template, read_rows
from tests.support.errors import raises_user_error


def run_export(study, kind, output_path, *options):
    arguments = [kind, "--study", study.path, "--output", output_path, *options]
    result = CliRunner().invoke(export.export_app, [*map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def test_commands_write_their_files_and_never_replace_an_input(study, analyst, tmp_path):
    roster = decide_all(analyst, study, skipped_count=110)
    tiers, output_path = roster.cohort.tiers, tmp_path / "output.xlsx"
    dates = "--from", "2027-03-01", "--to", "2027-03-05"
    run_export(study, "notice", output_path, "--contact", "Room 12", *dates)
    notice = read_sheet(output_path.read_bytes(), "Public notice", "College")
    assert len(notice) == (roster.decided_tier > 0).sum()
    for kind in ("summary", "changes"):
        run_export(study, kind, output_path)
    run_export(study, "letters", tmp_path / "letters.html")
    assert (tmp_path / "letters.html").read_text(encoding="utf-8").count("<h1>") == 10

    template_path, data = tmp_path / "form.xlsx", build_template(["S01020", "X1"])
    template_path.write_bytes(data)
    options = ["--template", template_path, "--id", "学号", "--fill", "等级=tier"]
    options += [f"--tier={tier}={value}" for tier, value in zip(tiers, OPTIONS, strict=True)]
    assert "X1" in run_export(study, "template", output_path, *options)
    assert read_rows(output_path.read_bytes())[0][1] == OPTIONS[roster.decided_tier[-1]]
    with raises_user_error(InvalidInputError, "output_overwrites_input"):
        run_export(study, "template", template_path, *options)
    with raises_user_error(InvalidInputError, "invalid_option_pair"):
        run_export(study, "template", output_path, *options, "--fill", "金额=money")
    assert template_path.read_bytes() == data
