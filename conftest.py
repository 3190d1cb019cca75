import os

import pytest


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """With KUBEMESH_NO_SKIPS set, as in CI, a skipped test is a failed one."""
    report = yield
    if report.skipped and os.environ.get("KUBEMESH_NO_SKIPS"):
        report.outcome = "failed"
    return report
