"""Sums up what a run in check mode would change, and publishes that."""

from __future__ import annotations

from ..module_utils._base._data import Vars
from ..plugin_utils._base import _spec
from ..plugin_utils._base._action import Action
from ..plugin_utils._base._errors import require
from ..plugin_utils._base._variables import Variables
from ..plugin_utils._rke2 import _cluster_access

# Each part's plan, and the tasks that compare on their own.
_PARTS = {
    "nodes": ("__rke2_planned",),
    "Slurm": ("__sunk_planned", "__sunk_nfs", "__sunk_users", "__sunk_repair"),
    "Flux": ("__flux_installed",),
}
_FAIL = "rke2_fail_on_drift"


class ActionModule(Action):
    def work(self, args: Vars, variables: Variables) -> Vars:
        values, problems = variables.read([_FAIL], _cluster_access.spokesman(variables))
        settings = _spec.resolve([_FAIL], values, {})
        require([*problems, *settings.problems])
        hosts = [variables.raw["hostvars"].raw_get(host) for host in variables.raw["ansible_play_hosts"]]
        parts = [part for part, names in _PARTS.items() if any(_differs(own.get(n)) for own in hosts for n in names)]
        result = {
            "ansible_stats": {
                "data": {"kubemesh_drift": {"drift": bool(parts), "parts": parts}},
                "aggregate": False,
                "per_host": False,
            }
        }
        why = f"The cluster differs from the inventory in: {', '.join(parts)}. The plans above say how."
        failure = f"{why} Run site.yml without --check to change it." if parts and settings[_FAIL] else ""
        return {**result, "failure": failure}


def _differs(result: Vars | None) -> bool:
    return bool(result and (result.get("changed") or result.get("shown", {}).get("has_work")))
