"""Who belongs to the cluster, who may found one, and who may join."""

from __future__ import annotations

import re

from ....module_utils._rke2 import _token
from ..._base import _yaml
from ..._base._errors import some
from ..settings import _config
from ._state import Cluster, Findings, Host, playbook, removal_command

_NEVER = "A new cluster is created only when every server was seen and none has a part of one."


def check_roles(cluster: Cluster, findings: Findings) -> None:
    for host in cluster.hosts.values():
        if not host.reachable:
            continue
        other = "agent" if host.role == "server" else "server"
        service = host.rke2["services"][other]
        joined_as_agent = host.rke2["agent_data"] and not host.rke2["server_data"] and not _has_begun(host)
        other_data = joined_as_agent if host.role == "server" else host.rke2["server_data"]
        if other_data or service["enabled"] or service["state"] in ("active", "activating"):
            findings.refuse(
                host,
                f"it is listed as {host.role} but set up as an RKE2 {other}, and a node cannot change its role. "
                f"Move it back, remove it with {removal_command(host.node_name)}, then move it again.",
            )


def check_one_cluster(cluster: Cluster, findings: Findings) -> None:
    members = cluster.members
    if not members:
        return
    first = cluster.api_server or members[0]
    names = {member["name"] for member in cluster.etcd_members}
    for host in cluster.hosts.values():
        if not host.reachable or host is first:
            continue
        other_ca = host.rke2["ca"] and first.rke2["ca"] and host.rke2["ca"] != first.rke2["ca"]
        other_etcd = host.etcd_members and names.isdisjoint(member["name"] for member in host.etcd_members)
        if other_ca or other_etcd:
            findings.refuse(
                host,
                f"it belongs to another cluster than {first.name}, and one run is one cluster. Give each cluster its "
                f"own inventory, or clear the host with {playbook('reset')} --limit {host.name}.",
            )


def founder(cluster: Cluster, findings: Findings) -> Host | None:
    """The server that founds a new cluster. None when there is one, or when that cannot be ruled out."""
    if cluster.members:
        return None
    unseen = [server for server in cluster.servers if not server.reachable]
    for server in unseen:
        findings.refuse(server, f"it could not be observed. {_NEVER} Bring it up, or take it out.")
    orphans = [agent.name for agent in cluster.agents if agent.member]
    if orphans and not unseen:
        findings.refuse(
            None,
            f"No server holds cluster data, but {some(orphans)} joined a cluster. {_NEVER} List its servers, "
            f"restore it with {playbook('restore')}, or clear the agents with {playbook('reset')}.",
        )
    if unseen or orphans:
        return None
    # An interrupted run may have left a founder that has no data yet, and will have in a moment.
    begun = [server for server in cluster.servers if _has_begun(server) and "server" not in server.disk_config]
    joining = [server.name for server in cluster.servers if server.rke2["server_data"] and server not in begun]
    if len(begun) > 1 or (joining and not begun):
        names = some(joining or [server.name for server in begun])
        findings.refuse(
            None, f"{names} hold the remains of a cluster without its data. {_NEVER} Use {playbook('reset')}."
        )
        return None
    candidates = begun or [cluster.hosts[name] for name in cluster.inventory.servers]
    # One that runs the API as well needs no second server to be of use.
    candidates = sorted(candidates, key=lambda server: (not server.holds_data, not server.shape.api))
    chosen = next((server for server in candidates if server.changeable and server.holds_data), None)
    if chosen is None:
        findings.refuse(
            None, f"There is no cluster yet. Run site.yml with {candidates[0].name} inside --limit and --tags."
        )
    return chosen


def _has_begun(server: Host) -> bool:
    return bool(server.rke2["server_data"] or server.service["enabled"] or server.service["state"] != "inactive")


def check_stale_members(cluster: Cluster, findings: Findings) -> None:
    """A server's data and etcd's member list must agree on whether it is a member."""
    list_is_current = any(server.etcd_healthy and server.etcd_members for server in cluster.members)
    for server in cluster.servers:
        if not server.changeable:
            continue
        own = [m for m in cluster.etcd_members if m["node"] == server.node_name or m["address"] in server.node_ip]
        if not server.member:
            for member in own:
                if not (member["learner"] and _has_begun(server)):
                    findings.refuse(server, stale_member(member["name"], member["node"] or server.node_name))
        elif list_is_current and server.shape.etcd and not own:
            findings.refuse(
                server,
                "it was removed from etcd and still has its old data. Started, it could found a second cluster. "
                f"Clear it with {playbook('reset')} --limit {server.name}, or take it out of the inventory.",
            )


def stale_member(name: str, node: str) -> str:
    return (
        f'it has no cluster data, but etcd still counts it as the member "{name}". '
        f"Remove that with {removal_command(node)}, then run again."
    )


def token_holder(cluster: Cluster, findings: Findings) -> Host | None:
    """The server whose token files are current. They differ between servers only in the middle of a rotation."""
    holders = [server for server in cluster.members if server.rke2["token"]]
    passwords = {server.password for server in holders}
    if len(passwords) > 1:
        # A rotation puts the new token in every server's config first. One that still runs the old shows which it is.
        staged = {
            password
            for server in holders
            for password in _config.flags("token", server.disk_config.get("token"))
            if password != server.password
            and (server.rke2["token_retired"] or _config.differing(server.disk_config, server.live_config, ["token"]))
        }
        holders = [server for server in holders if {server.password} == staged]
        if not holders:
            findings.refuse(None, f"The servers hold different tokens. Finish with {playbook('rotate_token')}.")
            return None
    holder = min(holders, key=lambda server: server is not cluster.api_server, default=None)
    asked = cluster.leading["rke2_token"]
    if holder and asked and _token.password_of(asked) != holder.password:
        _other_token(holder, cluster, findings)
    return holder or next(iter(cluster.members), None)


def _other_token(holder: Host, cluster: Cluster, findings: Findings) -> None:
    """A rotation sends the user to site.yml for a server that is down or not ours, so that must not send them back."""
    wrong = "rke2_token is not this cluster's token"
    asked = cluster.leading["rke2_token"]
    if re.fullmatch(r"[-+]?\d[\d_:]*|0x[\da-fA-F_]+", asked) and str(_yaml.load(asked)) == holder.password:
        findings.note(holder, "the cluster's token is the number that YAML makes of rke2_token. Write that in quotes.")
    elif not all(server.up and server.healthy for server in cluster.members):
        findings.note(holder, f"{wrong}, and is not used. Once every server is up, run {playbook('rotate_token')}.")
    elif any(server.foreign or server.rke2["running"] is None for server in cluster.members):
        findings.refuse(holder, f"{wrong}. For this run, put it back or unset it.")
    else:
        findings.refuse(
            holder,
            f"{wrong}, and a server would not start with it. Put it back, or change the cluster's with "
            f"{playbook('rotate_token')}.",
        )
