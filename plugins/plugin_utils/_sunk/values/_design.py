"""The one description from which each backend's values and our own objects are made."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from ....module_utils._base._data import Object
from ....module_utils._base._paths import OWNER_LABEL
from ....module_utils._slurm._record import User
from ..settings import _profile
from ..settings._types import Ldap, Settings
from ._sizing import Group

STATE_CLAIM, HOME_CLAIM = "slurm-state", "slurm-home"
DATABASE, DATABASE_SECRET, DIRECTORY_SECRET = "slurm-db", "slurm-db-password", "slurm-directory-client"
HOME_MOUNT = {"name": "home", "mountPath": "/home"}


@dataclass
class Design:
    settings: Settings
    groups: list[Group]
    # The affinity and tolerations of every pod but the compute pods.
    control: Object
    storage_class: str
    sizes: dict[str, str]
    users: list[User]
    # The site's directory, or the built-in one in the same terms. Holds a password.
    ldap: Ldap
    runtime_class: str = ""

    @property
    def home_claim(self) -> str:
        return str(self.settings["sunk_home_claim"] or HOME_CLAIM)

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

    def resources(self, pod: str) -> Object:
        return {"resources": _profile.resources(self.settings["sunk_profile"], pod)}

    def object(self, version: str, kind: str, name: str, **body: Any) -> Object:
        metadata = {"name": name, "namespace": self.settings["sunk_namespace"], "labels": dict(OWNER_LABEL)}
        return {"apiVersion": version, "kind": kind, "metadata": metadata, **body}

    def claim_spec(self, volume: str) -> Object:
        size = {"requests": {"storage": self.sizes[volume]}}
        return {"accessModes": ["ReadWriteOnce"], "storageClassName": self.storage_class, "resources": size}

    def workload(self, name: str, pod: Object, kind: str = "Deployment", **spec: Any) -> Object:
        labels = {"app.kubernetes.io/name": name}
        pod = {"automountServiceAccountToken": False, "enableServiceLinks": False, **pod}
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
