"""What Ansible's default callback prints of an action's result."""

from __future__ import annotations

import contextlib
from typing import Any

from ansible import constants
from ansible.errors import AnsibleActionFail, AnsibleError

from ...module_utils._base._data import Vars


class _Failure(AnsibleActionFail):
    omit_exception_key = True

    @property
    def message(self) -> str:
        """Ansible's own would drop the line end."""
        return str(self._result["msg"])


def _is_yaml() -> bool:
    for name in ("default", "ansible.builtin.default"):
        with contextlib.suppress(AnsibleError):
            if constants.config.get_config_value("result_format", plugin_type="callback", plugin_name=name) == "yaml":
                return True
    return False


def readable(lines: list[str]) -> str | list[str]:
    """The form that the default callback shows best: its YAML folds a list's items, its JSON escapes line ends."""
    return "\n".join(lines) if _is_yaml() else lines


def printed(lines: list[str]) -> Vars:
    """The part of a result that Ansible prints without -v."""
    return {"msg": readable(lines), "_ansible_verbose_always": True} if lines else {}


def published(stats: Vars) -> Vars:
    """The part of a result that does what set_stats does. Beside `printed`, it would be printed too."""
    return {"ansible_stats": {"data": stats, "aggregate": False, "per_host": False}}


def said_once(result: Vars, task: Any, task_vars: Vars) -> Vars:
    """From 2.19 on, Ansible prints a failure a second time, around an excerpt of the task, unless it is raised so.

    Among JSON results, that second print is the readable one. A raised failure also passes by a task's conditions.
    """
    ours = task_vars.get("ansible_collection_name") == "kubemesh.cluster"
    shown = result.get("failed") and result.get("msg") and not (task.no_log or task.failed_when or task.until)
    if not (ours and shown and _is_yaml()):
        return result
    result = {**result, "msg": f"{result['msg']}\n"}  # YAML folds text that has no line end
    if not hasattr(AnsibleActionFail, "omit_exception_key"):
        return result
    raise _Failure(result={key: value for key, value in result.items() if key not in ("exception", "invocation")})
