"""Monitoring for Slurm: the charts to install, their values, the scrapes, and Grafana's dashboards."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from ...module_utils._base._data import Object, Values
from ...module_utils._base._paths import OWNER_LABEL
from .._base import _yaml
from . import _alerts, _dashboard_formats, _dashboards
from ._found import Found, Selected, selected_by, title

NAMESPACE = "monitoring"
INTERVAL, TIMEOUT = "30s", "20s"
LABELS = {**OWNER_LABEL, "app.kubernetes.io/component": "slurm-monitoring"}


@dataclass(frozen=True)
class Chart:
    # In NAMESPACE. Not the chart's name, which a release of the user's own is likely to have.
    release: str
    name: str
    repository: str
    version: str


STACK = Chart(
    "kubemesh-monitoring", "kube-prometheus-stack", "https://prometheus-community.github.io/helm-charts", "88.5.3"
)
DCGM = Chart("kubemesh-dcgm-exporter", "dcgm-exporter", "https://nvidia.github.io/dcgm-exporter/helm-charts", "4.8.2")


@dataclass(frozen=True)
class Source:
    """Pods that serve metrics."""

    name: str
    selector: dict[str, str]
    port_name: str
    port: int
    paths: tuple[str, ...]
    # A metric that the first path always has.
    proof: str


SLURM = {
    "sunk": Source(
        "sunk-syncer", {"app.kubernetes.io/name": "sunk-syncer"}, "metrics", 8080, ("/metrics",), "slurm_nodes_idle"
    ),
    "slinky": Source(
        "slurmctld",
        {"app.kubernetes.io/name": "slurmctld"},
        "slurmctld",
        6817,
        tuple(f"/metrics/{part}" for part in ("nodes", "jobs", "partitions", "scheduler", "jobs-users-accts")),
        "slurm_nodes_idle",
    ),
}
GPUS = Source(
    "dcgm-exporter", {"app.kubernetes.io/name": "dcgm-exporter"}, "metrics", 9400, ("/metrics",), "DCGM_FI_DEV_GPU_TEMP"
)


@dataclass(frozen=True)
class Placement:
    tolerations: Sequence[Values] = ()
    affinity: Values = field(default_factory=dict)

    def values(self, *own: Values) -> Values:
        """Helm replaces lists, so `own` repeats the chart's tolerations."""
        tolerations = [*own, *(each for each in self.tolerations if each not in own)]
        return {"tolerations": tolerations, **({"affinity": self.affinity} if self.affinity else {})}


@dataclass(frozen=True)
class Wanted:
    backend: str
    slurm_namespace: str
    # Where the pods that are not per node run. Its tolerations include the lock's.
    control: Placement
    # The nodes with GPUs, if there are any.
    gpus: Placement | None = None
    runtime_class: str = ""
    storage_class: str = ""
    production: bool = False
    grafana: bool = True
    home_claim: str = ""


@dataclass
class Plan:
    # To install in this order, and before the objects: the first brings their CRD.
    releases: list[tuple[Chart, Values]] = field(default_factory=list)
    objects: list[Values] = field(default_factory=list)
    # What is scraped, each with its namespace.
    sources: list[tuple[Source, str]] = field(default_factory=list)
    # For the user: what of the cluster's own is used.
    notes: list[str] = field(default_factory=list)
    # Why the cluster's own Prometheus cannot be used, and what to change in it.
    problems: list[str] = field(default_factory=list)


def slurm_values(backend: str) -> Values:
    """What the Slurm chart needs for metrics. SUNK's syncer always serves them."""
    return {"controller": {"metrics": {"enabled": True}}} if backend == "slinky" else {}


def _resources(cpu: str, memory: str, limit: str) -> Values:
    return {"resources": {"requests": {"cpu": cpu, "memory": memory}, "limits": {"memory": limit}}}


