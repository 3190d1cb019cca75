"""What all servers must hold alike: the shared config keys and the manifests."""

from __future__ import annotations

from typing import Any, Callable, TypedDict

from ....module_utils._base import _paths
from ....module_utils._base._data import Config, Object, Values
from ....module_utils._cilium import _cilium
from ....module_utils._rke2 import _manifests
from ....module_utils._rke2._manifests import EXTRA_PREFIX
from ..._base import _yaml
from ..._base._errors import InvalidValue, some
from ..settings import _charts, _config, _keys
from ..settings._version import Version
from . import _rewritten
from ._state import Cluster, Findings, Host

# Deleting a manifest would leave its objects in the cluster. Emptying it makes RKE2 prune them.
EMPTIED = _paths.HEADER + "# Empty on purpose, so that RKE2 removes what this file used to hold.\n"


class Placement(TypedDict):
    """What changes in one server's manifests folder."""

    write: list[str]
    remove: list[str]
    data_dir: str
    first: bool  # the data folder is yet to be made


def _may_change(
    cluster: Cluster, writable: list[Host], differs: Callable[[Host], list[str]], findings: Findings
) -> bool:
    """Whether every server will end up with what is wanted. If not, a joining server copies what the others have."""
    names = {server.name for server in writable}
    outside = [server for server in cluster.servers if server.name not in names]
    blocking = [server.name for server in outside if not server.reachable or (server.member and differs(server))]
    listed = {server.node_name for server in cluster.servers}
    if all(server.reachable for server in cluster.servers):
        blocking += [
            f"{m['node']} (not in the inventory)" for m in cluster.etcd_members if m["node"] not in {"", *listed}
        ]
    changes = sorted({item for server in writable if server.member for item in differs(server)})
    if blocking and changes:
        findings.refuse(
            None,
            f"{some(changes)} would change, which all servers must share, and this run cannot change {some(blocking)}. "
            "Run with every server reachable and inside --limit, with none in maintenance, and without serial.",
        )
    return not (blocking and cluster.members)


def config_to_copy(cluster: Cluster, findings: Findings) -> Config | None:
    """The shared keys for a joining server when it cannot take the inventory's."""
    writable = [server for server in cluster.servers if server.changeable]
    keys = _keys.SHARED - _keys.SECRET

    def differs(server: Host) -> list[str]:
        return _config.differing(server.disk_config, cluster.server_config, keys)

    if not writable or _may_change(cluster, writable, differs, findings):
        return None
    return cluster.members[0].disk_config


def ours(server: Host) -> dict[str, str]:
    return {name: text for name, text in server.rke2["manifests"].items() if _manifests.is_ours(name, text)}


def held(cluster: Cluster) -> dict[str, str]:
    """Our manifests that are in force."""
    return ours(cluster.api_server or cluster.members[0]) if cluster.members else {}


def _wanted(
    cluster: Cluster, of_addons: dict[str, str], version: Version, findings: Findings
) -> tuple[dict[str, str], dict[str, list[str]]]:
    """The manifests by file name, and for each server the foreign files that these replace."""
    inventory, installed = cluster.inventory, cluster.charts
    count = len(inventory.servers) + len(inventory.agents)
    slurm = bool(inventory.slurm.hosts)
    charts = _charts.chart_values(cluster.leading.values, cluster.server_config, version, count, installed, slurm)
    files = {
        f"{chart}-config.yaml": _paths.HEADER + _yaml.dump(_charts.chart_config(chart, values, version))
        for chart, values in charts.items()
    }
    files.update(of_addons)
    for name, text in cluster.leading["rke2_manifests"].items():
        files[f"{EXTRA_PREFIX}{name}.yaml"] = _paths.HEADER + text
    for server in cluster.members:
        files.update(
            {name: EMPTIED for name in ours(server) if name not in files and not name.startswith(EXTRA_PREFIX)}
        )
    for config in cluster.api["chart_configs"] if cluster.api else []:
        if not _paths.OWNER_LABEL.items() <= config["metadata"].get("labels", {}).items():
            _check_takeover(config, charts, findings)
    if cluster.members and _charts.CILIUM in charts and not any(map(ours, cluster.members)):
        _note_our_values(cluster, charts[_charts.CILIUM], findings)
    return files, {s.name: _replaced(s, files, charts, findings) for s in cluster.servers if s.reachable}


