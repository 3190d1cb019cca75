"""The groups that make up the cluster, and variables that speak for a whole group."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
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


def of_host(variables: Mapping[str, Any], host: str, name: str) -> Any:
    hostvars = variables.get("hostvars")
    return hostvars[host].get(name) if hostvars is not None and name in hostvars.raw_get(host) else None


def value(variables: Mapping[str, Any], template: Callable[[Any], Any], hosts: Sequence[str], name: str) -> Any:
    """The play's own value, and else that of the first of `hosts` which has one.

    A task that runs once does so as some host of the play, and that is seldom the one whose group_vars are meant.
    """
    own, current = template(variables[name]) if name in variables else None, variables.get("inventory_hostname")
    if own is not None and not (current and own == of_host(variables, current, name)):
        return own
    return next((found for host in hosts if (found := of_host(variables, host, name)) is not None), own)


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
