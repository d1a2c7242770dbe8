"""Every service against a member, another college's member and an analyst.

A signed-out client has no `User` to call one with: see tests/server/test_routes.py.
"""

import ast
import inspect
import io
import pkgutil
import re
import shutil
from contextlib import AbstractContextManager
from importlib import import_module
from pathlib import Path

import pytest

import core.services
from benchmarks.drivers.product import ROOT
from core.auth.users import User, UserRole, get_local_user
from core.errors import AccessDeniedError, UserError
from core.ml.tuning.space import SearchKind
from core.policy.awards import AwardPlan
from core.policy.costs import make_cost_matrix
from core.policy.review_queue import QueueFilter
from core.policy.rules import Rule
from core.queries import cohorts
from core.services import awards, decisions, review
from core.storage import audit_log
from core.storage.records import training
from core.storage.records.job import Step
from core.storage.records.policy import Scenario
from core.storage.study import Study
from core.storage.workspace import Workspace
from core.training import job
from tests.services import permissions
from tests.support.scanning import extract_all_text


def import_submodules(package):
    modules = pkgutil.iter_modules(package.__path__)
    return {module.name: import_module(f"{package.__name__}.{module.name}") for module in modules}


PUBLIC_FUNCTIONS = {
    f"{module_name}.{name}": function
    for module_name, module in import_submodules(core.services).items()
    for name, function in vars(module).items()
    if inspect.isfunction(function) and function.__module__ == module.__name__ and name[0] != "_"
}
PERMISSIONS = {
    service: (is_allowed, module)
    for module in import_submodules(permissions).values()
    for is_allowed, services in module.SERVICES.items()
    for service in services.split()
}
EXPECTED_ERRORS = {
    "awards.draw_lottery": "no_tie",
    "price_levels.update_price_levels": "no_year_column",
    "price_levels.reset_price_levels": "no_year_column",
}


def get_parameter_names(function):
    return list(inspect.signature(function).parameters)


def test_every_service_that_takes_a_user_has_a_permission():
    services = {
        name
        for name, function in PUBLIC_FUNCTIONS.items()
        if "user" in get_parameter_names(function)
    }
    assert services == set(PERMISSIONS)


def test_every_service_that_takes_a_study_or_workspace_takes_the_user_first():
    for name, function in PUBLIC_FUNCTIONS.items():
        parameter_names = get_parameter_names(function)
        if {"study", "workspace", "path"} & set(parameter_names):
            assert parameter_names[0] == "user", name


def test_screens_and_commands_do_not_read_or_write_records():
    """The import contract allows the types of storage and training, but not their functions."""
    record_methods = {"transaction", "get_cached", "get_metadata", "get_version"}
    assert all(hasattr(Study, name) for name in record_methods)
    violations = []
    for path in (ROOT / "app.py", *ROOT.glob("pages/**/*.py"), *ROOT.glob("core/cli/*.py")):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Attribute) and node.attr in record_methods:
                violations.append((path.name, node.attr))
            elif isinstance(node, ast.ImportFrom) and re.match(
                r"(core\.)?(storage|training)\b(?!\.workspace)", node.module or ""
            ):
                module = import_module(f"core.{node.module.removeprefix('core.')}")
                for alias in node.names:
                    kind = type(getattr(module, alias.name, None)).__name__
                    if alias.name[0].islower() or kind in ("RecordKey", "EventType"):
                        violations.append((path.name, alias.name))
    assert violations == []


