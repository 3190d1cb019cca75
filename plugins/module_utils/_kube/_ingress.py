"""The pods of RKE2's ingress controller. Nodes turn Ready without them."""

from __future__ import annotations

from .._base import _wait
from .._base._data import Object
from . import _helm_charts, _nodes, _releases, _rollout
from ._api import ServerApi

CHARTS, NAMESPACE = ("rke2-ingress-nginx", "rke2-traefik"), "kube-system"


def _takes_pods(node: _nodes.Node) -> bool:
    """Kubernetes lifts its own taints once the node is well."""
    lasting = (taint for taint in node["taints"] if not taint["key"].startswith("node.kubernetes.io/"))
    return not node["unschedulable"] and all(taint["effect"] == "PreferNoSchedule" for taint in lasting)


def wait(api: ServerApi, nodes: list[_nodes.Node], timeout: int) -> list[str]:
    """Its Job tolerates no taint, so among tainted nodes there is nothing to wait for."""
    if not any(map(_takes_pods, nodes)):
        return []
    names = {node["name"] for node in nodes}
    pods = f"/api/v1/namespaces/{NAMESPACE}/pods?labelSelector=app.kubernetes.io/name+in+({','.join(CHARTS)})"
    watch = _helm_charts.ChartWatch(api, CHARTS, NAMESPACE, pods)

    def problems() -> list[str]:
        found = []
        for name in CHARTS:
            chart = api.get(_releases.path(NAMESPACE, name))
            if chart is None or "deletionTimestamp" in chart["metadata"]:
                continue
            workloads = _rollout.of_release(api, NAMESPACE, name)
            if not workloads or not all(item.get("status", {}).get("observedGeneration") for item in workloads):
                found.append(f"{name} has no pods; see `kubectl -n {NAMESPACE} logs job/helm-install-{name}`")
            unready = [pod for item in workloads for pod in _rollout.unready_pods(api, item) if _is_due(pod, names)]
            found += [_rollout.why_not_ready(api, pod) for pod in unready[:3]]
        return found

    left = _wait.until_clear(problems, timeout, 1, watch.gives_up)
    return [f"the ingress: {problem}" for problem in (left and (watch.causes or left))]


def _is_due(pod: Object, nodes: set[str]) -> bool:
    """A DaemonSet's pod that waits to be placed names its node in its affinity."""
    spec = pod["spec"]
    required = (
        spec.get("affinity", {}).get("nodeAffinity", {}).get("requiredDuringSchedulingIgnoredDuringExecution", {})
    )
    fields = (field for term in required.get("nodeSelectorTerms", []) for field in term.get("matchFields", []))
    node = spec.get("nodeName") or next((field["values"][0] for field in fields), None)
    ended = pod["status"].get("phase") in ("Succeeded", "Failed") or "deletionTimestamp" in pod["metadata"]
    return not ended and (node is None or node in nodes)
