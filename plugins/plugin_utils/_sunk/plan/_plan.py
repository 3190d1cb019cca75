"""Slurm's plan: a pure function of the settings and of what the cluster has."""

from __future__ import annotations

import base64
from collections.abc import Iterator

from ....module_utils._base._data import Object
from ....module_utils._kube._api import path_of, ref, title
from ....module_utils._slurm import _slurm
from ....module_utils._slurm._record import Move, Storage, User
from ..._base._errors import some
from ..._base.kube._quantities import mib, millicores
from ..._monitoring import _monitoring
from ..settings._types import Settings
from ..values import _charts, _directory, _gcm, _sizing, _slinky_values, _sunk_topology, _sunk_values, _support
from ..values import _home as _sunk_home
from ..values._design import DIRECTORY_SECRET, Design, of_home
from . import (
    _device_plugin,
    _diffs,
    _disruption,
    _evictions,
    _guards,
    _platform,
    _prerequisites,
    _purposes,
    _record,
    _releases,
    _storage,
    _volumes,
)
from . import _objects as _sunk_objects
from ._observe import Observed
from ._stages import Apply, AwaitObjects, AwaitSettings, MarkNodes, OnRelease, Patch, Plan, Stage

_STAGE_OF: dict[str, Stage] = {
    _charts.LOCAL_PATH: "dependencies",
    _charts.DEVICE_PLUGIN: "dependencies",
    "cert-manager": "dependencies",
    "authentik": "operator",
    "moco": "moco",
    "operator-crds": "operator",
    "operator": "operator",
    "slurm": "slurm",
    "prometheus": "monitoring",
    "dcgm": "monitoring",
    "gcm": "monitoring",
}
NO_FIRST_USER = (
    "sunk_users is unset, and this machine has no public key in ~/.ssh for a first Slurm user. "
    "Set it, such as to [{name: alice, ssh_keys: [alice.pub]}]."
)
_WORKLOADS = ("Deployment", "DaemonSet", "MySQLCluster")


def make(settings: Settings, seen: Observed, first_user: User | None, new_password: str) -> Plan:
    """`first_user` and `new_password` are for a cluster that has neither yet."""
    settings = _platform.recalled(settings, seen.record)
    plan = Plan(refusals=list(_guards.problems(settings, seen)))
    if unfit := list(_platform.problems(settings, seen)):
        return Plan(refusals=plan.refusals or unfit)
    if not plan.refusals and (first := _device_plugin.first(settings, seen)):
        return first
    storage, move = _storage.decide(settings, seen, plan)
    design = _design(plan, settings, seen, storage, _users(plan, settings, seen, first_user), new_password)
    if not plan.refusals:
        _Planner(plan, design, seen, move, new_password).run()
    return Plan(refusals=plan.refusals) if plan.refusals else plan


def _users(plan: Plan, settings: Settings, seen: Observed, first: User | None) -> list[User]:
    if settings["sunk_users"] is not None:
        return list(settings["sunk_users"])
    if settings["sunk_ldap"]:
        return []
    if "users" in seen.record:
        return list(seen.record["users"].values())
    if first is None:
        plan.refusals.append(NO_FIRST_USER)
    return [first] if first else []


def _design(
    plan: Plan, settings: Settings, seen: Observed, storage: Storage, users: list[User], password: str
) -> Design:
    memory = {name: group.get("memory", 0) for name, group in seen.record.get("groups", {}).items()}
    groups = _sizing.groups(settings, seen.nodes, memory, plan.refusals, plan.notes)
    control = _sizing.control_placement(settings, seen.nodes)
    namespace = settings["sunk_namespace"]
    if seen.get(f"/api/v1/namespaces/{namespace}/secrets/{_directory.NAME}"):
        kept = (seen.get(f"/api/v1/namespaces/{namespace}/secrets/{DIRECTORY_SECRET}") or {}).get("data", {})
        password = base64.b64decode(kept.get(_directory.PASSWORD_KEY, "")).decode() or password
    ldap = settings["sunk_ldap"] or _directory.built_in(namespace, password)
    return Design(
        settings, groups, control, storage, users, ldap, seen.runtime_class(settings), _enforces(plan, settings, seen)
    )


def _enforces(plan: Plan, settings: Settings, seen: Observed) -> bool | None:
    """A Slurm that exists keeps its behaviour, since people may run jobs there without an association."""
    if settings["sunk_enforce_limits"] is not None:
        return settings["sunk_enforce_limits"]
    before = seen.record.get("enforce_limits") if "storage" in seen.record else True
    if before is None and settings["sunk_backend"] == "slinky":
        plan.notes.append(
            "This Slurm enforces no limits, and takes jobs for accounts that do not exist. Set sunk_enforce_limits to "
            "true to change that, or to false to keep it."
        )
    return before


