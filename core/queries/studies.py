"""The studies of a workspace."""

from collections.abc import Iterator

from ..dataset.table import Table
from ..errors import UserError
from ..storage.records import training
from ..storage.study import Study
from ..storage.workspace import Workspace


def iter_readable_studies(workspace: Workspace) -> Iterator[tuple[Study, Table]]:
    """Each study with its table. A damaged study is skipped."""
    for name in workspace.list_study_names():
        try:
            study = workspace.open_study(name)
            table = training.read_required(study, training.TABLE)
        except UserError:
            continue
        yield study, table
