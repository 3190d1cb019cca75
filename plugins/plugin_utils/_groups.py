"""The names of the groups that make up the cluster."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Callable

from . import _spec

VARIABLES = ("rke2_servers_group", "rke2_agents_group")


def names(variables: Mapping[str, Any], template: Callable[[Any], Any]) -> tuple[str, str]:
    """A play's `hosts` sees no inventory variables, so the first host of each group is asked too."""
    servers, agents = (str(_name(variable, variables, template)).strip() for variable in VARIABLES)
    return servers, agents


def slurm_group(variables: Mapping[str, Any], template: Callable[[Any], Any]) -> str:
    return str(_name("sunk_nodes_group", variables, template)).strip()


def slurm_hosts(variables: Mapping[str, Any], template: Callable[[Any], Any]) -> list[str]:
    return sorted(map(str, variables.get("groups", {}).get(slurm_group(variables, template), [])))


def _name(variable: str, variables: Mapping[str, Any], template: Callable[[Any], Any]) -> Any:
    if variables.get(variable):
        return template(variables[variable])
    groups, hostvars = variables.get("groups", {}), variables.get("hostvars")
    default = _spec.default(variable)
    if hostvars is not None:
        for host in dict.fromkeys(hosts[0] for hosts in (groups.get(default), *groups.values()) if hosts):
            if hostvars[host].get(variable):
                return hostvars[host][variable]
            if groups.get(default):
                break
    return default
