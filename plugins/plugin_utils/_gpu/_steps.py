"""The GPU role's share of the plan, and its verdict at the end of a run."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from ...module_utils._base import _paths
from ...module_utils._gpu import _cluster as api
from ...module_utils._rke2 import _manifests
from .._base import _yaml
from .._base._errors import grouped, some
from .._rke2.plan import _rewritten, _shared
from .._rke2.plan._state import Cluster, Findings, Host
from .._rke2.plan.host._host_steps import DEFER, FOUND, JOIN, NOTHING, RESTART, Steps
from . import _cluster, _host
from ._host import HostPlan

PART = "nvidia_gpu"
MANIFEST = _manifests.GPU


def _seen(cluster: Cluster) -> list[Host]:
    """The GPU hosts of this run that could be observed."""
    hosts = (cluster.hosts.get(name) for name in sorted(cluster.inventory.gpu_hosts))
    return [host for host in hosts if host and host.settings and host.reachable]


def _our_labels(cluster: Cluster, host: Host) -> dict[str, str]:
    node = cluster.nodes.get(host.node_name)
    if not node:
        return {}
    ours = _yaml.load_map(node["managed"]).get("labels", [])
    return {key: value for key, value in node["labels"].items() if key in ours}


def select(cluster: Cluster, parts: tuple[str, ...], findings: Findings) -> None:
    """Bring the GPU hosts into a run that is for this role and not for RKE2."""
    for host in _seen(cluster) if PART in parts else []:
        if not host.selected and not host.member:
            findings.refuse(host, f"has not joined the cluster. Run site.yml, or the role rke2_{host.role} first.")
        host.selected = host.selected or host.member


def plan_hosts(cluster: Cluster, parts: tuple[str, ...], findings: Findings) -> dict[str, HostPlan]:
    """Plan each GPU host, and give every host its GPU labels and its reasons to restart."""
    plans = {}
    for host in cluster.changeable:
        values, seen, labels = host.wanted.values, host.seen.get("gpu"), _our_labels(cluster, host)
        if PART not in parts or not seen:
            host.gpu_labels = {key: labels[key] for key in _cluster.LABELS if key in labels}
        elif host.name not in cluster.inventory.gpu_hosts:
            if note := _host.unused_gpus(values, seen):
                findings.note(host, note)
        else:
            plans[host.name] = plan = _host.plan_host(values, seen, running=host.up and host.member)
            findings.refusals += [(host.name, text) for text in plan.refusals]
            findings.notes += [(host.name, text) for text in plan.notes]
            host.gpu_labels = {} if plan.refusals else _cluster.node_labels(values, seen["facts"], labels)
            host.gpu_planned = True
            host.gpu_reasons = [plan.restart] if plan.restart else []
            if plan.reboot and values["rke2_allow_reboot"]:
                host.gpu_reasons.append(f"with a reboot: {plan.reboot}")
    return plans


def _chart_of(text: str) -> list[Any]:
    return [item["spec"] for item in _rewritten.objects(text)]


def plan_manifest(cluster: Cluster, parts: tuple[str, ...], findings: Findings) -> None:
    """Add the manifest to `cluster.addon_manifests`. A run that is not for this role keeps what the servers hold."""
    held = _shared.held(cluster)
    current = _yaml.load_all(held.get(MANIFEST, ""))
    if current:
        cluster.addon_manifests[MANIFEST] = held[MANIFEST]
    if PART not in parts:
        return
    known = cluster.inventory.settings
    hosts = [known[name].values for name in sorted(cluster.inventory.gpu_hosts) if name in known]
    workloads = (cluster.api or {}).get("gpu_workloads", [])
    complete = len(hosts) == len(cluster.inventory.gpu_hosts)
    wanted = _cluster.plan_cluster(
        hosts, complete=complete, current=current, workloads=workloads, slurm=bool(cluster.inventory.slurm.hosts)
    )
    findings.refusals += [("", text) for text in wanted.refusals]
    if wanted.refusals or wanted.objects == current:
        return
    text, in_run = _paths.HEADER + _yaml.dump(*wanted.objects), [bool(server.settings) for server in cluster.servers]
    # A chart that only lacks the annotation against RKE2's rewriting can wait for a run on all servers.
    if current and not all(in_run) and _chart_of(text) == _chart_of(held[MANIFEST]):
        return
    cluster.addon_manifests[MANIFEST] = text
    if hosts and not any(in_run):
        findings.refuse(
            None,
            "The GPU chart would change, and every server keeps a copy of it. "
            f"Run with {cluster.inventory.servers_group} in the play and inside --limit too.",
        )


def _host_work(host: Host, plan: HostPlan, steps: Steps) -> dict[str, Any]:
    allowed = bool(plan.reboot) and host.wanted["rke2_allow_reboot"]
    # A new host has nothing to drain. A member reboots at its turn, behind the drain and the quorum check.
    first, at_turn = allowed and steps.action in (FOUND, JOIN), allowed and steps.action == RESTART
    announced = any(plan.reboot in reason for reason in steps.reasons)
    changes = plan.changes + ([f"reboot ({plan.reboot})"] if first or (at_turn and not announced) else [])
    return {
        **asdict(plan),
        "tasks": plan.tasks + (["reboot"] if first else []),
        "changes": changes,
        "reboot_at_turn": at_turn,
        "awaits_reboot": "" if first or at_turn else plan.reboot,
        "awaits_restart": steps.action == DEFER and bool(plan.restart),
        "look_again": bool(changes) or steps.action != NOTHING,
    }


def summary(
    cluster: Cluster, parts: tuple[str, ...], plans: dict[str, HostPlan], steps: dict[str, Steps], findings: Findings
) -> dict[str, Any]:
    """What the role's tasks read: the `work` of each host, and the hosts to `verify`. Empty with no GPU host."""
    work = {}
    for name, plan in plans.items():
        host, step = cluster.hosts[name], steps[name]
        work[name] = _host_work(host, plan, step)
        own = [reason for reason in step.reasons if reason not in host.gpu_reasons]
        if f"rke2_{host.role}" not in parts and (own or (step.action != NOTHING and not host.gpu_reasons)):
            findings.refuse(
                host, f"RKE2 itself has changes due ({some(own) or 'its files'}). Run site.yml, with no --tags."
            )
    verify = [host.name for host in _seen(cluster)] if PART in parts or not parts else []
    return {"work": work, "verify": verify} if verify else {}


