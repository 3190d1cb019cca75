"""Ask the API what advertises GPUs, and whether each node advertises what it has."""

from __future__ import annotations

import secrets
from typing import TypedDict

from .._base import _paths, _wait
from .._base._data import Object
from .._kube import _helm_charts, _stuck
from .._kube._kubectl import Kubectl, condition, warnings_about

NAMESPACE = "nvidia-gpu"
_PODS = f"/api/v1/namespaces/{NAMESPACE}/pods"
_TEST_LABEL = {"app.kubernetes.io/name": "gpu-test"}


class Workload(TypedDict):
    kind: str
    mode: str
    namespace: str
    name: str


class Expectation(TypedDict):
    name: str
    resources: dict[str, int]
    tolerations: list[dict[str, str]]
    test_image: str


class Checked(TypedDict):
    allocatable: dict[str, int]
    problem: str
    test: str


def workloads(kubectl: Kubectl) -> list[Workload]:
    """Every NVIDIA device plugin and GPU Operator in the cluster, ours or not."""
    found = [
        ("Deployment", "operator", item["metadata"])
        for item in kubectl.items("/apis/apps/v1/deployments?labelSelector=app.kubernetes.io/component%3Dgpu-operator")
    ]
    for item in kubectl.items("/apis/apps/v1/daemonsets"):
        labels = item["metadata"].get("labels") or {}
        if "nvidia-device-plugin" in item["metadata"]["name"] + labels.get("app.kubernetes.io/name", ""):
            managed = labels.get("app.kubernetes.io/managed-by") == "gpu-operator"
            found.append(("DaemonSet", "operator" if managed else "device_plugin", item["metadata"]))
    return [
        {"kind": kind, "mode": mode, "namespace": metadata["namespace"], "name": metadata["name"]}
        for kind, mode, metadata in found
    ]


def _advertised(node: Object) -> dict[str, int]:
    # A resource that is no longer offered stays listed, at 0. The API writes 2000 as "2k".
    offered = node.get("status", {}).get("allocatable") or {}
    return {
        name: int(count.replace("k", "000"))
        for name, count in offered.items()
        if name.startswith("nvidia.com/") and count != "0"
    }


def listing(resources: dict[str, int]) -> str:
    return ", ".join(f"{count} {name}" for name, count in sorted(resources.items())) or "no GPU"


def _log(kubectl: Kubectl, namespace: str, *what: str) -> str:
    return kubectl.attempt("logs", "--namespace", namespace, "--tail=5", *what).stdout.strip()


def _pod_story(kubectl: Kubectl, pod: Object) -> str:
    name, status = pod["metadata"]["name"], pod.get("status", {})
    states = [item["state"] for item in status.get("initContainerStatuses", []) + status.get("containerStatuses", [])]
    state = next((state["waiting"].get("reason") for state in states if "waiting" in state), status.get("phase"))
    log = _log(kubectl, NAMESPACE, "--all-containers", name)
    story = f"pod {NAMESPACE}/{name} is {state}{warnings_about(kubectl, NAMESPACE, name)}"
    return story + (f"; its log ends: {log}" if log else "")


def _cause(kubectl: Kubectl, node: str, chart: str) -> str:
    pods = [pod for pod in kubectl.items(_PODS) if pod["spec"].get("nodeName") == node]
    for pod in pods:
        if "device-plugin" in pod["metadata"]["name"]:
            return _pod_story(kubectl, pod)
    if kubectl.items(f"/apis/apps/v1/namespaces/{NAMESPACE}/daemonsets"):
        return f"no device plugin pod is on the node; compare its taints with the DaemonSets in {NAMESPACE}"
    log = _log(kubectl, "kube-system", f"job/helm-install-{chart}")
    return f"the chart {chart} is not installed; " + (
        f"its job's log ends: {log}" if log else f"job kube-system/helm-install-{chart} needs a Ready, untainted node"
    )


