"""Cilium's health, judged as cilium-cli judges it."""

from __future__ import annotations

import json
from concurrent.futures import ThreadPoolExecutor
from typing import TypedDict

from .._base import _wait
from .._base._data import Object, Vars
from .._kube import _helm_charts
from .._kube._kubectl import Kubectl, condition, warnings_about

CHART, NAMESPACE = "rke2-cilium", "kube-system"
VALUES_ANNOTATION = "kubemesh.cluster/values"
_PODS = f"/api/v1/namespaces/{NAMESPACE}/pods"
_APPS = f"/apis/apps/v1/namespaces/{NAMESPACE}"
_JOB = f"/apis/batch/v1/namespaces/{NAMESPACE}/jobs/helm-install-{CHART}"
_SUBSYSTEMS = ("cilium", "kubernetes", "kvstore", "cni-file", "hubble", "auth-certificate-provider")


class Agent(TypedDict):
    pod: str | None
    healthy: bool
    problems: list[str]
    warnings: list[str]
    kube_proxy_replacement: bool
    devices: list[str]


class Health(TypedDict):
    healthy: bool
    problems: list[str]
    cluster_problems: list[str]
    nodes: dict[str, Agent]
    version: str | None
    kube_proxy_replacement: bool
    kube_proxy_absent: bool


def watch_of(kubectl: Kubectl) -> _helm_charts.ChartWatch:
    pods = f"{_PODS}?labelSelector=app.kubernetes.io/name+in+(cilium-agent,cilium-operator)"
    return _helm_charts.ChartWatch(kubectl, [CHART], NAMESPACE, pods)


class Inspector:
    def __init__(self, kubectl: Kubectl, options: Vars) -> None:
        self.kubectl = kubectl
        self.nodes: list[str] | None = options["nodes"]
        self.replacement: bool = options["kube_proxy_replacement"]
        self.annotations: dict[str, str] = options["annotations"] or {}
        self.concurrency: int = max(1, options["concurrency"])
        self.chart_version = (
            None if options["kubeconfig"] else _helm_charts.packaged_version(options["data_dir"], CHART)
        )
        self._well: dict[tuple[str, int], Agent] = {}  # agents that need not be asked again while we wait

    def wait(self, timeout: int) -> Health:
        watch = watch_of(self.kubectl)
        report = _wait.poll(self._inspect, lambda seen: bool(seen["healthy"]), timeout, give_up=watch.gives_up)
        report["cluster_problems"] += [] if report["healthy"] else watch.causes
        for node in report["nodes"].values():
            if node["problems"] and node["pod"]:
                node["problems"][-1] += warnings_about(self.kubectl, NAMESPACE, node["pod"])
        per_node = [f"{name}: {problem}" for name, node in report["nodes"].items() for problem in node["problems"]]
        return {**report, "problems": report["cluster_problems"] + per_node}

    def _inspect(self) -> Health:
        daemon_set = self.kubectl.get(f"{_APPS}/daemonsets/cilium")
        known = self.kubectl.items("/api/v1/nodes")
        problems = self._workload_problems(daemon_set) + self._release_problems(known)
        names = [node["metadata"]["name"] for node in known] if self.nodes is None else self.nodes
        pods = self.kubectl.items(f"{_PODS}?labelSelector=k8s-app=cilium")
        # Evicted and rejected pods stay behind as Failed, so a node's live pod wins.
        pods.sort(key=lambda pod: (pod["status"].get("phase") != "Failed", "deletionTimestamp" not in pod["metadata"]))
        by_node = {pod["spec"].get("nodeName"): pod for pod in pods}
        with ThreadPoolExecutor(self.concurrency) as pool:
            nodes = dict(zip(names, pool.map(lambda name: self._agent(by_node.get(name), daemon_set), names)))
        proxies = self._kube_proxies()
        if self.replacement:
            for name in proxies & nodes.keys():
                nodes[name]["problems"].append("kube-proxy runs here. Set disable-kube-proxy and restart the node")
        for node in nodes.values():
            node["healthy"] = not node["problems"]
        image = daemon_set["spec"]["template"]["spec"]["containers"][0]["image"] if daemon_set else ""
        return {
            "healthy": not problems and all(node["healthy"] for node in nodes.values()),
            "problems": [],
            "cluster_problems": problems,
            "nodes": nodes,
            "version": image.partition("@")[0].rpartition("/")[2].partition(":")[2] or None,
            "kube_proxy_replacement": bool(nodes) and all(node["kube_proxy_replacement"] for node in nodes.values()),
            "kube_proxy_absent": not proxies,
        }

    def _workload_problems(self, daemon_set: Object | None) -> list[str]:
        job = "see `kubectl -n kube-system logs job/helm-install-rke2-cilium`"
        if daemon_set is None:
            return [f"the DaemonSet cilium does not exist; {job}"]
        problems = []
        if not self.annotations.items() <= daemon_set["metadata"].get("annotations", {}).items():
            problems.append(f"the DaemonSet cilium does not have the wanted chart values; {job}")
        # After an upgrade of RKE2, the old agents are healthy until this has replaced them.
        if (install := self.kubectl.get(_JOB)) and not install.get("status", {}).get("succeeded"):
            problems.append(f"the Job that installs and upgrades Cilium has not finished; {job}")
        if daemon_set["metadata"].get("generation") != daemon_set["status"].get("observedGeneration"):
            problems.append("the DaemonSet cilium has a change that has not started to roll out")
        operator = self.kubectl.get(f"{_APPS}/deployments/cilium-operator")
        if operator is None:
            problems.append(f"the Deployment cilium-operator does not exist; {job}")
        elif not operator["status"].get("availableReplicas"):
            pods = self.kubectl.items(f"{_PODS}?labelSelector=io.cilium/app=operator")
            problems.append(
                f"cilium-operator has no ready pod: {'; '.join(map(_why_not_ready, pods)) or 'none exists'}"
            )
        return problems

    def _release_problems(self, nodes: list[Object]) -> list[str]:
        """The Job proves nothing: it can succeed over a failed release, or be left from the chart before."""
        release = _helm_charts.release(self.kubectl, CHART, NAMESPACE)
        if release and release.status != "deployed":
            return [f"the Helm release {CHART} is {release.status}: {release.description}"]
        servers = [
            node for node in nodes if "node-role.kubernetes.io/control-plane" in node["metadata"].get("labels", {})
        ]
        # Among servers of different releases, the one that started last decides.
        level = len({node["status"]["nodeInfo"]["kubeletVersion"] for node in servers}) == 1
        if release and level and self.chart_version not in (None, release.version):
            return [f"the chart {CHART} is at {release.version}, and this release of RKE2 has {self.chart_version}"]
        return []

    def _kube_proxies(self) -> set[str]:
        """Nodes that run kube-proxy. In RKE2 it is a static pod, so a missing DaemonSet would prove nothing."""
        pods = self.kubectl.items(_PODS)
        return {pod["spec"].get("nodeName") for pod in pods if pod["metadata"]["name"].startswith("kube-proxy-")}

    def _agent(self, pod: Object | None, daemon_set: Object | None) -> Agent:
        if pod is None:
            return _result(None, ["no Cilium agent pod is on this node"])
        name = pod["metadata"]["name"]
        if condition(pod, "Ready").get("status") != "True" or "deletionTimestamp" in pod["metadata"]:
            return _result(name, [_why_not_ready(pod)])
        if daemon_set and _outdated(pod, daemon_set):
            return _result(name, [f"{name} has not been replaced by the current version of the DaemonSet"])
        key = (name, sum(status["restartCount"] for status in pod["status"].get("containerStatuses", [])))
        answer = self._well.get(key) or self._ask(name)
        if not answer["problems"]:
            self._well[key] = answer
        return {**answer, "problems": list(answer["problems"])}

    def _ask(self, pod: str) -> Agent:
        command = ("--container=cilium-agent", "--", "cilium-dbg", "status", "-o", "json")
        done = self.kubectl.attempt("exec", f"--namespace={NAMESPACE}", pod, *command)
        try:
            status = json.loads(done.stdout)  # a failing agent prints its status and exits non-zero
        except ValueError:
            return _result(pod, [f"cannot read the status of {pod}: {done.complaint}"])
        problems, warnings = _judge(status)
        replacing = str(status.get("kube-proxy-replacement", {}).get("mode")).lower() == "true"
        if self.replacement and not replacing:
            problems.append("kube-proxy replacement is off. Set the chart value kubeProxyReplacement to true")
        devices = status.get("kube-proxy-replacement", {}).get("devices") or []
        return {**_result(pod, problems, warnings, replacing), "devices": devices}


