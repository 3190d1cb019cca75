"""The plan, for people."""

from __future__ import annotations

from ....module_utils._base import _paths, _secrets
from ....module_utils._base._data import Object
from ..._base import _masking, _yaml
from ..._base._errors import InvalidValue, grouped, some
from ..settings import _config, _keys
from . import _rewritten, _shared
from ._addon import Addons
from ._plan import Plan
from ._state import Cluster
from .host._host_steps import DEFER, FOUND, JOIN, NOTHING, REFRESH, REPAIR, RESTART, Steps

_ACTIONS = {
    FOUND: "start as the first server",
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
    said = [*steps.addon_changes, *(f"install {name}" for name in (steps.packages["first"] if steps.packages else []))]
    if steps.release or (steps.packages and steps.packages["turn"]):
        said.append(f"{'install' if steps.install else 'fetch'} {steps.version}{'' if steps.release else ' from RPMs'}")
    if steps.images and (copies := len(steps.images["copy"])):
        said.append(f"copy {copies} image archive{'s' * (copies > 1)}")
    said += ["set kernel modules and sysctls"] if steps.kernel else []
    said += [_SYSTEM[name] for name, due in steps.system.items() if due] if steps.system else []
    if steps.firewall:
        said += [f"open ports in {name}" for name in steps.firewall["allow"]]
        said += ["let LoadBalancer connections pass firewalld"] if steps.firewall["untrack"] else []
        said += [f"turn {name} off" for name in steps.firewall["disable"]]
    said += ["wait for its Slurm jobs"] if steps.slurm else []
    said += ["drain"] if steps.drain else []
    if steps.action != NOTHING:
        action = _ACTIONS[steps.action] + (f" as {steps.role}" if steps.action == JOIN else "")
        said.append(action + (f" ({'; '.join(steps.reasons)})" if steps.reasons else ""))
    return said


def per_host(plan: Plan) -> dict[str, str]:
    """What changes on each host that has a change."""
    said = {name: _steps(steps) for name, steps in plan.hosts.items()}
    for name, step in plan.manifests.items():
        files = {"write": step["write"], "remove": step["remove"]}
        said[name] = [f"{verb} {some(names)}" for verb, names in files.items() if names] + said.get(name, [])
    for node in plan.metadata:
        said[node["host"]].append(
            "correct labels, taints and cordon"
            if plan.hosts[node["host"]].action == NOTHING
            else "set labels and taints"
        )
    for move in plan.maintenance:
        leaving = ["wait for its Slurm jobs"] * bool(move["slurm"]) + ["drain" if move["drain"] else "cordon"]
        steps = [*leaving, "begin its maintenance"] if move["begins"] else ["end its maintenance"]
        said.setdefault(move["host"], []).extend(steps)
    return {name: ", ".join(parts) for name, parts in said.items() if parts}


def cluster_wide(plan: Plan, addons: Addons) -> list[str]:
    shares = ((addon.title, plan.addons[addon.name]["changes"]) for addon in addons if addon.name in plan.addons)
    said = [f"{title}: {', '.join(changes)}" for title, changes in shares if changes]
    if plan.has_work and plan.lease and plan.lease["replaces"]:
        said.append(f"Lease: take it over from {plan.lease['replaces'].partition(' ')[0]}")
    return said + (
        [f"kubeconfig: write {plan.kubeconfig['path']}"] if plan.kubeconfig and plan.kubeconfig["write"] else []
    )


def lines(plan: Plan, addons: Addons) -> list[str]:
    text = [f"{'New cluster' if plan.new_cluster else 'Cluster'} {plan.name}, RKE2 {plan.version}", plan.api_server]
    text += grouped(per_host(plan).items()) + cluster_wide(plan, addons)
    rolled = [wave for wave in plan.waves if wave.action == RESTART]
    if rolled:
        first = ["etcd snapshot"] if any(wave.snapshot for wave in plan.waves) else []
        text.append("Order: " + " > ".join(first + [some(wave.hosts, 3) for wave in rolled]))
    return (
        text
        + ([] if plan.has_work or plan.only_verifies else ["Nothing to change."])
        + [f"Note: {note}" for note in plan.notes]
    )


def diffs(plan: Plan, cluster: Cluster) -> list[dict[str, str]]:
    """config.yaml before and after, for --diff. We write no secret there, but somebody else may have."""
    found = []
    for name, steps in plan.hosts.items():
        before, after = cluster.hosts[name].files.get(_paths.CONFIG, ""), _paths.HEADER + _yaml.dump(steps.config)
        if before != after:
            before = _without_secrets(before)
            header = f"{name}:{_paths.CONFIG}"
            found.append({"before": before, "after": after, "before_header": header, "after_header": header})
    return found


def manifest_diffs(plan: Plan, cluster: Cluster, manifests: dict[str, str]) -> list[dict[str, str]]:
    """Each file once, as the first server that lacks the change has it."""
    found: dict[str, list[dict[str, str]]] = {}
    for server, step in plan.manifests.items():
        held = _shared.ours(cluster.hosts[server])
        for name in (name for name in (*step["write"], *step["remove"]) if name not in found):
            found[name] = _masking.diff(f"the manifest {name}", _objects(held.get(name)), _objects(manifests.get(name)))
    return [diff for name in sorted(found) for diff in found[name]]


def _objects(text: str | None) -> list[object]:
    try:
        return [_filled(item) for item in _rewritten.objects(text or "")]
    except (InvalidValue, AttributeError, TypeError):  # edited by hand into something else
        return []


def _filled(item: Object) -> Object:
    """Without the empty fields that comparing adds."""
    parts = {
        key: {k: v for k, v in item[key].items() if v not in (None, {})} for key in ("metadata", "spec") if item[key]
    }
    return {key: value for key, value in {**item, **parts}.items() if value is not None}


def _without_secrets(text: str) -> str:
    """Written anew, since a comment can hold one too."""
    content = _config.effective({_paths.CONFIG: text})
    shown = {key: _secrets.HIDDEN if _keys.is_secret(key, value) else value for key, value in content.items()}
    return (_paths.HEADER if text.startswith(_paths.MARKER) else "") + (_yaml.dump(shown) if shown else "")
