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


@pytest.fixture(scope="session")
def upstream():
    """The folder of upstream's CRDs, chart values and captures."""
    folder = os.environ.get("KUBEMESH_UPSTREAM_DATA")
    if not folder:
        pytest.skip("KUBEMESH_UPSTREAM_DATA is not set")
    return Path(folder)
