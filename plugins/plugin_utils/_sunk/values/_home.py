"""The shared /home. Each of its three kinds ends in one claim."""

from __future__ import annotations

import ipaddress
from collections.abc import Iterator, Sequence

from ....module_utils._base._data import Object
from ._design import HOME_CLAIM, Design
from ._nodes import Node

NAME = "slurm-nfs"
_PORT = 2049
_TUNNELS = tuple(f"projectcalico.org/IPv4{kind}Addr" for kind in ("VXLANTunnel", "IPIPTunnel", "WireguardInterface"))


def _host_addresses(node: Node) -> Iterator[str]:
    """Those that a host's own packets to a pod can come from: through an overlay, that is the tunnel's."""
    yield from node.addresses
    annotations = node.raw["metadata"].get("annotations", {})
    yield from (annotations[key] for key in _TUNNELS if key in annotations)
    if "flannel.alpha.coreos.com/backend-type" in annotations and node.raw["spec"].get("podCIDR"):
        yield from (str(ipaddress.ip_network(node.raw["spec"]["podCIDR"])[place]) for place in (0, 1))


def _policies(design: Design, nodes: Sequence[Node], cilium: bool) -> list[Object]:
    """The export trusts root, so only kubelets may reach it."""
    ranges = design.settings["platform"]["nfs_clients"] or sorted(
        {str(ipaddress.ip_network(address)) for node in nodes for address in _host_addresses(node)}
    )
    found = [design.policy(NAME, _PORT, [{"ipBlock": {"cidr": cidr}} for cidr in ranges])]
    if cilium:
        # Cilium does not match nodes by their addresses.
        rule = {
            "fromEntities": ["host", "remote-node"],
            "toPorts": [{"ports": [{"port": str(_PORT), "protocol": "TCP"}]}],
        }
        spec = {"endpointSelector": {"matchLabels": {"app.kubernetes.io/name": NAME}}, "ingress": [rule]}
        found.append(design.object("cilium.io/v2", "CiliumNetworkPolicy", NAME, spec=spec))
    return found


def server(design: Design, nodes: Sequence[Node], cilium: bool) -> list[Object]:
    if design.settings["sunk_home_nfs"] or design.settings["sunk_home_claim"]:
        return []
    container = {
        "name": "nfs",
        "image": design.settings["sunk_images"]["nfs"],
        "env": [{"name": "SHARED_DIRECTORY", "value": "/exports"}],
        "securityContext": {"privileged": True},
        "readinessProbe": {"tcpSocket": {"port": _PORT}, "periodSeconds": 2},
        "volumeMounts": [{"name": "exports", "mountPath": "/exports"}],
        **design.resources("nfs"),
    }
    volumes = [{"name": "exports", "persistentVolumeClaim": {"claimName": NAME}}]
    return [
        *_policies(design, nodes, cilium),
        design.object("v1", "PersistentVolumeClaim", NAME, spec=design.claim_spec("home")),
        design.service(NAME, _PORT, _PORT),
        design.workload(
            NAME, {**design.control, "containers": [container], "volumes": volumes}, strategy={"type": "Recreate"}
        ),
    ]


def claim(design: Design, service_address: str) -> list[Object]:
    """By the Service's address, since the kubelet mounts it and has no cluster DNS."""
    if design.settings["sunk_home_claim"]:
        return []
    host, __, path = (design.settings["sunk_home_nfs"] or f"{service_address}:/").partition(":/")
    name = f"{design.settings['sunk_namespace']}-{HOME_CLAIM}"
    # NFS enforces no size, and a claim's cannot change.
    shared = {"accessModes": ["ReadWriteMany"], "storageClassName": ""}
    spec = {
        **shared,
        "capacity": {"storage": "1Gi"},
        "nfs": {"server": host.strip("[]"), "path": f"/{path}"},
        "mountOptions": ["hard"] if design.settings["sunk_home_nfs"] else ["hard", "nfsvers=4.1"],
        "persistentVolumeReclaimPolicy": "Retain",
        "claimRef": {"namespace": design.settings["sunk_namespace"], "name": HOME_CLAIM},
    }
    volume = design.object("v1", "PersistentVolume", name, spec=spec)
    del volume["metadata"]["namespace"]
    wanted = {**shared, "volumeName": name, "resources": {"requests": {"storage": "1Gi"}}}
    return [volume, design.object("v1", "PersistentVolumeClaim", HOME_CLAIM, spec=wanted)]
