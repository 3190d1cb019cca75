"""The role nvidia_gpu: from a host with GPUs to a node that offers them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from ...module_utils._base import _paths
from ...module_utils._base._data import Vars
from ...module_utils._gpu import _runtime_class
from ...module_utils._gpu._cluster import NAMESPACE
from ...module_utils._rke2 import _manifests
from .._base import _yaml
from .._base._checks import Check
from .._base._errors import some
from .._base._local_files import LocalFiles
from .._rke2.plan import _rewritten, _shared
from .._rke2.plan._addon import Addon, Needs
from .._rke2.plan._plan import Share
from .._rke2.plan._planning import Planning
from .._rke2.plan._state import Cluster, Host
from .._rke2.plan.host._host_steps import DEFER, FOUND, JOIN, NOTHING, RESTART, RoleTasks
from .._rke2.settings import _charts
from .._rke2.settings._inventory import Inventory, Problem
from . import _cluster, _host, _mig, _settings

MANIFEST = _manifests.GPU


@dataclass
class Work(_host.HostPlan):
    """What the role does on one host."""

    awaits_reboot: str = ""  # the reason for one that this run does not make
    awaits_restart: bool = False
    look_again: bool = False


class GpuShare(Share):
    work: dict[str, Work]  # empty in a run that only verifies
    runtime_class: bool  # it may be missing
    operator_leaves: bool


class Gpus(Addon[GpuShare]):
    name, title = "nvidia_gpu", "GPUs"
    lists = (_runtime_class.LIST,)

    def refiners(self, local: LocalFiles) -> Mapping[str, Check]:
        return {"nvidia_gpu_mig_layout": _mig.parse}

    def problems(self, inventory: Inventory) -> Iterable[Problem]:
        values = {host: settings.values for host, settings in inventory.settings.items()}
        return _settings.problems(inventory.groups, {*inventory.servers, *inventory.agents}, values)

    def select(self, run: Planning) -> None:
        for host in _seen(run.cluster) if self.name in run.parts else []:
            if not host.selected and not host.member:
                run.findings.refuse(
                    host, f"has not joined the cluster. Run site.yml, or the role rke2_{host.role} first."
                )
            host.selected = host.selected or host.member

    def plan_hosts(self, run: Planning) -> None:
        cluster, findings = run.cluster, run.findings
        for host in cluster.changeable:
            values, seen, labels = host.wanted.values, host.seen["gpu"], _our_labels(cluster, host)
            if self.name not in run.parts:
                host.labels.update({key: labels[key] for key in _cluster.LABELS if key in labels})
            elif host.name not in cluster.inventory.gpu_hosts:
                if note := _host.unused_gpus(values, seen):
                    findings.note(host, note)
            else:
                plan = _plan_of(host)
                findings.refusals += [(host.name, text) for text in plan.refusals]
                findings.notes += [(host.name, text) for text in plan.notes]
                host.labels.update({} if plan.refusals else _cluster.node_labels(values, seen["facts"], labels))
                host.runtimes.append("nvidia")
                host.restart_reasons += _reasons(host, plan)

    def manifests(self, run: Planning) -> dict[str, str]:
        """A run that is not for this role keeps what the servers hold."""
        cluster, held = run.cluster, _shared.held(run.cluster).get(MANIFEST, "")
        current = _yaml.load_all(held)
        kept = {MANIFEST: held} if current else {}
        if self.name not in run.parts:
            return kept
        hosts, inventory = _variables(cluster), cluster.inventory
        wanted = _cluster.plan_cluster(
            hosts,
            complete=len(hosts) == len(inventory.gpu_hosts),
            current=current,
            workloads=cluster.api["gpu_workloads"] if cluster.api else [],
            slurm=bool(inventory.slurm.hosts),
            selinux=_enforces_selinux(cluster),
            policy=_charts.failure_policy(run.chart_version),
        )
        run.findings.refusals += [("", text) for text in wanted.refusals]
        if wanted.refusals or wanted.objects == current:
            return kept
        text, in_run = (
            _paths.HEADER + _yaml.dump(*wanted.objects),
            [bool(server.settings) for server in cluster.servers],
        )
        # A chart that lacks only its failure policy, or the annotation against rewriting, waits for all servers.
        if current and not all(in_run) and _chart_of(text) == _chart_of(held):
            return kept
        if hosts and not any(in_run):
            run.findings.refuse(
                None,
                "The GPU chart would change, and every server keeps a copy of it. "
                f"Run with {inventory.servers_group} in the play and inside --limit too.",
            )
        return {MANIFEST: text}

    def plan(self, run: Planning) -> GpuShare | None:
        hosts = _seen(run.cluster)
        if not (hosts and run.verifies(self.name)):
            return None
        work = {host.name: self._work(host, run) for host in hosts if host.changeable and self.name in run.parts}
        cluster, classes = run.cluster, run.cluster.listed(_runtime_class.LIST)
        # The operator makes itself the owner of RKE2's class, which then goes with it.
        ours = [
            each for each in (cluster.api["gpu_workloads"] if cluster.api else []) if each["namespace"] == NAMESPACE
        ]
        leaves = hosts[0].wanted["nvidia_gpu_mode"] == "none" and any(each["mode"] == "operator" for each in ours)
        due = bool(run.parts) and (not classes or (leaves and not _runtime_class.will_stay(classes[0])))
        changes = ["restore the RuntimeClass nvidia"] if due and run.cluster.api else []
        return GpuShare(
            hosts=[host.name for host in hosts], changes=changes, work=work, runtime_class=due, operator_leaves=leaves
        )

    def _work(self, host: Host, run: Planning) -> Work:
        work, steps = Work(**vars(_plan_of(host))), run.plan.hosts[host.name]
        ours = _reasons(host, work)
        others = [reason for reason in steps.reasons if reason not in ours]
        if f"rke2_{host.role}" not in run.parts and (others or (steps.action != NOTHING and not ours)):
            due = some(others) or "its files"
            run.findings.refuse(host, f"RKE2 itself has changes due ({due}). Run site.yml, with no --tags.")

        allowed = bool(work.reboot) and host.wanted["rke2_allow_reboot"]
        # A new host has nothing to drain. A member reboots at its turn, behind the drain and the quorum check.
        first, at_turn = allowed and steps.action in (FOUND, JOIN), allowed and steps.action == RESTART
        announced = any(work.reboot in reason for reason in steps.reasons)
        work.tasks += ["reboot"] if first else []
        work.changes += [f"reboot ({work.reboot})"] if first or (at_turn and not announced) else []
        work.awaits_reboot = "" if first or at_turn else work.reboot
        work.awaits_restart = steps.action == DEFER and bool(work.restart)
        work.look_again = bool(work.changes) or steps.action != NOTHING

        steps.addon_changes += work.changes
        steps.before_start += [RoleTasks(role=self.name, tasks="prepare")] if work.tasks else []
        splits = work.split and "mig" not in work.tasks and steps.action == RESTART
        steps.while_drained += [RoleTasks(role=self.name, tasks="mig")] if splits else []
        steps.while_drained += [RoleTasks(role=self.name, tasks="reboot")] if at_turn else []
        return work

    def report(self, share: GpuShare, result: Vars) -> list[str]:
        return list(result.get("lines", []))

    def download(self, cluster: Cluster, needs: Needs) -> None:
        if hosts := _variables(cluster):
            needs.objects += _cluster.plan_cluster(hosts, complete=True, current=[], workloads=[]).objects
            needs.images.update(_cluster.images(hosts))
            needs.notes.append("GPU hosts need mirrors of their driver and toolkit packages; see docs/gpus.md.")
            if hosts[0]["nvidia_gpu_mode"] == "operator":
                needs.notes.append("The GPU Operator starts further images, which its chart's values.yaml names.")


def _variables(cluster: Cluster) -> list[Vars]:
    """Of the GPU hosts in this run."""
    known = cluster.inventory.settings
    return [known[name].values for name in sorted(cluster.inventory.gpu_hosts) if name in known]


def _plan_of(host: Host) -> _host.HostPlan:
    return _host.plan_host(host.wanted.values, host.seen["gpu"], running=host.up and host.member)


def _reasons(host: Host, plan: _host.HostPlan) -> list[str]:
    """To restart RKE2."""
    reboot = [f"with a reboot: {plan.reboot}"] if plan.reboot and host.wanted["rke2_allow_reboot"] else []
    return [*filter(None, [plan.restart]), *reboot]


def _seen(cluster: Cluster) -> list[Host]:
    """The GPU hosts of this run that are in service, and could be observed."""
    hosts = (cluster.hosts.get(name) for name in sorted(cluster.inventory.gpu_hosts))
    return [host for host in hosts if host and host.settings and host.reachable and not host.in_maintenance]


def _enforces_selinux(cluster: Cluster) -> bool | None:
    """Whether any GPU host does. None if only a host that was not observed could."""
    seen = _seen(cluster)
    if any(host.machine["selinux_enforcing"] for host in seen):
        return True
    return False if len(seen) == len(cluster.inventory.gpu_hosts) else None


def _our_labels(cluster: Cluster, host: Host) -> dict[str, str]:
    node = cluster.nodes.get(host.node_name)
    if not node:
        return {}
    ours = _yaml.load_map(node["managed"]).get("labels", [])
    return {key: value for key, value in node["labels"].items() if key in ours}


def _chart_of(text: str) -> list[Any]:
    return [{**(item["spec"] or {}), "failurePolicy": None} for item in _rewritten.objects(text)]
