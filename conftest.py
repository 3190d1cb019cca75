import os
from pathlib import Path

import pytest


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """With KUBEMESH_NO_SKIPS set, as in CI, a skipped test is a failed one."""
    report = yield
    if report.skipped and os.environ.get("KUBEMESH_NO_SKIPS"):
        report.outcome = "failed"
    return report


def pytest_collection_modifyitems(config, items):
    if os.environ.get("LAB_RKE2") == "real":
        config.hook.pytest_deselected(items=[item for item in items if item.get_closest_marker("stand_in")])
        items[:] = [item for item in items if not item.get_closest_marker("stand_in")]


@pytest.fixture(scope="session")
def upstream():
    """The folder of upstream's CRDs, chart values and captures."""
    folder = os.environ.get("KUBEMESH_UPSTREAM_DATA")
    if not folder:
        pytest.skip("KUBEMESH_UPSTREAM_DATA is not set")
    return Path(folder)


@pytest.fixture(scope="session")
def real():
    """The folder of upstream's own programs."""
    folder = os.environ.get("LAB_REAL")
    if not folder:
        pytest.skip("LAB_REAL is not set")
    return Path(folder).resolve()


def pytest_runtest_logreport(report):
    """Molecule's teardown buries a failure, so `make test` ends by printing the file that KUBEMESH_FAILURES names."""
    if report.failed and (path := os.environ.get("KUBEMESH_FAILURES")):
        crash = getattr(report.longrepr, "reprcrash", report.longrepr)
        with open(path, "a") as file:
            print(
                f"FAILED {report.nodeid}", *(line[:200] for line in str(crash).splitlines()[:8]), sep="\n  ", file=file
            )
