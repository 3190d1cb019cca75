"""Reports every problem of the inventory at once, contacting no host."""

from __future__ import annotations

from ansible.plugins.loader import module_loader

from ..plugin_utils import _inventory
from ..plugin_utils._action import Action, Vars, inventory_of, registered
from ..plugin_utils._errors import refusal

NEEDED_MODULES = ("ansible.posix.sysctl",)


class ActionModule(Action):
    def work(self, args: Vars, task_vars: Vars) -> Vars:
        results = registered(task_vars, task_vars["ansible_play_batch"], "__rke2_settings")
        inventory = inventory_of(task_vars, self._templar, results)
        problems = _inventory.problems(inventory)
        missing = [name.rpartition(".")[0] for name in NEEDED_MODULES if not module_loader.has_plugin(name)]
        if missing:
            problems.append(
                f"The controller lacks the collections {', '.join(missing)}. Run `pip install ansible`, which has "
                f"them, or `ansible-galaxy collection install {' '.join(missing)}`."
            )
        if inventory.servers and not inventory.settings:
            problems.append(f"No host of this play is in {inventory.servers_group} or {inventory.agents_group}.")
        strategy = self._task.get_play().strategy
        if not strategy.endswith(("linear", "debug")):
            problems.append(f'The strategy is "{strategy}", under which servers could restart together. Use linear.')
        if problems:
            return {"failed": True, "msg": refusal(problems)}
        counts = f"servers: {len(inventory.servers)}, agents: {len(inventory.agents)}"
        return {
            "lines": [f"The inventory is valid ({counts}).", *_inventory.notes(inventory)],
            "other_servers": [name for name in inventory.servers if name not in inventory.settings],
            "gpu_hosts": inventory.gpu_hosts,
            "data_dir": inventory.leading.data_dir,
        }