def _note_our_values(cluster: Cluster, values: Values, findings: Findings) -> None:
    own = cluster.leading["rke2_chart_values"].get(_charts.CILIUM, {})
    added = [name for name in _charts.missing_from(own, values) if not name.startswith("annotations.")]
    if added:
        findings.note(
            None,
            f"Cilium's pods restart once, with this collection's values for {some(added, 20)}. To keep another value, "
            f"put it in rke2_chart_values under {_charts.CILIUM}.",
        )


def _check_takeover(config: Object, charts: dict[str, Values], findings: Findings) -> None:
    chart = config["metadata"]["name"]
    if chart in charts:
        lost = list(_charts.missing_from(charts[chart], _charts.values_of(config)))
        lost += ["valuesSecrets"] if (config.get("spec") or {}).get("valuesSecrets") else []
        if lost:
            findings.refuse(
                None,
                f"{chart} already has a HelmChartConfig, and a chart can have only one. It sets {some(lost, 20)}. "
                f"Copy these to rke2_chart_values under {chart}, so that taking it over loses nothing.",
            )


def _replaced(server: Host, files: dict[str, str], charts: dict[str, Values], findings: Findings) -> list[str]:
    replaced = []
    for name, text in server.rke2["manifests"].items():
        if _manifests.is_ours(name, text):
            continue
        try:
            documents = _yaml.load_as_go_does(text)
        except InvalidValue:
            documents = []  # RKE2 cannot apply it either
        configs = [item for item in documents if _configures(item, charts)]
        for config in configs:
            _check_takeover(config, charts, findings)
        if len(configs) < len(documents) if configs else name in files:
            findings.refuse(server, f"its manifest {name} clashes with this run's, and holds more. Split or rename it.")
        elif configs and name not in files:
            replaced.append(name)
    return replaced


def _configures(document: Any, charts: dict[str, Values]) -> bool:
    is_config = isinstance(document, dict) and document.get("kind") == "HelmChartConfig"
    return is_config and (document.get("metadata") or {}).get("name") in charts


def manifests(
    cluster: Cluster, of_addons: dict[str, str], writable: list[Host], version: Version, findings: Findings
) -> tuple[dict[str, str], dict[str, Placement]]:
    """What every server is to hold, and what changes on each writable one."""
    if not writable:
        return held(cluster), {}
    files, replaced = _wanted(cluster, of_addons, version, findings)

    def steps(server: Host) -> Placement:
        present = ours(server)
        return {
            "write": sorted(
                name for name, text in files.items() if not _rewritten.same(present.get(name, EMPTIED), text)
            ),
            "remove": sorted(present.keys() - files.keys()) + replaced.get(server.name, []),
            "data_dir": server.data_dir,
            "first": not server.rke2["data_dir_exists"],
        }

    if not _may_change(cluster, writable, lambda server: [*steps(server)["write"], *steps(server)["remove"]], findings):
        files, replaced = held(cluster), {}
        writable = [server for server in writable if not server.member]
    found = {server.name: steps(server) for server in writable}
    for name in {name for step in found.values() for name in step["remove"] if name.startswith(EXTRA_PREFIX)}:
        findings.note(None, f"The manifest {name} is removed. Its objects stay in the cluster until you delete them.")
    return files, {name: step for name, step in found.items() if step["write"] or step["remove"]}


def cilium_annotations(files: dict[str, str]) -> dict[str, str]:
    """The annotation by which Cilium's DaemonSet shows that it has the values in these manifests."""
    values = _charts.values_of(_yaml.load_map(files.get(f"{_charts.CILIUM}-config.yaml")))
    return {key: value for key, value in values.get("annotations", {}).items() if key == _cilium.VALUES_ANNOTATION}