def stack_values(wanted: Wanted, operator: bool = True) -> Values:
    placed, large = wanted.control.values(), wanted.production
    storage_class = {"storageClassName": wanted.storage_class} if wanted.storage_class else {}

    def claim(size: str) -> Values:
        spec = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": size}}, **storage_class}
        return {"volumeClaimTemplate": {"spec": spec}}

    everywhere = Placement(wanted.control.tolerations).values({"operator": "Exists", "effect": "NoSchedule"})
    return {
        "prometheus": {
            "prometheusSpec": {
                **placed,
                **(_resources("500m", "2Gi", "4Gi") if large else _resources("200m", "512Mi", "2Gi")),
                "retention": "30d" if large else "7d",
                # Prometheus stops for good on a full disk.
                "retentionSize": "85GB" if large else "17GB",
                "storageSpec": claim("100Gi" if large else "20Gi"),
                # Otherwise only monitors with this release's label count, and not the users' own.
                "podMonitorSelectorNilUsesHelmValues": False,
                "serviceMonitorSelectorNilUsesHelmValues": False,
                "ruleSelectorNilUsesHelmValues": False,
            }
        },
        "alertmanager": {"alertmanagerSpec": {**placed, **_resources("20m", "64Mi", "256Mi"), "storage": claim("5Gi")}},
        "grafana": {
            **placed,
            **_resources("100m", "256Mi", "1Gi"),
            "persistence": {"enabled": True, "size": "5Gi", **storage_class},
            # Two pods cannot share the disk.
            "deploymentStrategy": {"type": "Recreate"},
            "testFramework": {"enabled": False},
            **({} if wanted.grafana else {"enabled": False}),
        },
        "prometheusOperator": {**placed, "enabled": operator, "admissionWebhooks": {"patch": placed}},
        "kube-state-metrics": placed,
        "prometheus-node-exporter": everywhere,
        # These listen on localhost or are hidden, and would only raise alerts.
        **{part: {"enabled": False} for part in ("kubeControllerManager", "kubeScheduler", "kubeEtcd", "kubeProxy")},
    }


def dcgm_values(nodes: Placement, runtime_class: str) -> Values:
    own = [
        {"key": key, "operator": "Exists", "effect": "NoSchedule"}
        for key in ("node-role.kubernetes.io/control-plane", "nvidia.com/gpu")
    ]
    # The chart's own monitor needs the operator's CRD, and lacks the labels that a Prometheus may ask for.
    return {**nodes.values(*own), "runtimeClassName": runtime_class, "serviceMonitor": {"enabled": False}}


def _metadata(name: str, namespace: str, labels: Mapping[str, str]) -> Values:
    return {"name": f"kubemesh-{name}", "namespace": namespace, "labels": dict(labels)}


def _pod_monitor(source: Source, namespace: str, selected: Selected) -> Values:
    return {
        "apiVersion": "monitoring.coreos.com/v1",
        "kind": "PodMonitor",
        "metadata": _metadata(source.name, selected.namespace, selected.labels),
        "spec": {
            "namespaceSelector": {"matchNames": [namespace]},
            "selector": {"matchLabels": source.selector},
            "podMetricsEndpoints": [
                {"port": source.port_name, "path": path, "interval": INTERVAL, "scrapeTimeout": TIMEOUT}
                for path in source.paths
            ],
        },
    }


def _annotated_services(source: Source, namespace: str) -> list[Values]:
    """For a Prometheus without the operator. The annotations hold one path, so there is a Service for each."""
    services = []
    for path in source.paths:
        scrape = {"prometheus.io/scrape": "true", "prometheus.io/path": path, "prometheus.io/port": str(source.port)}
        metadata = {**_metadata(source.name + path.replace("/", "-"), namespace, LABELS), "annotations": scrape}
        spec = {"clusterIP": "None", "selector": source.selector, "ports": [{"name": "metrics", "port": source.port}]}
        services.append({"apiVersion": "v1", "kind": "Service", "metadata": metadata, "spec": spec})
    return services


def _dashboard_maps(wanted: Wanted, namespace: str) -> list[Values]:
    return [
        {
            "apiVersion": "v1",
            "kind": "ConfigMap",
            "metadata": _metadata(f"dashboard-{board.name}", namespace, {**LABELS, "grafana_dashboard": "1"}),
            "data": {f"kubemesh-slurm-{board.name}.json": json.dumps(_dashboard_formats.grafana(board))},
        }
        for board in _dashboards.dashboards(wanted.backend, wanted.gpus is not None)
        if wanted.grafana
    ]


def _rules(wanted: Wanted, selected: Selected | None) -> Values:
    """Where no Prometheus would select them, they are a file for the user to load."""
    rules = _alerts.groups(wanted.backend, wanted.gpus is not None, wanted.slurm_namespace, wanted.home_claim)
    if selected is None:
        metadata = _metadata("alerts", wanted.slurm_namespace, LABELS)
        return {
            "apiVersion": "v1",
            "kind": "ConfigMap",
            "metadata": metadata,
            "data": {"alerts.yml": _yaml.dump(rules)},
        }
    metadata = _metadata("alerts", selected.namespace, selected.labels)
    return {"apiVersion": "monitoring.coreos.com/v1", "kind": "PrometheusRule", "metadata": metadata, "spec": rules}


