"""The shared /home. Each of its three kinds ends in one claim."""

from __future__ import annotations

import ipaddress
from collections.abc import Iterator, Sequence

from ....module_utils._base._data import Object
from ....module_utils._kube._drain import NFS_SERVER
from ..._base.kube._chart_values import merge
from ..settings._settings import IMAGES
from ._design import HOME_CLAIM, Design, nfs_source, of_home
from ._nodes import SERVER_LABEL, Node

NAME = NFS_SERVER
MOUNT_OPTIONS = ["nosuid", "nodev"]
# The server of earlier releases, which a cluster keeps: an air gap has no other.
AMD64_IMAGE = "docker.io/itsthenetwork/nfs-server-alpine:12"
_PORT = 2049
_TUNNELS = tuple(f"projectcalico.org/IPv4{kind}Addr" for kind in ("VXLANTunnel", "IPIPTunnel", "WireguardInterface"))


def _host_addresses(node: Node) -> Iterator[str]:
    """Those that a host's own packets to a pod can come from: through an overlay, that is the tunnel's."""
    yield from node.addresses
    annotations = node.annotations
    yield from (annotations[key] for key in _TUNNELS if key in annotations)
    if "flannel.alpha.coreos.com/backend-type" in annotations and node.raw["spec"].get("podCIDR"):
        yield from (str(ipaddress.ip_network(node.raw["spec"]["podCIDR"])[place]) for place in (0, 1))


def _policies(design: Design, name: str, nodes: Sequence[Node], cilium: bool) -> list[Object]:
    """The export trusts root, so only kubelets may reach it."""
    ranges = design.settings["platform"]["nfs_clients"] or sorted(
        {str(ipaddress.ip_network(address)) for node in nodes for address in _host_addresses(node)}
    )
    found = [design.policy(name, _PORT, [{"ipBlock": {"cidr": cidr}} for cidr in ranges])]
    if cilium:
        # Cilium does not match nodes by their addresses.
        rule = {
            "fromEntities": ["host", "remote-node"],
            "toPorts": [{"ports": [{"port": str(_PORT), "protocol": "TCP"}]}],
        }
        spec = {"endpointSelector": {"matchLabels": {"app.kubernetes.io/name": name}}, "ingress": [rule]}
        found.append(design.object("cilium.io/v2", "CiliumNetworkPolicy", name, spec=spec))
    return found


def _placement(design: Design, image: str) -> Object:
    """A local volume stays where its pod first ran, so the pod goes to a node that will stay."""
    selector = {SERVER_LABEL: "true"} if design.storage.get("home_on_servers") else {}
    selector |= {"kubernetes.io/arch": "amd64"} if image == AMD64_IMAGE else {}
    return merge(design.control, {"nodeSelector": selector} if selector else {})


def server(design: Design, nodes: Sequence[Node], cilium: bool, running_image: str) -> list[Object]:
    if design.settings["sunk_home_nfs"] or design.settings["sunk_home_claim"]:
        return []
    name, image = of_home(NAME, design.storage), design.settings["sunk_images"]["nfs"]
    image = AMD64_IMAGE if (image, running_image) == (IMAGES["nfs"], AMD64_IMAGE) else image
    # Without SYNC, a write is confirmed before it is on disk. The image's script exits on an unset variable.
    env = {"SHARED_DIRECTORY": "/exports", "SYNC": "true"}
    unused = [{"name": f"FILEPERMISSIONS_{part}"} for part in ("UID", "GID", "MODE")]
    container = {
        "name": "nfs",
        "image": image,
        "env": [*({"name": key, "value": value} for key, value in env.items()), *unused],
        "securityContext": {"privileged": True},
        "readinessProbe": {"tcpSocket": {"port": _PORT}, "periodSeconds": 2},
        "volumeMounts": [{"name": "exports", "mountPath": "/exports"}],
        **design.resources("nfs"),
    }
    volumes = [{"name": "exports", "persistentVolumeClaim": {"claimName": name}}]
    pod = {**_placement(design, image), "containers": [container], "volumes": volumes}
    return [
        *_policies(design, name, nodes, cilium),
        design.object("v1", "PersistentVolumeClaim", name, spec=design.claim_spec("home")),
        design.service(name, _PORT, _PORT),
        design.workload(name, pod, strategy={"type": "Recreate"}),
    ]


def claim(design: Design) -> list[Object]:
    """For our own server, the address is left empty. It is the Service's, since the kubelet has no cluster DNS."""
    if design.settings["sunk_home_claim"]:
        return []
    namespace, export = design.settings["sunk_namespace"], design.settings["sunk_home_nfs"]
    own = of_home(HOME_CLAIM, design.storage)
    # NFS enforces no size, and a claim's cannot change.
    shared = {"accessModes": ["ReadWriteMany"], "storageClassName": ""}
    spec = {
        **shared,
        "capacity": {"storage": "1Gi"},
        "nfs": nfs_source(export or ":/"),
        "mountOptions": ["hard", *([] if export else ["nfsvers=4.1"]), *MOUNT_OPTIONS],
        "persistentVolumeReclaimPolicy": "Retain",
        "claimRef": {"namespace": namespace, "name": own},
    }
    volume = design.object("v1", "PersistentVolume", f"{namespace}-{own}", spec=spec)
    del volume["metadata"]["namespace"]
    wanted = {**shared, "volumeName": volume["metadata"]["name"], "resources": {"requests": {"storage": "1Gi"}}}
    return [volume, design.object("v1", "PersistentVolumeClaim", own, spec=wanted)]
