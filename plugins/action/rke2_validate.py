"""Reads every host's settings and reports all problems at once, contacting no host. Run it with no_log."""

from __future__ import annotations

from ..module_utils._base._data import Vars
from ..plugin_utils._addons import ADDONS
from ..plugin_utils._base import _controller_tools, _groups, _variable_names
from ..plugin_utils._base._action import Planner
from ..plugin_utils._base._errors import require
from ..plugin_utils._base._variables import Variables
from ..plugin_utils._rke2.plan import _addon
from ..plugin_utils._rke2.run import _host_settings, _tags
from ..plugin_utils._rke2.run._registers import inventory_of
from ..plugin_utils._rke2.settings import _inventory


class ActionModule(Planner):
    def work(self, args: Vars, variables: Variables) -> Vars:
        servers, agents = map(variables.group, _groups.names(variables.raw, variables.template))
        roles = {**dict.fromkeys(agents, "agent"), **dict.fromkeys(servers, "server")}
        fleet = _host_settings.resolve(ADDONS, roles, variables.of_each_host(self._task))
        inventory = inventory_of(variables, fleet)
        problems = _addon.inventory_problems(ADDONS, inventory)
        own = inventory.settings.get(variables.raw["inventory_hostname"])
        # Only site.yml goes on to Slurm and Flux, and validate.yml speaks for it.
        later = _tags.chosen(variables, ("sunk", "flux")) if args["parts"] == _tags.BY_TAGS else ()
        slurm = bool(inventory.servers and inventory.slurm.hosts) and "sunk" in later
        # Imported only when needed, since every run pays for this module's imports.
        if slurm:
            from ..plugin_utils._sunk.settings import _variables as _sunk_variables

            problems += _unsaid(_sunk_variables.checked(variables, {})[1], problems)
        flux = bool(own and own.role == "server" and own["flux_git_url"]) and "flux" in later
        if flux:
            from ..plugin_utils._flux import _action as _flux_action

            problems += _unsaid(_flux_action.install_problems(_flux_action.read(variables)[0]), problems)
        problems += _controller_tools.collection_problems("ansible.posix", "community.general")
        if inventory.servers and not inventory.settings:
            problems.append(f"No host of this play is in {inventory.servers_group} or {inventory.agents_group}.")
        strategy = self._task.get_play().strategy
        if not strategy.endswith(("linear", "debug")):
            problems.append(f'The strategy is "{strategy}", under which servers could restart together. Use linear.')
        require(problems)
        _variable_names.warn(name for kind in fleet["kinds"] for name in kind["unknown"])
        counts = f"servers: {len(inventory.servers)}, agents: {len(inventory.agents)}"
        return {
            **fleet,
            "lines": [f"The inventory is valid ({counts}).", *_inventory.notes(inventory)],
            "other_servers": [name for name in inventory.servers if name not in inventory.settings],
            "gpu_hosts": inventory.gpu_hosts,
            "slurm_hosts": inventory.slurm.hosts,
            "slurm": slurm,
            "flux": flux,
            "lists": [path for addon in ADDONS for path in addon.lists],
            "data_dir": inventory.leading.data_dir,
        }


def _unsaid(found: list[str], said: list[str]) -> list[str]:
    return [problem for problem in found if not any(line.endswith(problem) for line in said)]
