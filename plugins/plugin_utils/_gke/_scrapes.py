"""Cloud Monitoring in the cluster: the scrapes, the DCGM exporter, and the account that may read metrics."""

from __future__ import annotations

from ...module_utils._base._data import Object
from ...module_utils._base._paths import OWNER_LABEL
from ...module_utils._gke._observe import reader_email
from ...module_utils._slurm._lock import TOLERATION
from .._monitoring import _monitoring
from .._monitoring._found import Found, title
from ._slurm import DRIVER_DIR, HOST_DRIVER_DIR
from ._state import Project

LABELS = {**OWNER_LABEL, "app.kubernetes.io/component": "cloud-monitoring"}
# The collections that can hold objects with those labels.
KINDS = ("/apis/monitoring.googleapis.com/v1/podmonitorings", "/apis/apps/v1/daemonsets", "/api/v1/serviceaccounts")
READER_ACCOUNT = f"/api/v1/namespaces/{_monitoring.NAMESPACE}/serviceaccounts/default"
DCGM_IMAGE = "nvcr.io/nvidia/k8s/dcgm-exporter:4.5.3-4.8.2-distroless"
_ACTS_AS = "iam.gke.io/gcp-service-account"


def _object(api_version: str, kind: str, name: str, namespace: str, **body: Object) -> Object:
    metadata = {"name": name, "namespace": namespace, "labels": LABELS}
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata, **body}


def _pod_monitoring(source: _monitoring.Source, namespace: str) -> Object:
    """A PodMonitoring sees only its own namespace."""
    timing = {"interval": _monitoring.INTERVAL, "timeout": _monitoring.TIMEOUT}
    endpoints = [{"port": source.port_name, "path": path, **timing} for path in source.paths]
    spec = {"selector": {"matchLabels": source.selector}, "endpoints": endpoints}
    return _object("monitoring.googleapis.com/v1", "PodMonitoring", f"kubemesh-{source.name}", namespace, spec=spec)


def _dcgm_exporter() -> Object:
    """Not NVIDIA's chart: GKE refuses its priority class here, and has no NVIDIA runtime to bring the driver in."""
    source, resources = _monitoring.GPUS, "/var/lib/kubelet/pod-resources"
    mounts = {"driver": (HOST_DRIVER_DIR, DRIVER_DIR), "pod-resources": (resources, resources)}
    container = {
        "name": "exporter",
        "image": DCGM_IMAGE,
        "args": ["-f", "/etc/dcgm-exporter/default-counters.csv"],
        "env": [
            {"name": "DCGM_EXPORTER_KUBERNETES", "value": "true"},
            {"name": "DCGM_EXPORTER_LISTEN", "value": f":{source.port}"},
            {"name": "LD_LIBRARY_PATH", "value": f"{DRIVER_DIR}/lib64"},
            {"name": "NODE_NAME", "valueFrom": {"fieldRef": {"fieldPath": "spec.nodeName"}}},
        ],
        "ports": [{"name": source.port_name, "containerPort": source.port}],
        "readinessProbe": {"httpGet": {"path": "/health", "port": source.port}},
        "resources": {"requests": {"cpu": "50m", "memory": "256Mi"}, "limits": {"memory": "1Gi"}},
        # To see the devices without taking one from the jobs.
        "securityContext": {"privileged": True},
        "volumeMounts": [
            {"name": name, "mountPath": inside, "readOnly": True} for name, (__, inside) in mounts.items()
        ],
    }
    on_gpus = {"matchExpressions": [{"key": "cloud.google.com/gke-accelerator", "operator": "Exists"}]}
    pod = {
        "containers": [container],
        "automountServiceAccountToken": False,
        # Not `default`, which may read the project's metrics.
        "serviceAccountName": _monitoring.DCGM.release,
        "affinity": {
            "nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [on_gpus]}}
        },
        "tolerations": [{"operator": "Exists", "effect": "NoSchedule"}, TOLERATION],
        "volumes": [{"name": name, "hostPath": {"path": path}} for name, (path, __) in mounts.items()],
    }
    template = {"metadata": {"labels": source.selector}, "spec": pod}
    spec = {"selector": {"matchLabels": source.selector}, "template": template}
    return _object("apps/v1", "DaemonSet", _monitoring.DCGM.release, _monitoring.NAMESPACE, spec=spec)


def _gpus(made: _monitoring.Plan, project: Project, found: Found) -> None:
    """A second exporter would report every GPU twice."""
    managed = project.cluster.get("monitoringConfig", {}).get("componentConfig", {}).get("enableComponents", [])
    theirs = [
        each
        for each in found.running("dcgm-exporter")
        if not LABELS.items() <= each["metadata"].get("labels", {}).items()
    ]
    if "DCGM" in managed:
        made.notes.append("Using GKE's own DCGM exporter")
    elif theirs:
        made.notes.append(f"Using the cluster's DCGM exporter {title(theirs[0])}, which needs a PodMonitoring of yours")
    else:
        account = _object("v1", "ServiceAccount", _monitoring.DCGM.release, _monitoring.NAMESPACE)
        made.objects += [account, _dcgm_exporter(), _pod_monitoring(_monitoring.GPUS, _monitoring.NAMESPACE)]


def plan(project: Project, found: Found, reader_account: Object) -> _monitoring.Plan:
    made, slurm, email = _monitoring.Plan(), project.settings.slurm, reader_email(project.settings.project)
    if not slurm["monitoring"]:
        return made
    # The namespace and its account go without our labels: others use them too, so they are never pruned.
    if _monitoring.NAMESPACE not in [each["metadata"]["name"] for each in found.namespaces]:
        made.objects.append({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": _monitoring.NAMESPACE}})
    acts_as = reader_account.get("metadata", {}).get("annotations", {}).get(_ACTS_AS, email)
    if acts_as == email:
        metadata = {"name": "default", "namespace": _monitoring.NAMESPACE, "annotations": {_ACTS_AS: email}}
        made.objects.append({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": metadata})
    else:
        made.notes.append(f"The account {_monitoring.NAMESPACE}/default goes on acting as {acts_as}, not as {email}")
    made.objects.append(_pod_monitoring(_monitoring.SLURM[slurm["backend"]], slurm["namespace"]))
    if project.settings.has_gpus:
        _gpus(made, project, found)
    return made
