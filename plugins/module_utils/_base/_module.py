"""The edge of every module: helpers raise, and this turns that into a message."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Callable

from ansible.module_utils.basic import AnsibleModule

from . import _secrets
from ._data import Vars
from ._errors import KubemeshError
from ._paths import DEFAULT_DATA_DIR

DATA_DIR = {"data_dir": {"type": "path", "default": DEFAULT_DATA_DIR}}
# Text, not a map: Ansible would blank each value of a map wherever it occurs in the result.
ENVIRONMENT = {"environment": {"type": "str", "no_log": True}}


def run_module(
    work: Callable[[Vars, bool], Mapping[str, object]],
    options: Vars,
    supports_check_mode: bool = True,
    **constraints: Any,
) -> None:
    """Call `work(arguments, check_mode)` and exit with its result."""
    module = AnsibleModule(argument_spec=options, supports_check_mode=supports_check_mode, **constraints)
    try:
        result = work(module.params, module.check_mode)
    except KubemeshError as error:
        module.fail_json(msg=_secrets.blanked(str(error)), **error.details)
    except OSError as error:
        module.fail_json(msg=_secrets.blanked(str(error)))
    module.exit_json(**{"changed": False, **result})
