"""`tierwise studies`."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from ..errors import InvalidInputError
from ..i18n import Message, _, message
from .app import app
from .options import WorkspacePath
lazy from ..auth.users import get_local_user
lazy from ..services import erasure
lazy from ..services.backup import NOT_RECORDED, create_backup, record_backup, restore_backup
lazy from ..services.student_search import find_student_matches
lazy from ..storage.workspace import Workspace, create_atomically

studies_app = typer.Typer(
    help=_("Back up, restore and delete a workspace's studies."), no_args_is_help=True
)
app.add_typer(studies_app, name="studies")

StudyName = Annotated[str, typer.Argument(metavar="NAME", help=_("The study's name."))]
BackupPath = Annotated[Path, typer.Argument(metavar="FILE", help=_("The backup file."))]
SkipConfirmation = Annotated[bool, typer.Option("--yes", help=_("Do not ask first."))]


@studies_app.command("list", help=_("Print the studies' names, the latest first."))
def list_studies(directory: WorkspacePath = None) -> None:
    for name in Workspace.locate(directory).list_study_names():
        print(name)


@studies_app.command(
    "backup", help=_("Save a copy of a study in a new file, even while people work.")
)
def back_up_study(name: StudyName, path: BackupPath, directory: WorkspacePath = None) -> None:
    study = Workspace.locate(directory).open_study(name)
    with create_atomically(path) as temporary_path:
        temporary_path.touch(mode=0o600)
        with temporary_path.open("wb") as output:
            output.write(create_backup(get_local_user(), study))
            output.flush()
            os.fsync(output.fileno())  # a network or removable disk may report a failure only here
    if not record_backup(get_local_user(), study):
        print(NOT_RECORDED, file=sys.stderr)


@studies_app.command("restore", help=_("Add a backup as a new study, and print its name."))
def restore_study(path: BackupPath, directory: WorkspacePath = None) -> None:
    workspace = Workspace.from_directory(directory)
    print(restore_backup(get_local_user(), workspace, path.name, path.read_bytes()).name)


@studies_app.command(
    "erase", help=_("Delete a student from a study, and from the others that have them.")
)
def erase_student(
    name: StudyName,
    student_id: Annotated[
        str, typer.Argument(metavar="STUDENT", help=_("The student's identifier."))
    ],
    only_this_study: Annotated[
        bool, typer.Option("--only", help=_("Leave the student in the other studies."))
    ] = False,
    yes: SkipConfirmation = False,
    directory: WorkspacePath = None,
) -> None:
    workspace = Workspace.locate(directory)
    matches = find_student_matches(
        get_local_user(), workspace, workspace.open_study(name), student_id.strip()
    )
    selected = matches[:1] if only_this_study else [match for match in matches if match.is_likely]
    for match in matches:
        if match in selected:
            print(_("To delete: {student}", student=match.description), file=sys.stderr)
        else:
            print(_("To keep: {student}", student=match.description), file=sys.stderr)
    _confirm_deletion(erasure.describe_student_erasure(selected), yes=yes)
    erasure.erase_student(get_local_user(), workspace, selected)
    print(_("The student was deleted."), file=sys.stderr)


@studies_app.command("delete", help=_("Delete a study with all of its students and decisions."))
def delete_study(
    name: StudyName, yes: SkipConfirmation = False, directory: WorkspacePath = None
) -> None:
    workspace = Workspace.locate(directory)
    workspace.get_study_path(name)
    _confirm_deletion(erasure.describe_study_deletion(name), yes=yes)
    erasure.delete_study(get_local_user(), workspace, name)
    print(_("The study was deleted."), file=sys.stderr)


def _confirm_deletion(consequence: Message, *, yes: bool) -> None:
    print(consequence, file=sys.stderr)
    if not (yes or (sys.stdin.isatty() and typer.confirm(_("Delete for good?"), err=True))):
        raise InvalidInputError(
            "deletion_not_confirmed",
            message("Nothing was deleted. To go ahead without being asked, add --yes."),
        )
