"""remove_node.yml: which node and host a name means, and whether the cluster can do without them."""

from __future__ import annotations

from typing import TypedDict

from ...module_utils._rke2._etcd import Member
from ...module_utils._slurm._drain import Limits
from .._base._errors import some, suggestion
from .._rke2.plan import _api_steps
from .._rke2.plan._api_steps import KubeconfigTarget
from .._rke2.plan._state import Cluster, Findings, Host, playbook
from .._rke2.plan.host import _slurm_steps
from .._rke2.settings import _config
from . import _operation
from ._operation import Controller, Operation, Place


class RemovalSteps(TypedDict):
    api: Place
    node: str
    in_cluster: bool
    member: Member | None
    snapshot: str  # the server that takes one
    drain: str
    slurm: Limits | None
    data_dirs: dict[str, str]
    snapshot_dirs: dict[str, str]
    keep_snapshots: bool
    kubeconfig: KubeconfigTarget | None


def decide(cluster: Cluster, controller: Controller, findings: Findings) -> Operation:
    name = cluster.leading["rke2_remove_node"]
    if not name:
        findings.refuse(None, "rke2_remove_node is not set. Give the inventory host, or the node's name.")
        return Operation()
    _operation.confirm(cluster, name, f"This takes {name} out of the cluster and deletes its RKE2 data.", findings)
    host = _host(cluster, name)
    rest = _operation.variant(cluster, (other for other in cluster.hosts if not host or other != host.name))
    if (host is None and name in cluster.inventory.agents) or (host and not host.selected):
        findings.refuse(None, f"{host.name if host else name} is outside --limit. Include it.")
    if host and (last := _last_of_its_kind(host, rest)):
        findings.refuse(host, f"it is the last {last}. To end the cluster, use {playbook('reset')}.")
        return Operation()
    _operation.check_settled(rest, findings)
    api = _operation.api_server(rest, findings)
    if api is None or findings.refusals:
        return Operation()

    node = _node(host, name, rest, findings)
    member = next((m for m in rest.etcd_members if node in (m["node"], m["address"])), None)
    foreign = bool(host and host.reachable and host.rke2["ca"] not in (None, api.rke2["ca"]))
    if host and foreign and not (member or node in rest.nodes):
        findings.refuse(host, f"it belongs to another cluster than {api.name}. Remove it with that one's inventory.")
    if member:
        _check_quorum(member, rest, findings)
    _check_volumes(node, rest, findings)
    if interrupted := _slurm_steps.interruptions(rest, node):
        findings.note(None, f"{node}: {interrupted}")
    wipe = host if host and host.reachable and not foreign else None
    _operation.package_notes([wipe] if wipe else [], findings)
    ready = bool(rest.is_ready(node)) and (host.wanted if host else cluster.leading)["rke2_drain"]
    observed = bool(host and host.reachable)
    drain = "" if not ready else "if alive" if not observed else "yes" if wipe and _operation.is_running(wipe) else ""
    snapshot = next((server.name for server in rest.members if member and server.up and server.etcd_healthy), "")
    was_server = bool(member) or "node-role.kubernetes.io/control-plane" in rest.labels(node)
    kubeconfig = _kubeconfig(rest, controller) if was_server else None

    said = ["etcd snapshot"] if snapshot else []
    slurm = _slurm_steps.drain(rest, node) if rest.is_ready(node) else None
    said += ["wait for its Slurm jobs"] if slurm else []
    said += {"yes": ["drain"], "if alive": ["drain, if its kubelet is alive"]}.get(drain, [])
    said += [f'remove the etcd member "{member["name"]}"'] if member else []
    said += [f"delete the Node {node}"] if node in rest.nodes else []
    said += ["remove RKE2 and its data"] if wipe and (wipe.installed or wipe.files or wipe.rke2["ca"]) else []
    keep = cluster.leading["rke2_keep_snapshots"]
    return Operation(
        lines=[
            f"{name}: {', '.join(said) or 'it is not part of the cluster'}",
            *([f"kubeconfig: write {kubeconfig['path']}"] if kubeconfig else []),
        ],
        closing=_closing(name, host, wipe, keep, was_server),
        has_work=bool(said),
        steps=RemovalSteps(
            api=_operation.address(api),
            node=node,
            in_cluster=bool(member) or node in rest.nodes,
            member=member,
            snapshot=snapshot,
            drain=drain,
            slurm=slurm,
            data_dirs={wipe.name: wipe.rke2["data_dir"]} if wipe else {},
            snapshot_dirs=_operation.snapshot_dirs([*rest.members, *([wipe] if wipe else [])]),
            keep_snapshots=keep,
            kubeconfig=kubeconfig,
        ),
        lease=_operation.lease(rest, controller, findings),
        stats={"node": node, "host": host.name if host else None, "wiped": wipe is not None},
    )


def _last_of_its_kind(host: Host, rest: Cluster) -> str | None:
    others = [server for server in rest.servers if server.member or server.error]
    if not (host.reachable and (host.rke2["etcd_data"] or (host.role == "server" and host.member))):
        return None
    if not others:
        return "server"
    if not any(server.holds_data for server in others):
        return "server with etcd"
    return None if any(server.shape.api for server in others) else "server with an API"


