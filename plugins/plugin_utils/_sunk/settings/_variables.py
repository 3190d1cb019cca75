"""Finding Slurm's variables, wherever in the inventory they were put."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any

from ..._base import _controller_tools, _groups, _spec, _variable_names
from ..._base._variables import Variables, plain
from ..._base.kube._access import Access
from ..._rke2 import _cluster_access
from . import _settings
from ._types import Settings


def charts_folder(artifacts_dir: str) -> str:
    return os.path.join(artifacts_dir, "charts")


def rke2_of(variables: Variables) -> _cluster_access.Rke2:
    server = _cluster_access.spokesman(variables)
    return _cluster_access.resolve(variables.read(_cluster_access.NAMES, server)[0], variables.local_files(server))


def read(variables: Variables, platform: Mapping[str, Any], downloading: bool = False) -> tuple[Settings, list[str]]:
    compute, server = _groups.slurm_hosts(variables.raw, variables.template), _cluster_access.spokesman(variables)
    written, problems = variables.read(_spec.names("sunk_"), compute[:1] + server)
    borrowed, unevaluated = variables.read(_cluster_access.NAMES, server)
    rke2 = rke2_of(variables)
    if rke2.artifacts_dir and not written.get("sunk_chart_mirror") and not downloading:
        written["sunk_chart_mirror"] = charts_folder(rke2.artifacts_dir)
    settings, found = _settings.resolve({**borrowed, **written}, platform, variables.local_files(compute[:1] + server))

    own = settings["sunk_kubeconfig"] and os.path.abspath(os.path.expanduser(settings["sunk_kubeconfig"]))
    access = rke2.access(own, settings["sunk_context"])
    if own or (server and access["kubeconfig"]):
        settings["sunk_kubeconfig"], settings["sunk_context"] = access["kubeconfig"], access["context"]
    else:
        found.append(
            "Slurm needs a kubeconfig on the controller. Set sunk_kubeconfig, or for RKE2 rke2_kubeconfig_path."
        )
    settings["hosts"] = {plain(host): _cluster_access.identities(variables, host) for host in compute}
    settings["members"] = _cluster_access.members(variables) if server and not own else []
    settings["sunk_nodes_group"] = _groups.slurm_group(variables.raw, variables.template)
    near = _variable_names.problems(variables.names(compute[:1]), ("sunk",))
    return settings, [*problems, *unevaluated, *found, *near]


def checked(variables: Variables, platform: Mapping[str, Any], downloading: bool = False) -> tuple[Settings, list[str]]:
    """The settings, and all that is wrong with them or with the controller's tools."""
    settings, problems = read(variables, platform, downloading)
    return settings, problems + _controller_tools.problems("Slurm", [_controller_tools.HELM], client=not downloading)


def access_of(settings: Settings) -> Access:
    return {"kubeconfig": settings["sunk_kubeconfig"] or "", "context": settings["sunk_context"]}
