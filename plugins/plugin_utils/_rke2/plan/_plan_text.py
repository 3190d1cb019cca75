"""The plan, for people."""

from __future__ import annotations

from ....module_utils._base import _paths
from ..._base import _yaml
from ..._base._errors import grouped, some
from ..settings import _config, _keys
from ._plan import Plan
from ._state import Cluster
from .host._host_steps import DEFER, FOUND, JOIN, NOTHING, REFRESH, REPAIR, RESTART, Steps

_ACTIONS = {
    FOUND: "found the cluster",
    JOIN: "join",
    REPAIR: "start",
    RESTART: "restart",
    DEFER: "restart deferred by rke2_allow_restart",
    REFRESH: "update files, with no restart",
}
_SYSTEM = {
    "etcd_account": "add the etcd account",
    "fapolicyd": "add fapolicyd rules",
    "network_manager": "keep NetworkManager off the pods' links",
    "snapshot_dir": "create the etcd-snapshot-dir",
    "disable_units": "disable nm-cloud-setup",
}


def _steps(steps: Steps) -> list[str]:
    said = [f"install {name}" for name in steps.packages.get("first", [])]
    if steps.release or steps.packages.get("turn"):
        said.append(f"{'install' if steps.install else 'fetch'} {steps.version}{'' if steps.release else ' from RPMs'}")
    if copies := len(steps.images.get("copy", [])):
        said.append(f"copy {copies} image archive{'s' * (copies > 1)}")
    said += ["prepare the kernel"] if steps.kernel else []
    said += [_SYSTEM[name] for name in steps.system]
    said += [f"open ports in {name}" for name in steps.firewall.get("allow", [])]
    said += [f"turn {name} off" for name in steps.firewall.get("disable", [])]
    said += ["wait for its Slurm jobs"] if steps.slurm else []
    said += ["drain"] if steps.drain else []
    if steps.action != NOTHING:
        action = _ACTIONS[steps.action] + (f" as {steps.role}" if steps.action == JOIN else "")
        said.append(action + (f" ({'; '.join(steps.reasons)})" if steps.reasons else ""))
    return said


def per_host(plan: Plan) -> dict[str, str]:
    """What changes on each host that has a change."""
    said = {name: _steps(steps) for name, steps in plan.hosts.items()}
    for name, work in plan.gpu.get("work", {}).items():
        said[name] = work["changes"] + said[name]
    for name, step in plan.manifests.items():
        said[name] = [f"{verb} {some(step[verb])}" for verb in ("write", "remove") if step[verb]] + said.get(name, [])
    for node in plan.metadata:
        said[node["host"]].append(
            "reconcile labels, taints and cordon"
            if plan.hosts[node["host"]].action == NOTHING
            else "set labels and taints"
        )
    return {name: ", ".join(parts) for name, parts in said.items() if parts}


def cluster_wide(plan: Plan) -> list[str]:
    said = [f"L2: {', '.join(plan.l2['changes'])}"] if plan.l2.get("changes") else []
    if plan.has_work and plan.lease.get("replaces"):
        said.append(f"Lease: take it over from {plan.lease['replaces'].partition(' ')[0]}")
    return said + ([f"kubeconfig: write {plan.kubeconfig['path']}"] if plan.kubeconfig.get("write") else [])


def lines(plan: Plan) -> list[str]:
    text = [f"{'New cluster' if plan.new_cluster else 'Cluster'} {plan.name}, RKE2 {plan.version}"]
    text += grouped(per_host(plan).items()) + cluster_wide(plan)
    rolled = [wave for wave in plan.waves if wave.action == RESTART]
    if rolled:
        first = ["etcd snapshot"] if any(wave.snapshot for wave in plan.waves) else []
        text.append("Order: " + " > ".join(first + [some(wave.hosts, 3) for wave in rolled]))
    return text + ([] if plan.has_work else ["Nothing to change."]) + [f"Note: {note}" for note in plan.notes]


def diffs(plan: Plan, cluster: Cluster) -> list[dict[str, str]]:
    """config.yaml before and after, for --diff. Ours holds no secret; those in a foreign one are blanked."""
    found = []
    for name, steps in plan.hosts.items():
        host = cluster.hosts[name]
        before, after = host.files.get(_paths.CONFIG, ""), _paths.HEADER + _yaml.dump(steps.config)
        if host.foreign:
            content = _config.effective({_paths.CONFIG: before})
            before = _yaml.dump({key: "<secret>" if key in _keys.SECRET else value for key, value in content.items()})
        if before != after:
            header = f"{name}:{_paths.CONFIG}"
            found.append({"before": before, "after": after, "before_header": header, "after_header": header})
    return found