class CallContext:
    """A valid value for each common parameter name, all about the first applicant."""

    def __init__(self, study, service):
        self.study, self.service, self.analyst = study, service, get_local_user()
        self.workspace = Workspace.from_directory(study.path.parent)
        self.roster = review.get_roster(self.analyst, study)
        self.row, self.case, self.table = 0, self.roster.get_case(0), self.roster.cohort.table
        self.student_id = self.case.student_id
        self.value, self.values = 900.0, {"income_family": 900.0}
        self.cost_matrix = make_cost_matrix(3, 4)
        self.scenario = Scenario("Bolder", self.cost_matrix)
        self.plan = AwardPlan((0, 250_000, 500_000))
        self.rule = Rule("Listed", self.case.tiers[-1], None, (self.student_id,))
        self.choice, self.queue_filter = training.ColumnChoice(), QueueFilter()
        self.settings = training.read_required(study, training.SETTINGS)
        self.path, self.file_name = self.workspace.get_unused_path("new"), "copy.tierwise"
        self.reason, self.data = "A reason", study.path.read_bytes()
        self.kind, self.steps = SearchKind.ENSEMBLE, [Step.MODEL]
        self.on_progress = lambda step, progress: None
        self.past, self.against, self.percent, self.target_counts = False, 0, 20, [4, 2]

    def get_argument(self, name):
        for module in PERMISSIONS[self.service][1], permissions.base:
            if make_argument := getattr(module, f"make_{name}", None):
                return make_argument(self)
        return getattr(self, name)

    def call_service(self, user):
        """All the text in the service's result."""
        function = PUBLIC_FUNCTIONS[self.service]
        self.name = user.name if self.service.startswith("scenarios") else self.study.name
        arguments = {
            name: self.get_argument(name)
            for name, parameter in list(inspect.signature(function).parameters.items())[1:]
            if parameter.default is parameter.empty or name == "reason"
        }
        result = function(user, **arguments)
        if isinstance(result, AbstractContextManager):
            with result:
                return ""
        return extract_all_text(result)


class FakeProcess:
    """Replaces the job's child process, which would spend seconds on imports."""

    def __init__(self, *arguments, **options):
        self.stdout, self.wait = io.BytesIO(b"started\n"), lambda: None


@pytest.fixture(scope="module")
def nearly_decided_path(trained_path, tmp_path_factory):
    """A study with an award plan, in which only the first applicant is undecided."""
    study = Study.open(Path(shutil.copy(trained_path, tmp_path_factory.mktemp("decided"))))
    table, user = cohorts.get_applicant_table(study), get_local_user()
    with study.transaction():
        awards.save_award_plan(user, study, AwardPlan((0, 250_000, 400_000)))
        for student_id in table.ids[1:]:
            decisions.record_decision(
                user, study, student_id, table.tiers[-1], expected_revision=0, reason="Known"
            )
    return study.path


@pytest.mark.slow
@pytest.mark.parametrize("service", PERMISSIONS)
def test_service_enforces_its_permission(
    service, nearly_decided_path, tmp_path, analyst, monkeypatch
):
    monkeypatch.setattr(job.subprocess, "Popen", FakeProcess)
    study = Study.open(Path(shutil.copy(nearly_decided_path, tmp_path)))
    table, context = training.read_required(study, training.TABLE), CallContext(study, service)
    if service == "documents.export_award_list":
        CallContext(study, "decisions.record_decision").call_service(analyst)
    other_college = next(name for name in context.table.colleges if name != context.case.college)
    member = User("Chair", UserRole.MEMBER)
    other_member = User("Counsellor", UserRole.MEMBER, other_college)
    hidden_ids = set(table.ids[table.colleges != other_college])

    users = member, other_member, analyst
    for user, is_allowed in zip(users, PERMISSIONS[service][0], strict=True):
        contents, text, is_denied = study.path.read_bytes(), "", False
        try:
            text = context.call_service(user)
        except UserError as error:
            is_denied = isinstance(error, AccessDeniedError) or (
                user is other_member and error.identifier == "student_not_found"
            )
            if not is_denied and error.identifier != EXPECTED_ERRORS.get(service):
                raise
        assert is_denied != is_allowed, user
        if is_denied:
            assert study.path.read_bytes() == contents
        if user is other_member:
            assert hidden_ids.isdisjoint(re.findall(r"[\w-]+", text))


def test_batch_confirmation_is_limited_to_the_members_college(study):
    context = CallContext(study, "decisions.confirm_clear_cases")
    college, table = context.case.college, context.table
    context.call_service(User("Counsellor", UserRole.MEMBER, college))
    history = decisions.get_decision_history(context.analyst, study)
    assert (
        set() < {entry.student_id for entry in history} <= set(table.ids[table.colleges == college])
    )


def test_leak_check_finds_identifiers_in_results(study):
    table = cohorts.get_applicant_table(study)
    for service in "review.get_roster", "documents.export_committee_workbook":
        text = CallContext(study, service).call_service(User("Chair", UserRole.MEMBER))
        assert set(table.ids) <= set(re.findall(r"[\w-]+", text))
    assert audit_log.get_entries(study, audit_log.ACTIONS)[-1].user_name == "Chair"