def _their_exporter(workload: Object) -> tuple[Source, str] | None:
    # A sidecar's port comes second.
    containers = workload["spec"]["template"]["spec"]["containers"]
    containers = sorted(containers, key=lambda each: "dcgm-exporter" not in each["image"])
    ports = [port for each in containers for port in each.get("ports") or [] if "name" in port]
    selector = workload["spec"]["selector"].get("matchLabels")
    if not (ports and selector):
        return None
    source = Source(GPUS.name, selector, ports[0]["name"], ports[0]["containerPort"], GPUS.paths, GPUS.proof)
    return source, workload["metadata"]["namespace"]


def _use_prometheus(made: Plan, theirs: Found, sources: list[tuple[Source, str]]) -> Selected | None:
    """The first Prometheus that will take every scrape. Returns where it takes rules from, if it does."""
    for prometheus in theirs.prometheuses:
        places = [selected_by(prometheus, namespace, theirs, LABELS) for __, namespace in sources]
        usable = [place for place in places if isinstance(place, Selected)]
        if len(usable) == len(sources):
            made.objects += [_pod_monitor(*source, place) for source, place in zip(sources, usable)]
            made.notes.append(f"Using the cluster's Prometheus {title(prometheus)}")
            made.problems.clear()
            rules = selected_by(prometheus, sources[0][1], theirs, LABELS, "PrometheusRule")
            return rules if isinstance(rules, Selected) else None
        why = next(place for place in places if isinstance(place, str))
        made.problems.append(f"The cluster's Prometheus {title(prometheus)} cannot be given Slurm's metrics: {why}.")
    return None


def plan(wanted: Wanted, found: Found) -> Plan:
    """What the cluster has is used and never changed. A release of ours, once installed, stays ours."""
    made, theirs = Plan(), found.without([STACK.release, DCGM.release], NAMESPACE)
    sources = made.sources = [(SLURM[wanted.backend], wanted.slurm_namespace)]
    exporters = theirs.running("dcgm-exporter")
    if wanted.gpus and exporters:
        made.notes.append(f"Using the cluster's DCGM exporter {title(exporters[0])}")
        if exporter := _their_exporter(exporters[0]):
            sources.append(exporter)
        else:
            made.notes[-1] += ", which is not scraped for Slurm until it has a named port and matchLabels"
    elif wanted.gpus:
        made.releases.append((DCGM, dcgm_values(wanted.gpus, wanted.runtime_class)))
        sources.append((GPUS, NAMESPACE))

    # GKE's collectors have that image, and follow no annotation.
    plain = [each for each in theirs.running("prometheus") if "gmp-system" not in each["metadata"]["namespace"]]
    if len(theirs.prometheuses) < len(found.prometheuses) or not (theirs.prometheuses or plain):
        made.releases.insert(0, (STACK, stack_values(wanted, operator=not theirs.running("prometheus-operator"))))
        made.objects += [_pod_monitor(source, namespace, Selected(namespace, LABELS)) for source, namespace in sources]
        made.objects += [*_dashboard_maps(wanted, NAMESPACE), _rules(wanted, Selected(wanted.slurm_namespace, LABELS))]
        return made
    rules = None
    if theirs.prometheuses:
        rules = _use_prometheus(made, theirs, sources)
    else:
        made.objects += [service for source in sources for service in _annotated_services(*source)]
        made.notes.append(
            f"Using the cluster's Prometheus {title(plain[0])}, which must follow prometheus.io/scrape on Services"
        )
    made.objects.append(_rules(wanted, rules))
    if rules is None:
        made.notes.append(
            f"That Prometheus takes no rules from us. Load the ConfigMap {wanted.slurm_namespace}/kubemesh-alerts"
        )
    # Grafana's own chart looks for dashboards in its own namespace only.
    grafanas = theirs.running("grafana", "grafana-enterprise", "grafana-oss")
    namespace = grafanas[0]["metadata"]["namespace"] if grafanas else wanted.slurm_namespace
    made.objects += _dashboard_maps(wanted, namespace)
    if wanted.grafana and not grafanas:
        made.notes.append(f"No Grafana runs here. Import the ConfigMaps {namespace}/kubemesh-dashboard-* into yours")
    return made