def _own_name(host: Host) -> str:
    """The name in its config comes first, since a host that was moved to the other group is no member of that."""
    return (_config.flags("node-name", host.live_config.get("node-name")) or [host.node_name])[-1].lower()


def _guesses(host: Host, cluster: Cluster) -> list[str]:
    """The nodes that a host which could not be observed may be."""
    settings, known = host.settings, _known(cluster)
    reached_at = (settings.ansible_host if settings else None) or host.name
    names = [settings["rke2_node_name"] if settings else None, host.name.lower(), host.name.lower().partition(".")[0]]
    addresses = {reached_at, *(settings["rke2_node_ip"] if settings else [])}
    return [node for node, own in known.items() if addresses & own] or [name for name in names if name in known]


def _known(cluster: Cluster) -> dict[str, set[str]]:
    """Every node that the API or etcd has, with its addresses."""
    known = {member["node"] or member["address"]: {member["address"]} for member in cluster.etcd_members}
    return {**known, **{name: set(node["addresses"]) for name, node in cluster.nodes.items()}}


def _host(cluster: Cluster, name: str) -> Host | None:
    if name in cluster.hosts:
        return cluster.hosts[name]
    hosts = cluster.servers + cluster.agents
    named = [h for h in hosts if name.lower() in ([_own_name(h)] if h.reachable else _guesses(h, cluster))]
    return min(named, key=lambda host: not (host.reachable and host.rke2["ca"]), default=None)


def _node(host: Host | None, name: str, rest: Cluster, findings: Findings) -> str:
    known = _known(rest)
    owners = {_own_name(other): other.name for other in rest.hosts.values() if other.reachable and other.rke2["ca"]}
    unclaimed = sorted(known.keys() - owners.keys())
    if host is None:
        node = name.lower()
        if node not in known:
            hint = suggestion(node, known, f"The cluster has: {some(sorted(known), 12)}.")
            findings.refuse(None, f'rke2_remove_node is "{name}", which is no host and no node. {hint}')
    elif not host.reachable:
        node = next(iter(_guesses(host, rest)), "")
        if not node and unclaimed:
            findings.refuse(
                host,
                "it could not be observed, and no node has its name or address. If it is one of "
                f"{some(unclaimed)}, give that name as rke2_remove_node.",
            )
    else:
        node, own = _own_name(host), {entry["address"] for entry in host.machine["addresses"]}
        if not host.rke2["ca"] and rest.is_ready(node) and own.isdisjoint(known[node]):
            findings.refuse(
                host,
                f'it has not joined, and the node "{node}" is Ready at {some(sorted(known[node]))}, on another '
                "machine. Set rke2_node_name for this host, or remove that node with the host out of the inventory.",
            )
    if node in owners:
        findings.refuse(host, f'the node "{node}" is {owners[node]}. To remove that, name it in rke2_remove_node.')
    return node


def _check_volumes(node: str, rest: Cluster, findings: Findings) -> None:
    held = rest.local_volumes(node)
    if not held or node not in rest.nodes:
        return
    about = f"{node} holds the only copy of the volumes {some(held, 12)}. Their pods cannot run on another node."
    if rest.leading["rke2_abandon_volumes"]:
        findings.note(None, about)
    else:
        findings.refuse(
            None,
            f"{about} Move that data first, as playbooks/sunk_backup.yml does for Slurm. "
            "Or pass -e rke2_abandon_volumes=true.",
        )


def _check_quorum(member: Member, rest: Cluster, findings: Findings) -> None:
    voters = {m["node"] or m["address"] for m in rest.etcd_members if m is not member and not m["learner"]}
    down = voters - {server.node_name for server in rest.members if server.etcd_healthy}
    if len(voters) - len(down) <= len(voters) // 2:
        findings.refuse(
            None,
            f"Without {member['node'] or member['address']}, etcd would have no quorum: of the {len(voters)} members "
            f"left, {some(sorted(down))} did not report healthy. Bring that back with site.yml, or remove it first.",
        )
    elif len(voters) % 2 == 0:
        findings.note(None, f"{len(voters)} servers are left, which survive no more failures than {len(voters) - 1}.")


def _kubeconfig(rest: Cluster, controller: Controller) -> KubeconfigTarget | None:
    """The controller's file may lead to the server that goes. Somebody else's file is left as it is."""
    existing, staying = _operation.admin_kubeconfig(rest, controller), [s for s in rest.members if s.node_ip]
    target = _api_steps.kubeconfig(rest, staying, existing, Findings()) if existing and staying else None
    return target if target and target["write"] else None


def _closing(name: str, host: Host | None, wiped: Host | None, keep: bool, was_member: bool) -> list[str]:
    lines = [f"{name} is out of the cluster."]
    if wiped is None and host and host.reachable:
        lines.append(f"{host.name} belongs to another cluster now, and was not touched.")
    elif wiped is None:
        lines.append("Its host was not wiped. If RKE2 starts there again it rejoins, so first clear it with reset.yml.")
    elif keep and wiped.rke2["etcd_data"]:
        lines.append(_operation.KEPT)
    if host:
        lines.append(f"Take {host.name} out of the inventory, or site.yml joins it again.")
    return lines + (["Run site.yml, so that no node's config names the removed server."] if was_member else [])
