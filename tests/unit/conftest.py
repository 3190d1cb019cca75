import json
import os
from pathlib import Path

import pytest
from ansible.module_utils import basic

try:
    from ansible.module_utils.testing import patch_module_args
except ImportError:  # ansible-core 2.18
    from unittest import mock

    def patch_module_args(args):
        return mock.patch.object(basic, "_ANSIBLE_ARGS", json.dumps({"ANSIBLE_MODULE_ARGS": args}).encode())


@pytest.fixture
def upstream():
    """The folder of upstream's CRDs, chart values and captures."""
    folder = os.environ.get("KUBEMESH_UPSTREAM_DATA")
    if not folder:
        pytest.skip("KUBEMESH_UPSTREAM_DATA is not set")
    return Path(folder)


@pytest.fixture
def run_module(capsys):
    """Run a module's real main() and return the result that it prints."""

    def run(module, args, check_mode=False):
        with patch_module_args({**args, "_ansible_check_mode": check_mode}), pytest.raises(SystemExit):
            module.main()
        return json.loads(capsys.readouterr().out)

    return run
