"""Whether the servers, as they are and as they are wanted, make a control plane that works."""

from __future__ import annotations

from ....module_utils._rke2 import _shape
from ..._base._errors import some
from ..._base.kube import _labels
from ..settings import _shapes
from ._state import Cluster, Findings, Host, playbook, removal_command


def check(cluster: Cluster, findings: Findings) -> None:
    members = cluster.members
    for server in (server for server in cluster.servers if server.changeable):
        wanted = _shape.of(server.wanted.config.get)
        if server.member and wanted != server.shape:
            findings.refuse(
                server,
                f"it joined as a server {_shapes.describe(server.shape)}, and the inventory makes it one "
                f"{_shapes.describe(wanted)}. Put its keys back, or run {removal_command(server.node_name)} and let "
                "it join anew.",
            )
        elif members and wanted.external != members[0].shape.external:
            findings.refuse(
                server, f'"{_shapes.EXTERNAL}" is set on only one of it and {members[0].name}. Give it the same.'
            )
    seen_all = all(server.reachable for server in cluster.servers)
    if members and seen_all and not any(server.holds_data for server in members):
        findings.refuse(
            None,
            f"{some(s.name for s in members)} joined a cluster, and no server has its etcd. Use {playbook('restore')}.",
        )
    serving = [s for s in cluster.servers if (s.member or s.changeable) and s.shape.api]
    if seen_all and not serving and any(server.changeable for server in cluster.servers):
        findings.refuse(None, "No server of this run has an API server. Include one in --limit.")
    _check_taints(cluster, serving, findings)


def _check_taints(cluster: Cluster, serving: list[Host], findings: Findings) -> None:
    if any(
        "job-tolerations" in arg
        for server in serving
        if server.settings
        for arg in server.wanted.config.get("helm-controller-arg", [])
    ):
        return
    if serving and all(s.settings and _shapes.repels_bootstrap(s.wanted["rke2_node_taints"]) for s in serving):
        taints = some(map(_labels.taint_text, serving[0].wanted["rke2_node_taints"]))
        (findings.note if cluster.api else findings.refuse)(
            serving[0],
            f"rke2_node_taints has {taints}. The Job that installs and upgrades the network plugin runs only on "
            "servers, and would tolerate none. For dedicated servers, use CriticalAddonsOnly=true:NoExecute.",
        )
    inventory = cluster.inventory
    settings = [inventory.settings.get(name) for name in inventory.servers + inventory.agents]
    if all(host and _shapes.repels_workloads(host.lasting_taints) for host in settings):
        needing = cluster.leading["cilium_l2_ingress_vip"] or inventory.gpu_hosts
        (findings.refuse if needing and not cluster.api else findings.note)(
            None,
            "Every node is tainted, and the Jobs that install the ingress and other charts tolerate no taint. "
            "Add a host without rke2_node_taints.",
        )
