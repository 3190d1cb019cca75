"""reset.yml: which hosts may be wiped."""

from __future__ import annotations

import base64
from typing import TypedDict

from .._base import _yaml
from .._base._errors import InvalidValue, some
from .._base.kube import _kubeconfig_file
from .._rke2.plan._state import Cluster, Findings, Host, removal_command
from . import _operation
from ._operation import Controller, Forget, Operation


class ResetSteps(TypedDict):
    data_dirs: dict[str, str]
    snapshot_dirs: dict[str, str]
    keep_snapshots: bool
    forget: Forget
    unseen: dict[str, str | None]


def decide(cluster: Cluster, controller: Controller, findings: Findings) -> Operation:
    settings, targets = cluster.leading, cluster.changeable
    names = some(host.name for host in targets) or "no host"
    _operation.confirm(
        cluster, settings["rke2_cluster_name"], f"A reset deletes RKE2 and its data on {names}.", findings
    )
    by_ca: dict[str, list[str]] = {}
    for host in targets:
        if host.rke2["ca"]:
            by_ca.setdefault(host.rke2["ca"], []).append(host.name)
    if len(by_ca) > 1:
        listing = "; ".join(map(some, by_ca.values()))
        findings.refuse(
            None, f"These hosts belong to different clusters: {listing}. Reset one at a time, with --limit."
        )
        return Operation()

    ca = next(iter(by_ca), None)
    own = [host.name for host in cluster.hosts.values() if not host.reachable or host.rke2["ca"] in (ca, None)]
    cluster = _operation.variant(cluster, own)
    staying = [s for s in cluster.servers if not s.changeable and (s.member or not s.reachable)]
    holders = [host for host in cluster.changeable if host.rke2["etcd_data"]]
    for host in holders:
        _check_member(host, holders, staying, cluster, findings)
    going = holders or [server for server in cluster.members if server.changeable]
    ends = bool(going) and not any(server.member for server in staying)
    if ends and going[0].shape.external:
        findings.note(
            None, "The datastore keeps the cluster's data, which only the kept token opens. Empty it yourself."
        )
    for host in [] if ends else cluster.changeable:
        if host.node_name in cluster.nodes:
            findings.note(host, f"its Node stays. Before it joins again, run {removal_command(host.node_name)}.")
    if outside := [name for name in cluster.inventory.agents if name not in cluster.hosts and ends]:
        findings.note(None, f"{some(outside)} stay joined to a cluster that is gone. Reset them before site.yml.")

    _operation.package_notes(targets, findings)
    keep, path = settings["rke2_keep_snapshots"], settings.kubeconfig
    existing = _operation.admin_kubeconfig(cluster, controller)
    forget = [ca] if ends and ca and without(existing, [ca]) != existing else []
    lines = [f"{names}: remove RKE2, its data, and Cilium's links and rules"]
    if holders:
        lines.append(f"{some(h.name for h in holders)}: {'keep' if keep else 'DELETE'} the snapshots and their token")
    return Operation(
        lines=lines + ([f"kubeconfig: take this cluster out of {path}"] if forget else []),
        closing=[
            f"RKE2 is gone from {names}.",
            *(f"{host.name}: {_operation.KEPT}" for host in holders if keep),
        ],
        has_work=bool(forget),  # each host tells its own
        steps=ResetSteps(
            data_dirs={host.name: host.rke2["data_dir"] for host in targets},
            snapshot_dirs=_operation.snapshot_dirs(targets),
            keep_snapshots=keep,
            forget={"path": path, "cas": forget},
            unseen={host.name: host.error for host in cluster.hosts.values() if host.selected and not host.reachable},
        ),
        lease=_operation.lease(cluster, controller, findings) if ca else None,
        stats={"hosts": [host.name for host in targets], "whole_cluster": ends},
    )


def _check_member(host: Host, wiped: list[Host], staying: list[Host], cluster: Cluster, findings: Findings) -> None:
    """A server may go with its whole cluster, or once etcd no longer counts on it."""
    going = {address for other in wiped for address in (entry["address"] for entry in other.machine["addresses"])}
    members = cluster.etcd_members or host.etcd_members or []
    others = [member for member in members if member["address"] not in going]
    own = {entry["address"] for entry in host.machine["addresses"]}
    counted = any(member["address"] in own or member["node"] == host.node_name for member in members)
    if members and not (counted and others):
        return
    ready = [member["node"] for member in others if cluster.is_ready(member["node"])]
    listed = {server.node_name for server in staying} | {other.node_name for other in wiped}
    if going_on := [server.name for server in staying] + [node for node in ready if node not in listed]:
        findings.refuse(
            host,
            f"it is an etcd member of a cluster that goes on with {some(going_on)}. Take it out with "
            f"{removal_command(host.name)}. To end the cluster, reset all its servers in one run, and take those that "
            "are gone for good out of the inventory.",
        )


def without(kubeconfig: str | None, cas: list[str]) -> str | None:
    """The file less the clusters with these CAs, their contexts and their users; None when nothing is left."""
    try:
        config = _kubeconfig_file.load(kubeconfig)
    except InvalidValue:
        return kubeconfig
    encoded = {base64.b64encode(ca.encode()).decode() for ca in cas}
    clusters, contexts = _kubeconfig_file.entries(config, "cluster"), _kubeconfig_file.entries(config, "context")
    gone = {"cluster": {name for name, entry in clusters.items() if entry.get("certificate-authority-data") in encoded}}
    if not gone["cluster"]:
        return kubeconfig
    gone["context"] = {name for name, entry in contexts.items() if entry.get("cluster") in gone["cluster"]}
    needed = {entry.get("user") for name, entry in contexts.items() if name not in gone["context"]}
    gone["user"] = {contexts[name].get("user") for name in gone["context"]} - needed
    for kind, names in gone.items():
        config[f"{kind}s"] = [entry for entry in config.get(f"{kind}s") or [] if entry["name"] not in names]
    if config.get("current-context") in gone["context"]:
        config["current-context"] = ""
    return _yaml.dump(config) if any(config[f"{kind}s"] for kind in gone) else None
