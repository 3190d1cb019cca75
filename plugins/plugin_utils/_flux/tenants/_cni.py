"""The CNI of a tenant that has none: Cilium, another chart, or the user's manifests."""

from __future__ import annotations

import hashlib
import os
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ....module_utils._base import _process
from ....module_utils._base._data import Object
from ....module_utils._base._errors import KubemeshError
from ....module_utils._kube._api import ref
from ..._base import _yaml
from ..._base._errors import InvalidValue, suggestion
from ..._base._local_files import LocalFiles
from ..._base.kube._chart_values import merge
from .. import _objects as _flux_objects
from .. import _settings
from .._objects import CRD

CILIUM = {"chart": "cilium", "repository": "https://helm.cilium.io", "version": "1.19.6"}
CILIUM_VALUES = {
    "ipam": {"mode": "kubernetes"},  # the pod range of the Cluster, not Cilium's 10.0.0.0/8
    "hubble": {"enabled": False},  # its certificates would be made once, here, and expire
    "rollOutCiliumPods": True,
    "operator": {"rollOutPods": True},
}
CALICO = {
    "chart": "tigera-operator",
    "repository": "https://docs.tigera.io/calico/charts",
    "version": "v3.31.7",
    "namespace": "tigera-operator",
}
# The network alone. Stage 2 would otherwise wait for Calico's API server and its flow logs too.
CALICO_VALUES = {part: {"enabled": False} for part in ("apiServer", "goldmane", "whisker")}
_KEYS = ("chart", "repository", "version", "namespace", "values")
_FORMS = "Give cilium, calico, the path of a manifest, or a map with chart, repository, version, namespace and values."

# Besides those without a dot, the API groups that every cluster serves.
_BUILT_IN = (
    "admissionregistration", "apiextensions", "apiregistration", "certificates", "coordination", "discovery",
    "flowcontrol.apiserver", "networking", "node", "rbac.authorization", "resource", "scheduling", "storage",
)  # fmt: skip
_NAMESPACED = (
    "ConfigMap", "CronJob", "DaemonSet", "Deployment", "Endpoints", "HorizontalPodAutoscaler", "Ingress", "Job",
    "LimitRange", "NetworkPolicy", "PersistentVolumeClaim", "Pod", "PodDisruptionBudget", "ResourceQuota", "Role",
    "RoleBinding", "Secret", "Service", "ServiceAccount", "StatefulSet",
)  # fmt: skip


@dataclass
class Cni:
    manifests: str = field(default="", repr=False)
    chart: str = ""  # a name in the repository, an oci:// address, or a path
    repository: str = ""
    version: str = ""
    namespace: str = "kube-system"
    values: Object = field(default_factory=dict, repr=False)

    def fingerprint(self) -> str:
        """Of all that goes into it, whatever the machine."""
        digest, path = hashlib.sha256(), Path(self.chart)
        local = path.is_absolute()
        for file in sorted(filter(Path.is_file, [path, *path.rglob("*")])) if local else ():
            digest.update(file.read_bytes())
        digest.update(_yaml.dump({**vars(self), "chart": "" if local else self.chart, "repository": ""}).encode())
        return digest.hexdigest()


