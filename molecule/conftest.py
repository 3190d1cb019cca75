import shutil

import pytest
from lab_driver import Lab


@pytest.fixture(scope="module")
def lab(request):
    """The running lab of the scenario that the test file belongs to. A file's tests run in order, on one cluster."""
    lab = Lab(request.path.parents[1])
    yield lab
    shutil.rmtree(lab.scratch)