class Verdict:
    """Sorts the GPU hosts into those that wait for the user, those with a problem, and those to check in the API."""

    def __init__(self) -> None:
        self.metadata: list[dict[str, Any]] = []
        self.expected: list[dict[str, Any]] = []
        self.node_problems: dict[str, str] = {}
        self.chart = ""
        self._hosts: dict[str, str] = {}
        self._reboots: list[tuple[str, str]] = []

    def add(
        self, host: str, node: str, values: Mapping[str, Any], seen: Mapping[str, Any], work: Mapping[str, Any]
    ) -> None:
        """`seen` is the host as it is now, and `work` its entry in the plan; empty in a run that only verifies."""
        if work.get("look_again") and seen["facts"]["state"] == "ready":
            # Product and memory are known only once the driver runs.
            labels = {**_cluster.node_labels(values, seen["facts"], {}), **values["rke2_node_labels"]}
            wanted = {"labels": labels, "taints": values["rke2_node_taints"], "registered_taints": []}
            self.metadata.append({"host": host, "name": node, "uncordon": False, **wanted})
        problem = _host.host_problem(values, seen)
        if problem and work.get("awaits_reboot"):
            self._reboots.append((host, f"needs a reboot before its GPUs work: {work['awaits_reboot']}."))
        elif problem and not (work.get("awaits_restart") and seen["facts"]["state"] == "ready"):
            self.node_problems[node] = f"GPU: {problem}"
        elif not problem and values["nvidia_gpu_mode"] != "none":
            self.chart, self._hosts[node] = _cluster.CHARTS[values["nvidia_gpu_mode"]].name, host
            self.expected.append(_cluster.expectation(node, values, seen["facts"]))

    def result(self, checked: Mapping[str, Any]) -> dict[str, Any]:
        """For the closing table. `checked` is what the module nvidia_gpu_verify found, by node."""
        problems, good = dict(self.node_problems), []
        for node, found in checked.items():
            if found["problem"]:
                problems[node] = f"GPU: {found['problem']}"
            else:
                test = "; test pod " + ("passed" if "UUID" in found["test"] else found["test"]) if found["test"] else ""
                good.append((self._hosts[node], f"offers {api.listing(found['allocatable'])}{test}."))
        lines = grouped(good + self._reboots)
        if self._reboots:
            hosts = some([host for host, _reason in self._reboots])
            lines.append(f"Reboot {hosts} and run again, or run with -e rke2_allow_reboot=true.")
        return {"problems": [], "node_problems": problems, "lines": lines}
