"""Which version each host is to run, and whether it may get there."""

from __future__ import annotations

from ..._base._errors import some
from ..settings import _charts, _version
from ..settings._version import Version
from ._state import Cluster, Findings, Host

MAX_KUBELET_LAG = 3


def last_run(host: Host, cluster: Cluster) -> Version | None:
    """The version that the node runs, or ran last."""
    node = cluster.nodes.get(host.node_name)
    reported = _version.read(node["version"]) if node else None
    if reported and host.installed and reported[:2] == host.installed[:2]:
        reported = host.installed
    return host.running_version or reported or host.installed


def for_newcomers(cluster: Cluster, founder: Host | None, from_channel: str | None) -> Version | None:
    """None when a new cluster has to ask the channel first."""
    asked = _version.read(cluster.leading["rke2_version"])
    if asked or founder:
        # A founder that already has a binary is an interrupted run, which has asked the channel.
        return asked or (founder.installed if founder else None) or _version.read(from_channel)
    return min(filter(None, (last_run(server, cluster) for server in cluster.members)), default=None)


def target(host: Host, cluster: Cluster, newcomers: Version) -> Version:
    if host.member and not cluster.leading["rke2_version"]:
        return host.installed or last_run(host, cluster) or newcomers
    return newcomers


def check(cluster: Cluster, targets: dict[str, Version], findings: Findings) -> None:
    """`targets` covers the hosts that this run may change."""
    asked = _version.read(cluster.leading["rke2_version"])
    final = {server.name: targets.get(server.name) or last_run(server, cluster) for server in cluster.members}
    servers = {name: version for name, version in final.items() if version}
    for host in cluster.hosts.values():
        if host.member and (host.changeable or host.role == "server") and targets:
            _check_step(host, cluster, asked or targets.get(host.name), findings)
    for name, version in targets.items():
        host = cluster.hosts[name]
        moving = not host.member or version != last_run(host, cluster)
        behind = sorted(server for server, theirs in servers.items() if theirs < version)
        if moving and behind and (host.role == "agent" or (not host.member and len(behind) == len(servers))):
            findings.refuse(
                host,
                f"it would run {version}, ahead of {some(behind)} at {servers[behind[0]]}. Servers go first: upgrade "
                "them, or include them in --limit and --tags.",
            )
        elif moving and host.member:
            _check_unseen(host, version, cluster, findings)
    _check_left_behind(cluster, targets, findings)
    if len(set(servers.values())) > 1:
        findings.note(None, "The servers are at different versions. Set rke2_version and run on all, to level them.")


def _floor(host: Host, cluster: Cluster) -> Version | None:
    """Without a running process to ask, the binary on disk may have started once and migrated the data."""
    return host.running_version or max(filter(None, (last_run(host, cluster), host.installed)), default=None)


def _check_step(host: Host, cluster: Cluster, version: Version | None, findings: Findings) -> None:
    ran, floor = last_run(host, cluster), _floor(host, cluster)
    if version is None or ran is None or floor is None:
        return
    source = "rke2_version" if cluster.leading["rke2_version"] else "the binary on disk"
    if version < floor:
        findings.refuse(
            host, f"{source} is {version}, and the node is at {floor}. Data is not migrated back: use {floor} or later."
        )
    elif version.minor > ran.minor + 1:
        findings.refuse(
            host,
            f"{source} is {version}, and the node is at {ran}. Skip no minor: go to v1.{ran.minor + 1} first.",
        )
    elif host.shape.etcd and _version.has_etcd_3_6(version) and not _version.is_ready_for_etcd_3_6(ran):
        # Once a server may have started with it, there is no way back to the step between.
        crossed = [s for s in cluster.members if s.shape.etcd and _version.has_etcd_3_6(_floor(s, cluster) or ran)]
        jump = f"{source} is {version}, which has etcd 3.6, and the node is at {ran}, whose etcd is older than 3.5.26"
        if crossed:
            findings.note(host, f"{jump}. Afterwards, check that etcd lists no server that was once removed.")
        else:
            findings.refuse(
                host,
                f"{jump}. Members that were once removed could come back and cost the quorum: "
                f"go to {_version.BEFORE_ETCD_3_6} first.",
            )


def _check_unseen(host: Host, version: Version, cluster: Cluster, findings: Findings) -> None:
    unseen = [server.name for server in cluster.servers if not server.reachable]
    if unseen:
        findings.refuse(host, f"an upgrade to {version} needs every server, and {some(unseen)} could not be observed.")


def _check_left_behind(cluster: Cluster, targets: dict[str, Version], findings: Findings) -> None:
    upgraded = [version for name, version in targets.items() if cluster.hosts[name].role == "server"]
    for name, node in cluster.nodes.items():
        kubelet = _version.read(node["version"])
        if upgraded and kubelet and max(upgraded).minor - kubelet.minor > MAX_KUBELET_LAG:
            findings.refuse(
                None, f"The node {name} is at {node['version']}, too far behind {max(upgraded)}. Upgrade it first."
            )


def check_ingress(cluster: Cluster, version: Version, findings: Findings) -> None:
    """1.36 makes Traefik the default, and 1.37 does not start with ingress-nginx alone."""
    config, installed = cluster.server_config, cluster.charts
    chosen = config.get("ingress-controller")
    chart = _charts.ingress_chart(config, version, installed)
    crossing = any((last_run(server, cluster) or version).minor < 36 for server in cluster.members)
    if version.minor >= 37 and chart == _charts.NGINX and "traefik" not in (chosen or []):
        findings.refuse(
            None,
            f"RKE2 {version} does not start with ingress-nginx alone. Before upgrading, set ingress-controller to "
            "[ingress-nginx, traefik] in rke2_server_config, move your Ingresses to Traefik, then set it to traefik.",
        )
    elif version.minor >= 36 and not chosen and _charts.NGINX in config.get("disable", []) and crossing:
        findings.refuse(
            None,
            f'"disable" lists {_charts.NGINX}, but from 1.36 Traefik would take its place on ports 80 and 443. '
            "Set ingress-controller to none, or to traefik, in rke2_server_config.",
        )
    elif version.minor == 36 and chart == _charts.NGINX:
        findings.note(None, "The cluster keeps ingress-nginx, which 1.36 deprecates. Move to Traefik before 1.37.")
    if cluster.leading["cilium_l2_ingress_vip"] and chart is None:
        findings.refuse(None, "cilium_l2_ingress_vip is set, and the ingress is switched off. Remove one of the two.")