def _test_pod(node: Expectation, name: str) -> Object:
    this_node = {"matchFields": [{"key": "metadata.name", "operator": "In", "values": [node["name"]]}]}
    container = {
        "name": "nvidia-smi",
        "image": node["test_image"],
        "command": ["nvidia-smi", "-L"],
        "env": [{"name": "NVIDIA_DRIVER_CAPABILITIES", "value": "utility"}],
        "resources": {"limits": {min(node["resources"]): "1"}},
        "securityContext": {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}},
    }
    return {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {"name": name, "namespace": NAMESPACE, "labels": _paths.OWNER_LABEL | _TEST_LABEL},
        "spec": {
            "runtimeClassName": "nvidia",
            "restartPolicy": "Never",
            "automountServiceAccountToken": False,
            "terminationGracePeriodSeconds": 0,
            # Not nodeName, which would bypass the scheduler and so prove less.
            "affinity": {
                "nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [this_node]}}
            },
            "tolerations": node["tolerations"],
            "containers": [container],
        },
    }


def _busy(pod: Object) -> bool:
    return "Insufficient nvidia.com/" in condition(pod, "PodScheduled").get("message", "")


def _run_test_pods(kubectl: Kubectl, nodes: list[Expectation], timeout: float, results: dict[str, Checked]) -> None:
    selector = f"{_paths.OWNER_SELECTOR},app.kubernetes.io/name=gpu-test"
    delete = ("delete", "pods", "--namespace", NAMESPACE, "--selector", selector, "--wait=false")
    names = {node["name"]: f"gpu-test-{secrets.token_hex(4)}" for node in nodes}
    watch = _stuck.Watch()

    def look() -> dict[str, Object]:
        pods = {pod["metadata"]["name"]: pod for pod in kubectl.items(_PODS)}
        return {node: pods.get(name, {}) for node, name in names.items()}

    def settled(pods: dict[str, Object]) -> bool:
        watch.finds(filter(None, pods.values()))
        return all(
            not pod or _busy(pod) or node in watch.nodes or pod["status"].get("phase") in ("Succeeded", "Failed")
            for node, pod in pods.items()
        )

    kubectl.run(*delete)  # An interrupted run's pod may still hold a GPU.
    try:
        for wanted in nodes:
            kubectl.create(_test_pod(wanted, names[wanted["name"]]))
        for node, pod in _wait.poll(look, settled, timeout, 1).items():
            log = _log(kubectl, NAMESPACE, names[node]) if pod and pod["status"].get("phase") == "Succeeded" else ""
            if "UUID: " in log:
                results[node]["test"] = log
            elif _busy(pod):
                results[node]["test"] = "not run: every GPU is in use"
            else:
                stuck = next((cause for cause in watch.causes if names[node] in cause), "")
                story = stuck or (_pod_story(kubectl, pod) if pod else "it was deleted")
                results[node]["problem"] = f"the test pod saw no GPU: {story}"
    finally:
        kubectl.attempt(*delete)


def verify(
    kubectl: Kubectl, nodes: list[Expectation], chart: str, timeout: float, check_mode: bool
) -> dict[str, Checked]:
    """Wait until each node advertises exactly its `resources`, then run the test pods that were asked for."""
    wanted = {node["name"]: node["resources"] for node in nodes}

    def look() -> dict[str, dict[str, int]]:
        found = {node["metadata"]["name"]: _advertised(node) for node in kubectl.items("/api/v1/nodes")}
        return {name: found.get(name, {}) for name in wanted}

    watch = _helm_charts.ChartWatch(
        kubectl, [chart], NAMESPACE, f"{_PODS}?labelSelector=app.kubernetes.io/name!=gpu-test"
    )

    def is_stuck() -> bool:
        return watch.gives_up([name for name, offered in look().items() if offered != wanted[name]])

    results: dict[str, Checked] = {}
    for name, offered in _wait.poll(look, lambda seen: seen == wanted, timeout, give_up=is_stuck).items():
        results[name] = {"allocatable": offered, "problem": "", "test": ""}
        if offered != wanted[name]:
            results[name]["problem"] = (
                f"the node advertises {listing(offered)} but should advertise {listing(wanted[name])}: "
                + (" ".join(watch.causes) or _cause(kubectl, name, chart))
            )
    tested = [node for node in nodes if node["test_image"] and not results[node["name"]]["problem"]]
    if tested and not check_mode:
        _run_test_pods(kubectl, tested, timeout, results)
    return results
