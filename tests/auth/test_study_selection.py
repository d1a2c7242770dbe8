from core.auth.study_selection import StudySelections
from core.auth.users import User, UserRole
from core.storage.workspace import Workspace

CHAIR, DEAN = User("Chair", UserRole.MEMBER), User("Dean", UserRole.MEMBER)


def test_new_study_changes_no_other_users_default_even_after_a_restart(tmp_path, analyst):
    workspace = Workspace.from_directory(tmp_path)
    selections = StudySelections(workspace)
    selections.select(CHAIR, "autumn")
    selections.select(analyst, "new")
    for instance in selections, StudySelections(workspace):
        defaults = [
            instance.get_default(user, ["new", "autumn"]) for user in (CHAIR, DEAN, analyst)
        ]
        assert defaults == ["autumn", "autumn", "new"]


def test_default_is_the_latest_study_if_no_selected_one_exists(tmp_path):
    selections = StudySelections(Workspace.from_directory(tmp_path))
    selections.select(CHAIR, "deleted")
    assert selections.get_default(CHAIR, ["latest", "earlier"]) == "latest"
    assert selections.get_default(CHAIR, []) is None
