"""The one description from which each backend's values and our own objects are made."""

from __future__ import annotations

import re
import zlib
from dataclasses import dataclass
from typing import Any

from ....module_utils._base._data import Object
from ....module_utils._base._paths import OWNER_LABEL
from ....module_utils._slurm._record import Storage, User
from ..settings import _profile
from ..settings._types import Ldap, Mount, Settings
from ._nodes import Node
from ._sizing import Group

STATE_CLAIM, HOME_CLAIM = "slurm-state", "slurm-home"
DATABASE, DATABASE_SECRET, DIRECTORY_SECRET = "slurm-db", "slurm-db-password", "slurm-directory-client"
HOME_MOUNT = {"name": "home", "mountPath": "/home"}


def of_home(name: str, storage: Storage) -> str:
    """The name of one of /home's objects. A move makes the next set beside the last."""
    generation = storage.get("home_generation", 1)
    return name if generation == 1 else f"{name}-{generation}"


def home_class(storage: Storage) -> str:
    return storage.get("home_class", storage["class"])


def nfs_source(export: str) -> Object:
    host, __, path = export.partition(":/")
    return {"server": host.strip("[]"), "path": f"/{path}"}


def mounted(mount: Mount) -> tuple[Object, Object]:
    """A pod's volume, and its container's mount."""
    name = f"mount-{zlib.crc32(mount['path'].encode()):08x}"
    at = {"name": name, "mountPath": mount["path"], **({"readOnly": True} if mount.get("read_only") else {})}
    if "nfs" in mount:
        return {"name": name, "nfs": nfs_source(mount["nfs"])}, at
    if "claim" in mount:
        return {"name": name, "persistentVolumeClaim": {"claimName": mount["claim"]}}, at
    # The host may mount a file system there after the pod has started.
    folder = {"path": mount["host_path"], "type": "DirectoryOrCreate"}
    return {"name": name, "hostPath": folder}, {**at, "mountPropagation": "HostToContainer"}


def pull_secrets(settings: Settings) -> Object:
    names = settings["sunk_image_pull_secrets"]
    return {"imagePullSecrets": [{"name": name} for name in names]} if names else {}


def image_parts(image: str) -> Object:
    """Charts join the two with a colon, so this holds for a digest too."""
    repository, __, tag = image.rpartition(":")
    return {"repository": repository, "tag": tag}


@dataclass
class Design:
    settings: Settings
    groups: list[Group]
    # The affinity and tolerations of every pod but the compute pods.
    control: Object
    storage: Storage
    users: list[User]
    # The site's directory, or the built-in one in the same terms. Holds a password.
    ldap: Ldap
    runtime_class: str = ""
    enforce_limits: bool | None = None  # None leaves it to the chart

    @property
    def storage_class(self) -> str:
        return self.storage["class"]

    @property
    def sizes(self) -> dict[str, str]:
        return self.storage["sizes"]

    @property
    def home_claim(self) -> str:
        return str(self.settings["sunk_home_claim"] or of_home(HOME_CLAIM, self.storage))

    @property
    def mounts(self) -> tuple[list[Object], list[Object]]:
        """The volumes of `sunk_mounts`, and their mounts."""
        pairs = [mounted(each) for each in self.settings["sunk_mounts"]]
        return [volume for volume, __ in pairs], [mount for __, mount in pairs]

    @property
    def pull_secrets(self) -> Object:
        return pull_secrets(self.settings)

    @property
    def home_volume(self) -> Object:
        return {"name": "home", "persistentVolumeClaim": {"claimName": self.home_claim}}

    @property
    def gpu_groups(self) -> list[Group]:
        return [group for group in self.groups if group.gpus]

    @property
    def memory_per_cpu(self) -> int:
        return min(group.memory_per_cpu for group in self.groups)

    @property
    def driver_env(self) -> list[Object]:
        """For a platform that mounts the driver's files beside the image's own."""
        folder = self.settings["platform"]["driver_dir"]
        path = f"{folder}/bin:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
        return (
            [{"name": "LD_LIBRARY_PATH", "value": f"{folder}/lib64"}, {"name": "PATH", "value": path}] if folder else []
        )

    def switch(self, node: Node) -> str:
        return "s-" + re.sub(r"[^\w-]", "-", node.labels.get(self.settings["sunk_topology_label"] or "") or "none")

    def resources(self, pod: str) -> Object:
        return {"resources": _profile.resources(self.settings["sunk_profile"], pod)}

    def object(self, version: str, kind: str, name: str, **body: Any) -> Object:
        metadata = {"name": name, "namespace": self.settings["sunk_namespace"], "labels": dict(OWNER_LABEL)}
        return {"apiVersion": version, "kind": kind, "metadata": metadata, **body}

    def claim_spec(self, volume: str) -> Object:
        size = {"requests": {"storage": self.sizes[volume]}}
        own = home_class(self.storage) if volume == "home" else self.storage_class
        return {"accessModes": ["ReadWriteOnce"], "storageClassName": own, "resources": size}

    def workload(self, name: str, pod: Object, kind: str = "Deployment", **spec: Any) -> Object:
        labels = {"app.kubernetes.io/name": name}
        pod = {"automountServiceAccountToken": False, "enableServiceLinks": False, **self.pull_secrets, **pod}
        template = {"metadata": {"labels": labels}, "spec": pod}
        return self.object(
            "apps/v1", kind, name, spec={"selector": {"matchLabels": labels}, "template": template, **spec}
        )

    def service(self, name: str, port: int, target: int) -> Object:
        ports = [{"port": port, "targetPort": target}]
        return self.object("v1", "Service", name, spec={"selector": {"app.kubernetes.io/name": name}, "ports": ports})

    def policy(self, name: str, port: int, sources: list[Object]) -> Object:
        spec = {
            "podSelector": {"matchLabels": {"app.kubernetes.io/name": name}},
            "policyTypes": ["Ingress"],
            "ingress": [{"from": sources, "ports": [{"port": port, "protocol": "TCP"}]}],
        }
        return self.object("networking.k8s.io/v1", "NetworkPolicy", name, spec=spec)
