"""What an operator should know about a running cluster, though nothing is changed for it."""

from __future__ import annotations

from ..._base._errors import some
from ..settings import _config
from ._state import Cluster, Findings, Host, playbook
from .host import _causes, _drift

DAY = 86400
# RKE2 renews a certificate at start within 120 days of its end, or 90 in older releases.
CERTIFICATE_WARNING = 90 * DAY
SNAPSHOT_WARNING = 2 * DAY


def collect(cluster: Cluster, findings: Findings) -> None:
    for host in cluster.hosts.values():
        if host.in_maintenance:
            findings.note(host, "in maintenance. Unset rke2_maintenance to bring it back.")
        elif not host.reachable:
            findings.announce(host, "left out, since it could not be observed.")
        elif host.member:
            _about_member(host, cluster, findings)
    ages = [
        server.seen["time"] - server.rke2["last_snapshot"] for server in cluster.members if server.rke2["last_snapshot"]
    ]
    if ages and min(ages) > SNAPSHOT_WARNING:
        findings.note(
            None, f"No etcd snapshot was taken in {min(ages) / DAY:.0f} days. Take one with {playbook('snapshot')}."
        )
    if cluster.all_seen:
        strangers = sorted(cluster.nodes.keys() - {host.node_name for host in cluster.hosts.values()})
        if strangers:
            findings.note(
                None, f"Not in the inventory, and left alone: {some(strangers)}. See playbooks/remove_node.yml."
            )


def _about_member(host: Host, cluster: Cluster, findings: Findings) -> None:
    expiry = host.rke2["first_expiry"]
    if expiry and expiry["time"] - host.seen["time"] < CERTIFICATE_WARNING:
        findings.note(host, _causes.expiry_text(host))
    if not host.changeable and host.up:
        reasons = _drift.restart_reasons(host, host.files)
        reasons += [f"{host.installed} is installed"] if host.running_version not in (None, host.installed) else []
        if reasons:
            findings.note(host, f"a restart is pending: {'; '.join(reasons)}.")
    separate = _config.flags(
        "agent-token", host.disk_config.get("agent-token") or host.disk_config.get("agent-token-file")
    )
    if host.role == "server" and host.foreign and not separate and cluster.inventory.agents:
        findings.note(None, "This cluster has no agent token, so its agents hold the server token.")
