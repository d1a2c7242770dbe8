import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings

SHARED = Path(__file__).resolve().parents[2] / "shared"

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of real tables and sample files that sits beside the checkout."""
    if not (SHARED / "data").is_dir():
        pytest.skip("../shared is absent: its real tables may not be redistributed")
    return SHARED


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Derive markers from fixtures, before `-m` selects by them."""
    markers = {"browser": "browser", "shared": "real_tables", "trained_path": "slow"}
    for item in items:
        for fixture, marker in markers.items():
            if fixture in item.fixturenames:
                item.add_marker(marker)
        if not any(map(item.get_closest_marker, ("browser", "real_tables", "slow"))):
            item.add_marker("quick")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """CI has the browser and the real tables, so there a skip means that something is broken."""
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"Skipped in CI: {report.longrepr}"
    return report


@pytest.fixture(scope="session")
def trained_path(tmp_path_factory):
    """A small study of the synthetic cohort, with applicants, trained once for the whole run."""
    from benchmarks.drivers.studies import train_synthetic_study

    return train_synthetic_study(tmp_path_factory.mktemp("trained") / "small.tierwise").path


@pytest.fixture
def study(trained_path, tmp_path):
    """A copy of the small trained study that the test may change."""
    from core.storage.study import Study

    return Study.open(Path(shutil.copy(trained_path, tmp_path)))


@pytest.fixture
def analyst():
    from core.auth.users import User, UserRole

    return User("analyst", UserRole.ANALYST)
