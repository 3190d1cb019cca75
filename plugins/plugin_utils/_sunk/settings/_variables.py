"""Finding Slurm's variables, wherever in the inventory they were put."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any, Callable

from ansible.errors import AnsibleError

from ..._base import _controller_tools, _groups, _spec, _variable_names
from ..._base._action import Vars, local_files, plain
from ..._base._local_files import LocalFiles
from . import _settings
from ._settings import Settings

_BORROWED = ("cilium_l2_pools", "rke2_kubeconfig_path", "rke2_cluster_name", "rke2_artifacts_dir")


def _first(task_vars: Vars, group: str) -> list[str]:
    return sorted(map(str, task_vars["groups"].get(group, [])))[:1]


def _identities(task_vars: Vars, host: str) -> list[str]:
    """What may tell the host's Node: its observed name if this run has one, and else whatever the inventory says."""
    nodes = task_vars.get("__rke2_planned", {}).get("plan", {}).get("nodes", {})
    name = nodes.get(host, {}).get("name") or _groups.of_host(task_vars, host, "rke2_node_name")
    guesses = [_groups.of_host(task_vars, host, "rke2_node_ip"), _groups.of_host(task_vars, host, "ansible_host"), host]
    return [plain(each).lower() for each in ([name] if name else guesses) if isinstance(each, str)]


def charts_folder(artifacts_dir: str, local: LocalFiles) -> str:
    return os.path.join(local.folder(str(artifacts_dir)), "charts")


def read(
    task_vars: Vars, template: Callable[[Any], Any], local: LocalFiles, downloading: bool = False
) -> tuple[Settings, list[str]]:
    """The settings, with `hosts` (the compute hosts' identities) and `members` (an RKE2 inventory's hosts)."""
    compute = plain(_groups.slurm_hosts(task_vars, template))
    groups = _groups.names(task_vars, template)
    servers = _first(task_vars, groups[0])
    variables, problems = {}, []
    for name in (*_settings.names(), *_BORROWED):
        try:
            hosts = servers if name in _BORROWED else compute[:1] + servers
            variables[name] = plain(_groups.value(task_vars, template, hosts, name))
        except AnsibleError as error:
            problems.append(f"{name} cannot be evaluated: {error.message}")
    # The controller, as a play's host, is in no inventory folder.
    folders = [_groups.of_host(task_vars, host, "inventory_dir") for host in compute[:1] + servers]
    local = LocalFiles([*(str(folder) for folder in folders if folder), *local.folders], local.reader)
    platform = plain(template(task_vars.get("__sunk_platform", {})))
    if variables.get("rke2_artifacts_dir") and not variables.get("sunk_chart_mirror") and not downloading:
        variables["sunk_chart_mirror"] = charts_folder(variables["rke2_artifacts_dir"], local)
    settings, found = _settings.resolve(variables, platform, local)
    written = settings["sunk_kubeconfig"] or (_rke2_kubeconfig(variables) if servers else "")
    ours = bool(servers) and not settings["sunk_kubeconfig"]
    settings.update(
        hosts={host: _identities(task_vars, host) for host in compute},
        members=plain([host for group in groups for host in task_vars["groups"].get(group, []) if ours]),
        sunk_nodes_group=_groups.slurm_group(task_vars, template),
        sunk_kubeconfig=written and os.path.abspath(os.path.expanduser(written)),
    )
    if not written:
        found.append(
            "Slurm needs a kubeconfig on the controller. Set sunk_kubeconfig, or for RKE2 rke2_kubeconfig_path."
        )
    named = {*task_vars, *(name for host in compute[:1] for name in task_vars["hostvars"].raw_get(host))}
    near = _variable_names.problems(name for name in map(str, named) if name.lower().startswith("sunk"))
    return settings, [*problems, *found, *near]


def checked(task_vars: Vars, templar: Any, loader: Any, downloading: bool = False) -> tuple[Settings, list[str]]:
    """The settings, and all that is wrong with them or with the controller's tools."""
    settings, problems = read(task_vars, templar.template, local_files(task_vars, loader), downloading)
    return settings, problems + _controller_tools.problems("Slurm", [_controller_tools.HELM], client=not downloading)


def _rke2_kubeconfig(variables: Mapping[str, Any]) -> str:
    path = variables.get("rke2_kubeconfig_path")
    name = variables.get("rke2_cluster_name") or _spec.default("rke2_cluster_name")
    return str(_spec.default("rke2_kubeconfig_path") if path is None else path).replace("{cluster_name}", str(name))