def parse(written: Any, local: LocalFiles) -> Cni | None:
    if written in (None, False, "none"):
        return None
    # A file or a repository of the user's own may have that name.
    is_local = os.path.exists(_settings.locate("calico", local))
    if written == "calico" and not is_local:
        written = {"chart": "calico"}
    if isinstance(written, str) and written != "cilium":
        cni = Cni(manifests=local.read(written))
        _objects(cni.manifests)
        return cni
    given = {"chart": "cilium"} if written == "cilium" else written
    if not isinstance(given, dict) or not given.get("chart"):
        raise InvalidValue(f"names no chart. {_FORMS}")
    for key, value in given.items():
        if key not in _KEYS:
            raise InvalidValue(f'has "{key}", which is not one of its keys. {suggestion(str(key), _KEYS, _FORMS)}')
        if not isinstance(value, dict if key == "values" else str):
            raise InvalidValue(f"has {key}, which is not {'a map' if key == 'values' else 'text. Put it in quotes'}.")
    if given["chart"] == "cilium":
        given = {**CILIUM, **given, "values": merge(CILIUM_VALUES, given.get("values", {}))}
    elif given["chart"] == "calico" and not is_local and "repository" not in given:
        values = merge(CALICO_VALUES, given.get("values", {}))
        given = {**CALICO, **given, "chart": CALICO["chart"], "values": values}
    cni = Cni(**given)
    if "@" in cni.repository:
        raise InvalidValue("has credentials in its repository, which would show in logs. Pull the chart to a file.")
    if not cni.repository and not cni.chart.startswith("oci://"):
        cni.chart = _settings.locate(cni.chart, local)
        if not os.path.exists(cni.chart):
            raise InvalidValue(f'has the chart "{given["chart"]}", which is no path on the controller. Add repository.')
    elif not cni.version:
        raise InvalidValue("has a chart without a version. Pin one.")
    return cni


def _objects(text: str) -> list[Object]:
    found: list[Any] = []
    for document in _yaml.load_all(text):
        listed = isinstance(document, dict) and document.get("kind") == "List"
        found += document.get("items") or [] if listed else [document]
    for number, item in enumerate(found, start=1):
        try:
            ref(item)
        except (KeyError, TypeError, AttributeError):
            raise InvalidValue(f"has no apiVersion, kind and name in document {number}. Correct it.") from None
    if not found:
        raise InvalidValue("holds no Kubernetes object. Correct it.")
    return found


def render(cni: Cni, tenant: str) -> list[Object]:
    if not cni.chart:
        return _placed(_objects(cni.manifests), cni.namespace)
    release = os.path.basename(cni.chart) if cni.repository or "://" in cni.chart else "cni"
    source = [f"--{flag}={value}" for flag, value in (("repo", cni.repository), ("version", cni.version)) if value]
    if cni.repository.startswith("oci://"):
        source, chart = source[1:], f"{cni.repository.rstrip('/')}/{cni.chart}"
    else:
        chart = cni.chart
    # Without hooks: Flux would run them all, the one that uninstalls the CNI too.
    options = [f"--namespace={cni.namespace}", "--include-crds", "--no-hooks", "--values=-", *source]
    with tempfile.TemporaryDirectory() as cache:
        argv = ["helm", "template", *options, "--", release, chart]
        done = _process.attempt(argv, 300, _yaml.dump(cni.values), {"HELM_CACHE_HOME": cache})
    try:
        if done.rc:
            raise InvalidValue(f"cannot be rendered: {done.complaint}")
        # Helm 4 reports a pull from a registry on standard output.
        objects = _placed(_objects(done.stdout[done.stdout.find("---") :]), cni.namespace)
    except InvalidValue as error:
        raise KubemeshError(f"tenant {tenant}: the chart of cni {error}") from None
    there = {"kube-system", *(item["metadata"]["name"] for item in objects if item["kind"] == "Namespace")}
    return objects if cni.namespace in there else [_flux_objects.namespace(cni.namespace), *objects]


def _placed(objects: list[Object], namespace: str) -> list[Object]:
    """Helm and kubectl give a namespace to an object that names none. Flux refuses it."""
    specs = [item.get("spec") or {} for item in objects if item["kind"] == CRD]
    custom = {spec.get("names", {}).get("kind") for spec in specs if spec.get("scope") == "Namespaced"}
    for item in objects:
        if item["kind"] in (custom if is_custom(item) else _NAMESPACED) and not item["metadata"].get("namespace"):
            item["metadata"]["namespace"] = namespace
    return objects


def is_custom(item: Object) -> bool:
    """Whether it needs a CRD first, and so belongs to stage 2."""
    group = item["apiVersion"].rpartition("/")[0]
    return "." in group and group.removesuffix(".k8s.io") not in _BUILT_IN and item["kind"] != CRD
