"""Slurm's plan: a pure function of the settings and of what the cluster has."""

from __future__ import annotations

import base64
from collections.abc import Iterator

from ....module_utils._base._data import Object
from ....module_utils._kube._api import path_of, ref, title
from ....module_utils._slurm import _slurm
from ....module_utils._slurm._record import Storage, User
from ..._base._errors import some
from ..._base.kube._quantities import mib, millicores
from ..._monitoring import _monitoring
from ..settings._types import Settings
from ..values import _charts, _directory, _sizing, _slinky_values, _support
from ..values import _home as _sunk_home
from ..values import _nodes as _sunk_nodes
from ..values._design import DIRECTORY_SECRET, Design
from . import _evictions, _guards, _record, _releases, _storage
from . import _objects as _sunk_objects
from ._observe import Observed
from ._releases import Wanted, as_stored
from ._stages import Apply, AwaitObjects, Drain, Install, MarkNodes, OnRelease, Plan, ShareHome, Stage

_STAGE_OF: dict[str, Stage] = {
    _charts.LOCAL_PATH: "dependencies",
    "cert-manager": "dependencies",
    "moco": "moco",
    "operator-crds": "operator",
    "operator": "operator",
    "slurm": "slurm",
    "prometheus": "monitoring",
    "dcgm": "monitoring",
    "gcm": "monitoring",
}
_WORKLOADS = ("Deployment", "DaemonSet", "MySQLCluster")


def make(settings: Settings, seen: Observed, first_user: User | None, new_password: str) -> Plan:
    """`first_user` and `new_password` are for a cluster that has neither yet."""
    plan = Plan(refusals=list(_guards.problems(settings, seen)))
    storage = _storage.decide(settings, seen, plan.refusals)
    design = _design(plan, settings, seen, storage, _users(plan, settings, seen, first_user), new_password)
    if not plan.refusals:
        _Planner(plan, design, seen, storage).run()
    return Plan(refusals=plan.refusals) if plan.refusals else plan


def _users(plan: Plan, settings: Settings, seen: Observed, first: User | None) -> list[User]:
    if settings["sunk_users"] is not None:
        return list(settings["sunk_users"])
    if settings["sunk_ldap"]:
        return []
    if "users" in seen.record:
        return list(seen.record["users"].values())
    if first is None:
        plan.refusals.append(
            "sunk_users is unset, and the controller has no public key in ~/.ssh to make a first user with. "
            "Set it, such as to [{name: alice, ssh_keys: [alice.pub]}]."
        )
    return [first] if first else []


def _design(
    plan: Plan, settings: Settings, seen: Observed, storage: Storage, users: list[User], password: str
) -> Design:
    groups = _sizing.groups(settings, seen.nodes, plan.refusals, plan.notes)
    control = {
        "affinity": _sunk_nodes.control_affinity(settings["sunk_control_selector"]),
        "tolerations": _sunk_nodes.tolerations(_sizing.control_nodes(settings, seen.nodes)),
    }
    namespace = settings["sunk_namespace"]
    if seen.get(f"/api/v1/namespaces/{namespace}/secrets/{_directory.NAME}"):
        kept = (seen.get(f"/api/v1/namespaces/{namespace}/secrets/{DIRECTORY_SECRET}") or {}).get("data", {})
        password = base64.b64decode(kept.get(_directory.PASSWORD_KEY, "")).decode() or password
    ldap = settings["sunk_ldap"] or _directory.built_in(namespace, password)
    # Where the platform mounts the driver itself, a RuntimeClass of this name has no handler behind it.
    nvidia = not settings["platform"]["driver_dir"] and seen.get("/apis/node.k8s.io/v1/runtimeclasses/nvidia")
    return Design(
        settings, groups, control, storage["class"], storage["sizes"], users, ldap, "nvidia" if nvidia else ""
    )


