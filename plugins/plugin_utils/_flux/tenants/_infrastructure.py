"""The folders of infrastructure/: common for every tenant, and the others for the tenants that list them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from ....module_utils._base._data import Object
from ....module_utils._kube._api import Ref
from ..._base import _yaml
from ..._base._errors import InvalidValue
from .. import _objects
from .._objects import SOURCE_API, SYSTEM
from .._settings import Settings
from ._tree import File, Tree, manifest

MONITORING = "monitoring"
_CHART, _VERSION = "kube-prometheus-stack", "88.5.3"
_REPOSITORY = "https://prometheus-community.github.io/helm-charts"


def parse(written: Any) -> list[str]:
    names = [written] if isinstance(written, str) else written
    if not isinstance(names, list):
        raise InvalidValue(f"is not a list. Name folders of infrastructure/, as in [{MONITORING}].")
    for name in names:
        if name in ("common", "flux"):
            raise InvalidValue(f'has "{name}", which every tenant gets anyway. Remove it.')
        if not isinstance(name, str) or not re.fullmatch(r"[a-z0-9]([a-z0-9-]{0,38}[a-z0-9])?", name):
            raise InvalidValue(f'has "{name}". Name a folder with up to 40 lower-case letters, digits and "-".')
    return sorted(set(names))


def problems(tree: Tree, names: list[str]) -> Iterator[str]:
    for name in names:
        if name != MONITORING and not tree.files(f"infrastructure/{name}"):
            yield f'infrastructure has "{name}", and {tree.root}/infrastructure/{name} holds no file. Put it there.'


def common_file(tenant: str) -> str:
    return f"clusters/{tenant}/infrastructure.yaml"


def choices_folder(tenant: str) -> str:
    return f"clusters/{tenant}/infrastructure"


def _sync(name: str, folder: str, **spec: Any) -> Object:
    return _objects.kustomization(name, SYSTEM, f"infrastructure/{folder}", prune=True, deletionPolicy="Orphan", **spec)


def files(tenant: str, chosen: list[str], settings: Settings) -> dict[str, File]:
    decryption = _objects.decryption(settings)
    without_a_key = (_yaml.dump(_sync("infrastructure", "common")),) if decryption else ()
    common = manifest(_sync("infrastructure", "common", **decryption), seed=True, earlier=without_a_key)
    found = {common_file(tenant): common}
    for name in chosen:
        found[f"{choices_folder(tenant)}/{name}.yaml"] = manifest(_sync(f"infrastructure-{name}", name, **decryption))
    if MONITORING in chosen:
        found[f"infrastructure/{MONITORING}/{_CHART}.yaml"] = manifest(*_monitoring(), seed=True)
    return found


def _monitoring() -> list[Object]:
    """Prometheus and Grafana. The chart makes Grafana's password, and keeps it in a Secret."""
    repository = Ref(SOURCE_API, "HelmRepository", "prometheus-community", MONITORING)
    release = Ref("helm.toolkit.fluxcd.io/v2", "HelmRelease", _CHART, MONITORING)
    chart = {"chart": _CHART, "version": _VERSION, "sourceRef": {"kind": repository.kind, "name": repository.name}}
    spec = {
        "interval": "1h",
        "timeout": "10m",
        "chart": {"spec": chart},
        "install": {"remediation": {"retries": 3}},
        "upgrade": {"crds": "CreateReplace", "remediation": {"retries": 3}},
        "values": {"grafana": {"enabled": True}, "prometheus": {"prometheusSpec": {"retention": "10d"}}},
    }
    # The node exporter reads the host.
    namespace = _objects.owned(_objects.namespace(MONITORING), **{"pod-security.kubernetes.io/enforce": "privileged"})
    return [
        namespace,
        {**repository.stub, "spec": {"interval": "24h", "url": _REPOSITORY}},
        {**release.stub, "spec": spec},
    ]
