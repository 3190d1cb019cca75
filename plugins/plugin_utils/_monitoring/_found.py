"""The monitoring that a cluster already has, and what its Prometheus asks of a scrape."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from ...module_utils._base._data import Object


@dataclass(frozen=True)
class Found:
    """Objects as the API lists them, in all namespaces."""

    # Prometheus and PrometheusAgent; none without the operator's CRDs.
    prometheuses: Sequence[Object] = ()
    # Deployments, StatefulSets and DaemonSets
    workloads: Sequence[Object] = ()
    namespaces: Sequence[Object] = ()

    @classmethod
    def read(cls, items: Callable[[str], Sequence[Object]]) -> Found:
        """`items` lists a collection by its path, and gives nothing for a kind that the cluster lacks."""
        operator = "/apis/monitoring.coreos.com"
        return cls(
            [*items(f"{operator}/v1/prometheuses"), *items(f"{operator}/v1alpha1/prometheusagents")],
            [item for kind in ("deployments", "statefulsets", "daemonsets") for item in items(f"/apis/apps/v1/{kind}")],
            items("/api/v1/namespaces"),
        )

    def without(self, releases: Sequence[str], namespace: str) -> Found:
        """What remains when these Helm releases are left out."""

        def others(items: Sequence[Object]) -> list[Object]:
            return [item for item in items if _release(item) not in [(name, namespace) for name in releases]]

        return Found(others(self.prometheuses), others(self.workloads), self.namespaces)

    def running(self, *images: str) -> list[Object]:
        """The workloads with an image of one of these names, from any registry."""
        return [
            workload
            for workload in self.workloads
            if any(_image_name(each["image"]) in images for each in workload["spec"]["template"]["spec"]["containers"])
        ]


@dataclass(frozen=True)
class Selected:
    """Where a PodMonitor must be, and how labelled, for one Prometheus to use it."""

    namespace: str
    labels: dict[str, str] = field(default_factory=dict)


def title(item: Object) -> str:
    return f"{item['metadata']['namespace']}/{item['metadata']['name']}"


def _release(item: Object) -> tuple[str, str]:
    metadata = item["metadata"]
    return (metadata.get("annotations") or {}).get("meta.helm.sh/release-name", ""), metadata["namespace"]


def _image_name(image: str) -> str:
    return image.partition("@")[0].rpartition("/")[2].partition(":")[0]


def _matches(selector: Object, labels: Mapping[str, str]) -> bool:
    def holds(key: str, operator: str, values: Sequence[str] = ()) -> bool:
        positive = key in labels if operator.endswith(("Exists", "Exist")) else labels.get(key) in values
        return positive == (operator in ("In", "Exists"))

    expressions = selector.get("matchExpressions") or []
    return (selector.get("matchLabels") or {}).items() <= labels.items() and all(holds(**each) for each in expressions)


def _labels_for(selector: Object) -> dict[str, str]:
    labels = dict(selector.get("matchLabels") or {})
    for expression in sorted(selector.get("matchExpressions") or [], key=lambda each: each["operator"] != "In"):
        if expression["operator"] in ("In", "Exists"):
            labels.setdefault(expression["key"], (expression.get("values") or ["true"])[0])
    return labels


def selected_by(
    prometheus: Object, target: str, found: Found, own_labels: Mapping[str, str], kind: str = "PodMonitor"
) -> Selected | str:
    """How to have it use a PodMonitor or a PrometheusRule for the namespace `target`, or why it will not."""
    spec, home = prometheus.get("spec") or {}, prometheus["metadata"]["namespace"]
    key = "podMonitor" if kind == "PodMonitor" else "rule"
    selector, where = spec.get(f"{key}Selector"), spec.get(f"{key}NamespaceSelector")
    if selector is None:
        return f"it selects no {kind}. Give it a {key}Selector"
    labels = {**own_labels, **_labels_for(selector)}
    if not _matches(selector, labels):
        return f"its {key}Selector refuses the labels {labels}. Widen it"
    known = {each["metadata"]["name"]: each["metadata"].get("labels") or {} for each in found.namespaces}
    # A PodMonitor reaches into other namespaces, unless the Prometheus forbids that.
    confined = spec.get("ignoreNamespaceSelectors") or spec.get("enforcedNamespaceLabel")
    for name in [target] if confined else [target, home]:
        name_label = {"kubernetes.io/metadata.name": name}
        watched = name == home if where is None else _matches(where, {**known.get(name, {}), **name_label})
        if watched:
            return Selected(name, labels)
    return f"it reads no {kind} from namespace {target}. Make its {key}NamespaceSelector match that namespace"
