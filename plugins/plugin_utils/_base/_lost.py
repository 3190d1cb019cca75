"""A server that is lost while a task of our roles works on it for other hosts.

Ansible would blame the task's own host, and with run_once end the play at once, whatever ignore_unreachable says.
"""

from __future__ import annotations

from typing import Any

from ansible.errors import AnsibleConnectionFailure

from ...module_utils._base._data import Vars


def result(error: AnsibleConnectionFailure, task: Any, connection: Any, task_vars: Vars) -> Vars:
    """An ordinary failure; none, in a loop that has another server to try."""
    if task_vars.get("ansible_collection_name") != "kubemesh.cluster" or not (task.delegate_to or task.run_once):
        raise error
    connection._shell.tmpdir = None  # or Ansible would connect again to remove it
    host = str(task.delegate_to or task_vars["inventory_hostname"])
    goes_on = bool(task.loop_control and task.loop_control.break_when) and not task_vars["ansible_loop"]["last"]
    cause = str(error.message).strip().splitlines()[-1]
    return {"failed": not goes_on, "lost": host, "msg": f"the connection to {host} was lost ({cause})"}
