"""The sizes that `sunk_profile` chooses."""

from __future__ import annotations

from ....module_utils._base._data import Object

# CPU request, memory request and memory limit: minimal, then production.
_PODS = {
    "controller": ("500m 1Gi 2Gi", "2 4Gi 8Gi"),
    "accounting": ("100m 256Mi 512Mi", "500m 1Gi 2Gi"),
    "rest": ("100m 256Mi 512Mi", "250m 512Mi 2Gi"),
    "login": ("250m 512Mi 1Gi", "1 2Gi 4Gi"),
    "operator": ("250m 256Mi 1Gi", "1 1Gi 4Gi"),
    "mysql": ("250m 512Mi 1Gi", "1 2Gi 4Gi"),
    "syncer": ("100m 128Mi 256Mi", "500m 512Mi 1Gi"),
    "scheduler": ("100m 256Mi 512Mi", "200m 512Mi 1Gi"),
    "munge": ("100m 128Mi 256Mi", "100m 128Mi 512Mi"),
    "nfs": ("100m 128Mi 256Mi", "500m 512Mi 4Gi"),
    "directory": ("50m 64Mi 256Mi", "100m 128Mi 512Mi"),
}
_VOLUMES = {"home": ("100Gi", "100Gi"), "mysql": ("5Gi", "50Gi"), "state": ("5Gi", "32Gi")}


def resources(profile: str, pod: str) -> Object:
    cpu, memory, limit = _PODS[pod][profile == "production"].split()
    return {"requests": {"cpu": cpu, "memory": memory}, "limits": {"memory": limit}}


def all_resources(profile: str) -> list[Object]:
    return [resources(profile, pod) for pod in _PODS]


def volumes(profile: str, billed: bool) -> dict[str, str]:
    """`billed` is whether a cloud charges for a disk's whole size."""
    sizes = {name: own[profile == "production"] for name, own in _VOLUMES.items()}
    return {**sizes, "home": "10Gi"} if billed and profile != "production" else sizes