class _Planner:
    def __init__(self, plan: Plan, design: Design, seen: Observed, storage: Storage) -> None:
        self.plan, self.design, self.seen, self.storage = plan, design, seen, storage
        self.monitoring = self._monitoring()
        self.releases, self.used = _releases.wanted(design, seen, self.monitoring, plan.refusals)
        self.declared = _releases.backend_of(design).declared(self.releases["slurm"].values)
        self.services = self._services()
        # An interrupted run may have made a change, and not seen it work.
        self.unfinished = bool(seen.record.get("unfinished"))

    def run(self) -> None:
        plan, design = self.plan, self.design
        plan.refusals += _releases.gres_problems(self.declared)
        plan.notes += [f"Using the cluster's own {key}, in {namespace}." for key, namespace in self.used.items()]
        if design.settings["sunk_health_checks"] and not design.gpu_groups:
            plan.notes.append("sunk_health_checks has nothing to check, since no group has GPUs.")
        if (
            design.settings["sunk_backend"] == "sunk"
            and design.runtime_class
            and design.gpu_groups
            and not design.settings["members"]
        ):
            plan.notes.append("SUNK's pods name no runtime class, so nvidia must be the GPU nodes' default runtime.")
        self._namespaces()
        moved = self._nodes()
        self._install()
        changed = self._objects(self.services, "services", "services_ready")
        home = self._home()
        self._objects(self.monitoring.objects, "scrapes", "retire")
        _evictions.plan(plan, design, self.seen, self.used.values(), self.releases["slurm"].changes)
        if any(each.changes for each in self.releases.values()) or moved:
            plan.refusals += self._misfits()
        self._drain(moved, any(item["metadata"]["name"] == DIRECTORY_SECRET for item in changed))
        decided = (self.storage, self.releases, self.monitoring, self.declared)
        _record.Recorder(plan, design, self.seen, *decided).write([*self.services, *home, *self.monitoring.objects])
        plan.summary = {
            "backend": design.settings["sunk_backend"],
            "namespace": design.settings["sunk_namespace"],
            "cluster_name": design.settings["sunk_cluster_name"],
            "version": self.releases["slurm"].chart.version,
            "groups": [f"{g.name}: {some(n.name for n in g.nodes)}; each {g.description}" for g in design.groups],
        }
        if "drain" in plan.stages:
            plan.notes.append("Should this run fail, Slurm stays drained until a run succeeds.")

    def _monitoring(self) -> _monitoring.Plan:
        design = self.design
        if not design.settings["sunk_monitoring"] or design.settings["platform"]["own_monitoring"]:
            return _monitoring.Plan()
        wanted = _monitoring.Wanted(
            backend=design.settings["sunk_backend"],
            slurm_namespace=design.settings["sunk_namespace"],
            control=_monitoring.Placement(**design.control),
            gpus=_monitoring.Placement(**_charts.gpu_placement(design)) if design.gpu_groups else None,
            runtime_class=design.runtime_class,
            storage_class=design.storage_class,
            production=self.storage["profile"] == "production",
        )
        made = _monitoring.plan(wanted, self.seen.found)
        self.plan.refusals += [f"{problem} Or set sunk_monitoring to false." for problem in made.problems]
        self.plan.notes += [f"{note}." for note in made.notes]
        return made

    def _services(self) -> list[Object]:
        design, cilium = self.design, "ciliumnetworkpolicies.cilium.io" in self.seen.crds
        return [
            *_support.database(design),
            *_support.state(design),
            *_support.seccomp(design),
            *_sunk_home.server(design, self.seen.nodes, cilium),
            *_directory.objects(design),
        ]

    def _namespaces(self) -> None:
        levels = {each.chart.namespace: each.chart.level for each in self.releases.values()}
        for item in _sunk_objects.namespaces(
            levels, self.design.settings["sunk_namespace"], self.seen, self.plan.refusals
        ):
            level = item["metadata"]["labels"][_sunk_objects.ENFORCE]
            self.plan.add(
                "namespaces",
                Apply(do="apply", say=f"set the namespace {title(item)}, for {level} pods", objects=[item]),
            )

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
            self.plan.add(
                "nodes", MarkNodes(do="mark_nodes", say=f"set the Slurm group of {some(patches)}", patches=patches)
            )
        return moved

    def _install(self) -> None:
        """Within a stage, everything starts before anything is waited for."""
        for key, each in self.releases.items():
            chart, old = each.chart, each.installed
            if each.changes:
                verb = "install" if not old else "reconfigure" if each.same_chart else f"upgrade from {old.version} to"
                self.plan.add(
                    _STAGE_OF[key],
                    Install(
                        do="install",
                        say=f"{verb} {chart.name} {chart.version} in {chart.namespace}",
                        key=key,
                        chart=vars(chart),
                        values=each.values,
                        interrupted=old.revision if old and old.status.startswith(("pending", "uninstalling")) else 0,
                        archive="",
                    ),
                )
        for key, each in self.releases.items():
            # Slurm's own pods are the operator's, and the verification's to wait for.
            if (each.changes or self.unfinished) and _STAGE_OF[key] not in ("slurm", "monitoring"):
                self.plan.add(
                    _STAGE_OF[key],
                    OnRelease(do="await_release", say="", name=each.chart.release, namespace=each.chart.namespace),
                )

    def _objects(self, wanted: list[Object], stage: Stage, then: Stage) -> list[Object]:
        changed = _sunk_objects.differing(wanted, self.seen, self.plan.refusals)
        if changed:
            names = dict.fromkeys(item["metadata"]["name"] for item in changed)
            self.plan.add(stage, Apply(do="apply", say=f"set {some(names, 8)}", objects=changed))
        workloads = [item for item in (wanted if self.unfinished else changed) if item["kind"] in _WORKLOADS]
        if workloads:
            self.plan.add(
                then, AwaitObjects(do="await_objects", say="", workloads=[ref(item).stub for item in workloads])
            )
        return changed

    def _home(self) -> list[Object]:
        """Neither the volume nor its claim can change, so they are only ever made."""
        wanted = _sunk_home.claim(self.design, "")
        live = [self.seen.get(path_of(item)) for item in wanted]
        service = f"/api/v1/namespaces/{self.design.settings['sunk_namespace']}/services/{_sunk_home.NAME}"
        for item in live:
            if item and not _sunk_objects.is_ours(item):
                self.plan.refusals.append(f"{item['kind']} {title(item)} exists, and is not ours. See sunk_home_claim.")
        if not all(live):
            self.plan.add("home", ShareHome(do="share_home", say="share /home", objects=wanted, service=service))
        if live and live[0] and not self.seen.get(service):
            # The volume, and every mount of it, holds the address that the Service had.
            for item in self.plan.objects:
                if path_of(item) == service:
                    item["spec"] = {**item["spec"], "clusterIP": live[0]["spec"]["nfs"]["server"]}
        return wanted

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

    def _drain(self, moved: set[str], new_directory: bool) -> None:
        """Before anything else, so that jobs which outlast the wait leave nothing half done."""
        slurm = self.releases["slurm"]
        if not (self.seen.installed and slurm.installed):
            return
        operator = self.releases.get("operator")
        touched = (
            _touched_groups(slurm) if self.design.settings["sunk_backend"] == "slinky" or not slurm.changes else None
        )
        if touched is None or new_directory or (operator and operator.changes):
            self.plan.add("drain", Drain(do="drain", say="wait until no job runs", hosts=None))
            return
        before = self.seen.record["groups"]
        hosts = sorted(moved | {host for name in touched & before.keys() for host in before[name]["nodes"]})
        if hosts:
            self.plan.add("drain", Drain(do="drain", say=f"wait until no job runs on {some(hosts)}", hosts=hosts))


def _touched_groups(slurm: Wanted) -> set[str] | None:
    """Those whose pods a change of Slinky's values replaces. None when that may be any."""
    new, old = as_stored(slurm.values), as_stored(slurm.installed_values)
    differing = {key for key in (*new, *old) if new.get(key) != old.get(key)}
    if not slurm.same_chart or differing - {"nodesets", "loginsets", "restapi"}:
        return None
    return {name for name, values in old.get("nodesets", {}).items() if new.get("nodesets", {}).get(name) != values}