class _Planner:
    def __init__(self, plan: Plan, design: Design, seen: Observed, move: Move | None, seed: str) -> None:
        self.plan, self.design, self.seen, self.move = plan, design, seen, move
        self.monitoring = self._monitoring()
        self.releases, self.used = _releases.wanted(design, seen, self.monitoring, plan.refusals)
        self.declared = _releases.backend_of(design).declared(self.releases["slurm"].values)
        self.services = self._services(seed)
        # An interrupted run may have made a change, and not seen it work.
        self.unfinished = bool(seen.record.get("unfinished"))

    def run(self) -> None:
        plan, design = self.plan, self.design
        plan.refusals += _releases.gres_problems(self.declared)
        plan.refusals += _prerequisites.problems(design, self.seen, self.releases)
        plan.notes += [
            f"Slurm uses the {key} that is already in the namespace {namespace}."
            for key, namespace in self.used.items()
        ]
        if design.settings["sunk_health_checks"] and not design.gpu_groups:
            plan.notes.append("sunk_health_checks has nothing to check, since no group has GPUs.")
        if (
            design.settings["sunk_backend"] == "sunk"
            and design.runtime_class
            and design.gpu_groups
            and not design.settings["members"]
        ):
            plan.notes.append("SUNK's pods set no RuntimeClass, so the GPU nodes' default runtime must be nvidia.")
        self._namespaces()
        moved = self._nodes()
        self._install()
        self._after_the_charts()
        self._objects(self.services, "services", "services_ready")
        home = _volumes.home(plan, design, self.seen, self.move)
        self._objects(self.monitoring.objects, "scrapes", "retire")
        _evictions.plan(plan, design, self.seen, self.used.values(), self.releases["slurm"].changes)
        if any(each.changes for each in self.releases.values()) or moved:
            plan.refusals += self._misfits()
        _disruption.plan(plan, design, self.seen, self.releases, moved, bool(self.move))
        _volumes.keep(plan, design, self.seen)
        _diffs.add(plan, self.seen, self.releases)
        decided = (self.move, self.releases, self.monitoring, self.declared)
        _record.Recorder(plan, design, self.seen, *decided).write([*self.services, *home, *self.monitoring.objects])
        plan.summary = {
            "backend": design.settings["sunk_backend"],
            "namespace": design.settings["sunk_namespace"],
            "cluster_name": design.settings["sunk_cluster_name"],
            "version": self.releases["slurm"].chart.version,
            "groups": [f"{g.name}: {some(n.name for n in g.nodes)}; each {g.description}" for g in design.groups],
        }
        if self.releases["slurm"].changes:
            plan.notes += _prerequisites.notes(design, self.seen)
        if not self.seen.installed:
            plan.notes += _prerequisites.posture(design)

    def _monitoring(self) -> _monitoring.Plan:
        design = self.design
        if not design.settings["sunk_monitoring"] or design.settings["platform"]["own_monitoring"]:
            return _monitoring.Plan()
        gpus = design.gpu_groups and design.settings["sunk_gpu_metrics"]
        wanted = _monitoring.Wanted(
            backend=design.settings["sunk_backend"],
            slurm_namespace=design.settings["sunk_namespace"],
            control=_monitoring.Placement(**design.control),
            gpus=_monitoring.Placement(**_charts.gpu_placement(design)) if gpus else None,
            runtime_class=design.runtime_class,
            storage_class=design.storage_class,
            production=design.storage["profile"] == "production",
            grafana=design.settings["sunk_grafana"],
            home_claim=design.home_claim,
        )
        made = _monitoring.plan(wanted, self.seen.found)
        self.plan.refusals += [f"{problem} Or set sunk_monitoring to false." for problem in made.problems]
        self.plan.notes += [f"{note}." for note in made.notes]
        return made

    def _services(self, seed: str) -> list[Object]:
        design, cilium = self.design, "ciliumnetworkpolicies.cilium.io" in self.seen.crds
        deployments = f"/apis/apps/v1/namespaces/{design.settings['sunk_namespace']}/deployments"
        nfs = self.seen.get(f"{deployments}/{of_home(_sunk_home.NAME, design.storage)}")
        nfs_image = nfs["spec"]["template"]["spec"]["containers"][0]["image"] if nfs else ""
        return [
            *self._authentiks_passwords(seed),
            *_sunk_values.objects(design),
            *_sunk_topology.objects(design, self.seen.of_kind("Pod")),
            *_support.database(design),
            *_support.state(design),
            *_support.seccomp(design),
            *_sunk_home.server(design, self.seen.nodes, cilium, nfs_image),
            *_directory.objects(design),
        ]

    def _authentiks_passwords(self, seed: str) -> list[Object]:
        """They stay as long as its database does."""
        if not ("authentik" in self.releases or self.seen.own_release("authentik")):
            return []
        secret = _charts.authentik_secret(self.design, seed)
        return [{**secret, "data": (self.seen.get(path_of(secret)) or secret)["data"]}]

    def _namespaces(self) -> None:
        levels = {each.chart.namespace: each.chart.level for each in self.releases.values()}
        for item in _sunk_objects.namespaces(
            levels, self.design.settings["sunk_namespace"], self.seen, self.plan.refusals
        ):
            level = item["metadata"]["labels"][_sunk_objects.ENFORCE]
            exists = any(title(each) == title(item) for each in self.seen.namespaces)
            say = f"{'label' if exists else 'create'} the namespace {title(item)} with the Pod Security level {level}"
            self.plan.add("namespaces", Apply(do="apply", say=say, objects=[item]))

    def _nodes(self) -> set[str]:
        """Returns those that leave a group, and lose their compute pod."""
        groups = {node.name: group.name for group in self.design.groups for node in group.nodes}
        key, patches, moved = _slinky_values.TOPOLOGY_ANNOTATION, {}, set()
        for node in self.seen.nodes:
            group, switch = groups.get(node.name), node.raw["metadata"].get("annotations", {}).get(key)
            patch: Object = {"labels": {_slurm.GROUP_LABEL: group}} if group != node.group else {}
            moved |= {node.name} if patch and node.group else set()
            slinky = group and self.design.settings["sunk_backend"] == "slinky"
            wanted = _slinky_values.topology_of(self.design, node) if slinky else None
            if switch != wanted and (wanted or (node.group and self.seen.record.get("topology"))):
                patch["annotations"] = {key: wanted}
            patches.update({node.name: patch} if patch else {})
        if patches:
            say = f"update the Slurm group label of the nodes {some(patches)}"
            self.plan.add("nodes", MarkNodes(do="mark_nodes", say=say, patches=patches))
        return moved

    def _install(self) -> None:
        """Within a stage, everything starts before anything is waited for."""
        for key, each in self.releases.items():
            if each.changes:
                self.plan.add(_STAGE_OF[key], each.step(key))
        for key, each in self.releases.items():
            # Slurm's own pods are the operator's, and the verification's to wait for.
            if (each.changes or self.unfinished) and _STAGE_OF[key] not in ("slurm", "monitoring"):
                self.plan.add(
                    _STAGE_OF[key],
                    OnRelease(do="await_release", say="", name=each.chart.release, namespace=each.chart.namespace),
                )

    def _after_the_charts(self) -> None:
        design, slurm, gcm = self.design, self.releases["slurm"], self.releases.get("gcm")
        path = f"/api/v1/namespaces/{design.settings['sunk_namespace']}/configmaps/slurm-slurm-conf"
        if slurm.changes and design.settings["sunk_generation"] == 7 and (conf := self.seen.get(path)):
            # The chart has just undone the repair, and the nodes would lose their GPUs under running jobs.
            repaired = {"data": {"gres.conf": conf["data"].get("gres.conf")}}
            self.plan.add("slurm", Patch(do="patch", say="", patches={path: repaired}))
        if slurm.changes or self.unfinished:
            good = slurm.installed.revision if slurm.installed and slurm.same_chart and slurm.changes else 0
            mark = _releases.backend_of(design).mark(slurm.values)
            self.plan.add("settings", AwaitSettings(do="await_settings", say="", mark=mark, good_revision=good))
        if gcm and (needs := _gcm.driver_patch(design)):
            path = f"/apis/apps/v1/namespaces/{gcm.chart.namespace}/daemonsets/gcm-health-checks"
            pod = (self.seen.get(path) or {}).get("spec", {}).get("template", {}).get("spec", {})
            if gcm.changes or (pod and not _gcm.is_patched(pod, needs)):
                patches = {path: {"spec": {"template": {"spec": needs}}}}
                self.plan.add(
                    "monitoring", Patch(do="patch", say="mount NVIDIA's driver in GCM's pods", patches=patches)
                )

    def _objects(self, wanted: list[Object], stage: Stage, then: Stage) -> None:
        changed = _sunk_objects.differing(wanted, self.seen, self.plan.refusals)
        if changed:
            self.plan.add(stage, Apply(do="apply", say=_purposes.applying(changed, wanted, self.seen), objects=changed))
        workloads = [item for item in (wanted if self.unfinished else changed) if item["kind"] in _WORKLOADS]
        if workloads:
            self.plan.add(
                then, AwaitObjects(do="await_objects", say="", workloads=[ref(item).stub for item in workloads])
            )

    def _misfits(self) -> Iterator[str]:
        design = self.design
        used: dict[str, tuple[int, int]] = {}
        ours = {each.chart.namespace for each in self.releases.values()} - {"kube-system"}
        for pod in self.seen.of_kind("Pod"):
            if pod["spec"].get("nodeName") and pod["metadata"]["namespace"] not in ours:
                asked = [(each.get("resources") or {}).get("requests") or {} for each in pod["spec"]["containers"]]
                cpu, memory = used.get(pod["spec"]["nodeName"], (0, 0))
                cpu += sum(millicores(each.get("cpu")) for each in asked)
                used[pod["spec"]["nodeName"]] = cpu, memory + sum(mib(each.get("memory")) for each in asked)
        pods = [found for key, each in self.releases.items() for found in _sizing.requests_in(each.values, key)]
        pods += [found for item in self.services for found in _sizing.requests_in(item, item["metadata"]["name"])]
        resources = {name: own for name, (own, __) in self.declared.items()}
        groups = [(g, resources[g.name].get("requests") or {}) for g in design.groups if g.name in resources]
        return _sizing.misfits(groups, _sizing.control_nodes(design.settings, self.seen.nodes), pods, used)
