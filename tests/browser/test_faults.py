"""A decision behind the TLS proxy, across an expired sign-in and on a full disk."""

import resource
import shutil
import time
import zipfile
from pathlib import Path

import pytest
from playwright.sync_api import expect

from benchmarks.drivers import product
from benchmarks.drivers.browsing import open_screen, wait_until_idle
from benchmarks.drivers.clients import create_accounts
from core.auth.accounts import Accounts
from core.auth.users import User, UserRole, get_local_user
from core.queries import cohorts
from core.services import decisions
from core.storage.study import Study
from core.storage.workspace import Workspace
from tests.browser.test_access import sign_in
from tests.support import proxy

REASON = "Home visit in September"


@pytest.fixture(scope="module")
def study(trained_path, tmp_path_factory):
    return Study.open(Path(shutil.copy(trained_path, tmp_path_factory.mktemp("faults"))))


@pytest.fixture(scope="module")
def address(browser, study):
    create_accounts(
        study.path.parent, User("Chair", UserRole.MEMBER), User("Dean", UserRole.MEMBER)
    )
    with product.start_server(study.path.parent) as server_address:
        yield server_address


def fill_decision(page, address, study, row_index):
    """Sign in and fill one applicant's form without saving. Returns their identifier."""
    student_id = cohorts.get_applicant_table(study).ids[row_index]
    page.goto(f"{address}/students?study={study.name}&student={student_id}")
    sign_in(page, "Chair")
    wait_until_idle(page)
    page.get_by_role("textbox", name="Reason").fill(REASON)
    page.get_by_test_id("stForm").get_by_test_id("stRadio").locator("label").last.click()
    return student_id


def assert_decision_saves(page, study, student_id):
    assert not decisions.get_decision_history(get_local_user(), study, student_id)
    page.get_by_role("button", name="Save decision").click()
    expect(page.get_by_text(f"” for {student_id}")).to_be_visible()
    (entry,) = decisions.get_decision_history(get_local_user(), study, student_id)
    expected_tier = cohorts.get_applicant_table(study).tiers[-1]
    assert (entry.user_name, entry.body.tier, entry.body.reason) == ("Chair", expected_tier, REASON)


def expire_and_sign_in(page, study, user_name):
    accounts = Accounts.from_workspace(Workspace.from_directory(study.path.parent))
    with accounts.transaction() as connection:
        connection.execute("UPDATE sign_ins SET expires = ?", (time.time(),))
    notice = page.locator("#expired")
    expect(notice).to_contain_text("Your sign-in has expired")
    expect(page.get_by_test_id("stMain")).to_be_hidden()
    with page.expect_popup() as popup:
        notice.get_by_role("link", name="Sign in").click()
    sign_in(popup.value, user_name)
    expect(popup.value.get_by_text(f"{user_name}, member")).to_be_visible()
    popup.value.close()
    expect(notice).to_be_hidden()
    wait_until_idle(page)


def test_sign_in_decision_and_download_work_behind_nginx(address, study, new_page, tmp_path):
    page = new_page(ignore_https_errors=True)
    with proxy.run_nginx(address, proxy.create_certificate(tmp_path), tmp_path) as port:
        student_id = fill_decision(page, f"https://127.0.0.1:{port}", study, 0)
        assert_decision_saves(page, study, student_id)
        open_screen(page, "Documents")
        with page.expect_download() as download:
            page.get_by_role("button", name="Download the workbook").click()
        with zipfile.ZipFile(download.value.path()) as workbook:
            assert REASON.encode() in workbook.read("xl/sharedStrings.xml")


def test_expired_sign_in_keeps_unsaved_input_for_the_same_user_only(address, study, page):
    student_id = fill_decision(page, address, study, 1)
    expire_and_sign_in(page, study, "Chair")
    assert_decision_saves(page, study, student_id)

    wait_until_idle(page)
    page.get_by_role("textbox", name="Reason").fill(REASON)
    expire_and_sign_in(page, study, "Dean")
    expect(page.get_by_role("textbox", name="Reason")).to_have_value("")


def test_full_disk_reports_the_cause_and_keeps_unsaved_input(address, study, page):
    student_id = fill_decision(page, address, study, 5)
    server_pid = product.SERVERS[address].process.pid
    limits = resource.prlimit(server_pid, resource.RLIMIT_FSIZE)
    resource.prlimit(server_pid, resource.RLIMIT_FSIZE, (1, limits[1]))
    try:
        page.get_by_role("button", name="Save decision").click()
        expect(page.get_by_text("the disk is full")).to_be_visible()
        wait_until_idle(page)
    finally:
        resource.prlimit(server_pid, resource.RLIMIT_FSIZE, limits)
    study.verify()
    assert_decision_saves(page, study, student_id)