def _result(pod: str | None, problems: list[str], warnings: list[str] | None = None, replacing: bool = False) -> Agent:
    return {
        "pod": pod,
        "healthy": not problems,
        "problems": problems,
        "warnings": warnings or [],
        "kube_proxy_replacement": replacing,
        "devices": [],
    }


def _outdated(pod: Object, daemon_set: Object) -> bool:
    wanted = daemon_set["metadata"].get("annotations", {}).get("deprecated.daemonset.template.generation")
    status = daemon_set["status"]
    rolling = status.get("updatedNumberScheduled", 0) < status.get("desiredNumberScheduled", 0)
    return bool(rolling and pod["metadata"].get("labels", {}).get("pod-template-generation") != wanted)


def _judge(status: Object) -> tuple[list[str], list[str]]:
    parts = {name: status.get(name) or {} for name in _SUBSYSTEMS}
    parts["cluster health"] = (status.get("cluster") or {}).get("ciliumHealth") or {}
    found: dict[str, list[str]] = {"failure": [], "warning": []}
    for name, part in parts.items():
        found.get(part.get("state", "").lower(), []).append(f"{name}: {part.get('msg') or part.get('state')}")
    for controller in status.get("controllers") or []:
        state = controller.get("status", {})
        if count := state.get("consecutive-failure-count"):
            found["failure"].append(
                f"controller {controller['name']} failed {count} times: {state.get('last-failure-msg')}"
            )
    return found["failure"], found["warning"]


def _why_not_ready(pod: Object) -> str:
    name, status = pod["metadata"]["name"], pod["status"]
    if "deletionTimestamp" in pod["metadata"]:
        return f"{name} is terminating"
    for container in status.get("initContainerStatuses", []) + status.get("containerStatuses", []):
        waiting = container.get("state", {}).get("waiting")
        if waiting:
            return f"{name} waits for {container['name']}: {waiting.get('reason')} {waiting.get('message', '')}".strip()
    cause = condition(pod, "PodScheduled").get("message") or status.get("message") or "not ready"
    return f"{name} is {status.get('phase')}: {cause}"
