"""The colleges that a member's account can be limited to."""

from ..auth.users import User
from ..queries.studies import iter_readable_studies
from ..storage.workspace import Workspace


def list_colleges(user: User, workspace: Workspace) -> set[str]:
    user.require_analyst()
    return {
        name
        for _study, table in iter_readable_studies(workspace)
        for name in table.colleges.unique()
    }
