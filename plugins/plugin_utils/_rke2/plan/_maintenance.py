"""rke2_maintenance: which nodes leave service in this run, and which come back."""

from __future__ import annotations

from ....module_utils._operations._maintenance import Move, record_of
from ..._base._errors import some
from ._state import Cluster, Findings, Host
from .host import _slurm_steps


def name_nodes(cluster: Cluster, _findings: Findings, every: bool = False) -> None:
    """For hosts in maintenance that are off, or `every` one that is: by our record on the Node, or by the inventory."""
    off = (host for host in cluster.hosts.values() if host.settings and not host.reachable)
    for host in (host for host in off if every or host.in_maintenance):
        own = host.wanted
        addresses = {own.ansible_host or host.name, *own["rke2_node_ip"]}
        found = [name for name, node in cluster.nodes.items() if (r := record_of(node)) and r["host"] == host.name]
        found += [name for name in [own["rke2_node_name"]] if name]
        found += [name for name, node in cluster.nodes.items() if addresses.intersection(node["addresses"])]
        found += [name for name in cluster.nodes if host.name.lower() in (name, name.partition(".")[0])]
        host.node_name = next(iter(found), "")


def nodes(cluster: Cluster) -> set[str]:
    """Those that are in maintenance, or will be, also outside --limit."""
    known = {host.node_name: host.in_maintenance for host in cluster.hosts.values() if host.settings}
    return {name for name, node in cluster.nodes.items() if known.get(name, node["maintenance"] is not None)}


def moves(cluster: Cluster, roles: tuple[str, ...], findings: Findings) -> list[Move]:
    found = []
    for host in cluster.servers + cluster.agents:
        node = cluster.nodes.get(host.node_name)
        if node is None or f"rke2_{host.role}" not in roles:
            continue
        record, slurm = record_of(node), _slurm_steps.drain(cluster, host.node_name)
        if host.in_maintenance and not (record and record["drained"] and node["unschedulable"]):
            # The pods of a node that is down cannot end. Kubernetes replaces them by itself.
            drain = node["ready"] and host.wanted["rke2_drain"] and len(cluster.nodes) > 1
            found.append(
                Move(
                    host=host.name, name=node["name"], begins=True, drain=drain, slurm=slurm if node["ready"] else None
                )
            )
            _check_etcd(host, cluster, findings)
            _note_losses(host, cluster, findings)
        elif record and host.changeable:
            found.append(Move(host=host.name, name=node["name"], begins=False, drain=False, slurm=slurm))
    return found


def _check_etcd(host: Host, cluster: Cluster, findings: Findings) -> None:
    voters = {member["node"] for member in cluster.etcd_members if not member["learner"]}
    # One that is down already takes nothing more from etcd.
    if host.node_name not in voters or not host.etcd_healthy:
        return
    staying = {server.node_name for server in cluster.members if server.etcd_healthy} - nodes(cluster)
    if len(voters) < 3:
        findings.note(host, "etcd cannot spare it, so the API is away for as long as it is switched off.")
    elif len(staying) <= len(voters) // 2:
        missing = some(sorted(voters - staying - {host.node_name}))
        findings.refuse(
            host,
            f"rke2_maintenance is true, and without it etcd would lose its quorum, since {missing} is down or in "
            "maintenance too. Take one server at a time.",
        )


def _note_losses(host: Host, cluster: Cluster, findings: Findings) -> None:
    if interrupted := _slurm_steps.interruptions(cluster, host.node_name):
        findings.announce(host, interrupted)
    if held := cluster.local_volumes(host.node_name):
        findings.note(
            host, f"it holds the only copy of the volumes {some(held)}. Their pods stay down until it is back."
        )
