"""Control-plane shapes: what a server's keys must say, and what the servers must add up to."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from ....module_utils._base._data import Config
from ....module_utils._rke2 import _shape
from ..._base._errors import some

DOC = "docs/control-plane.md"
EXTERNAL = "datastore-endpoint"
_PARTS = {
    "disable-etcd": "etcd",
    "disable-apiserver": "the API server",
    "disable-controller-manager": "the controller manager",
    "disable-scheduler": "the scheduler",
}
_HOST_FILES = ("datastore-cafile", "datastore-certfile", "datastore-keyfile", "pod-security-admission-config-file")
# What the Job that installs the network plugin tolerates. It runs on a server with an API, and nowhere else.
_BOOTSTRAP_TOLERATES = {
    "CriticalAddonsOnly": ("NoSchedule", "NoExecute"),
    "node-role.kubernetes.io/control-plane": ("NoSchedule",),
    "node-role.kubernetes.io/etcd": ("NoExecute",),
}


def server_problems(config: Config) -> Iterator[str]:
    if config.get(EXTERNAL):
        for key in ("disable-etcd", "disable-apiserver"):
            if config.get(key):
                yield f'RKE2 refuses "{key}" with "{EXTERNAL}", where no server runs etcd anyway. Remove it.'
    elif config.get("disable-etcd") and config.get("disable-apiserver"):
        yield '"disable-etcd" with "disable-apiserver" leaves no server. Remove one, or list the host as an agent.'
    elif config.get("disable-apiserver"):
        for key in ("disable-controller-manager", "disable-scheduler"):
            if not config.get(key):
                yield f'"disable-apiserver" makes an etcd-only server, which needs "{key}: true" too. Add it.'
    if ("datastore-certfile" in config) != ("datastore-keyfile" in config):
        yield 'only one of "datastore-certfile" and "datastore-keyfile" is set. Give both.'


def cluster_problems(servers: Mapping[str, Config]) -> Iterator[str]:
    """`servers` has every server of the inventory."""
    for key, part in _PARTS.items():
        if all(config.get(key) and not config.get(EXTERNAL) for config in servers.values()):
            yield f'No server runs {part}: {some(servers)} all have "{key}". Remove it on some; see {DOC}.'


def needed_files(config: Config) -> list[str]:
    """Files on the host that RKE2 does not start without, and that we do not write."""
    return [str(config[key]) for key in _HOST_FILES if config.get(key)]


def describe(shape: _shape.Shape) -> str:
    if shape.external:
        return "with an external datastore"
    return "etcd-only" if not shape.api else "with etcd and the API" if shape.etcd else "control-plane-only"


def repels_workloads(taints: list[dict[str, str]]) -> bool:
    return any(taint["effect"] != "PreferNoSchedule" for taint in taints)


def repels_bootstrap(taints: list[dict[str, str]]) -> bool:
    return repels_workloads([t for t in taints if t["effect"] not in _BOOTSTRAP_TOLERATES.get(t["key"], ())])
