"""Reports every problem of the inventory at once, contacting no host."""

from __future__ import annotations

from ansible.plugins.loader import module_loader

from ..plugin_utils._base._action import Action, Vars, inventory_of, registered
from ..plugin_utils._base._errors import refusal
from ..plugin_utils._rke2.settings import _inventory

NEEDED_MODULES = ("ansible.posix.sysctl",)


class ActionModule(Action):
    def work(self, args: Vars, task_vars: Vars) -> Vars:
        results = registered(task_vars, task_vars["ansible_play_batch"], "__rke2_settings")
        inventory = inventory_of(task_vars, self._templar, results)
        problems = _inventory.problems(inventory)
        own = inventory.settings.get(task_vars["inventory_hostname"])
        slurm = bool(inventory.servers and inventory.slurm.hosts) and _goes_on_to("sunk", task_vars)
        # Imported only when needed, since every run pays for this module's imports.
        if slurm:
            from ..plugin_utils._sunk.settings import _variables as _sunk_variables

            problems += _unsaid(_sunk_variables.checked(task_vars, self._templar, self._loader)[1], problems)
        if own and own.role == "server" and own["flux_git_url"] and _goes_on_to("flux", task_vars):
            from ..plugin_utils._flux import _action as _flux_action

            flux = _flux_action.read(task_vars, self._templar, self._loader)[0]
            problems += _unsaid(_flux_action.install_problems(flux), problems)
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
            "slurm_hosts": inventory.slurm.hosts,
            "slurm": slurm,
            "data_dir": inventory.leading.data_dir,
        }


def _goes_on_to(role: str, task_vars: Vars) -> bool:
    """Only site.yml does, which validate.yml speaks for too."""
    tagged = {"all", role} & set(task_vars["ansible_run_tags"]) and role not in task_vars["ansible_skip_tags"]
    return task_vars.get("__rke2_parts") == "by tags" and bool(tagged)


def _unsaid(found: list[str], said: list[str]) -> list[str]:
    return [problem for problem in found if not any(line.endswith(problem) for line in said)]
