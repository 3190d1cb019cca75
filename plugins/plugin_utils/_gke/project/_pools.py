"""The node pools: which to make, grow or taint. None that could hold a job is shrunk or deleted."""

from __future__ import annotations

import dataclasses

from ....module_utils._base._data import Object
from .._settings import Pool
from .._state import Plan, Project, trouble
from . import _accounts, _quota

# gcloud cannot name a new cluster's first pool, so it is made with one node, marked, and deleted.
PLACEHOLDER, PLACEHOLDER_LABEL = "default-pool", "kubemesh.cluster/placeholder"
_DELETE_PLACEHOLDER = f"delete the pool {PLACEHOLDER}, which GKE makes with every cluster"
_MADE_LABEL = "kubemesh.cluster/pool"
# Keeps everything else on the system pool. GKE itself taints GPU nodes.
_TAINT_KEY = "kubemesh.cluster/compute"
_TAINT = f"{_TAINT_KEY}=true:NoSchedule"
_FAILED = ("ERROR", "RUNNING_WITH_ERROR")
_EFFECTS = {"NO_SCHEDULE": "NoSchedule", "PREFER_NO_SCHEDULE": "PreferNoSchedule", "NO_EXECUTE": "NoExecute"}


def _with_gpus(plan: Plan, project: Project, pool: Pool) -> Pool | None:
    """The pool with the GPUs that its machine type has; None, with a problem, if the zone cannot make it."""
    zone, machine = project.settings.zone, project.seen["machines"][pool.machine_type]
    built_in = [
        (each["guestAcceleratorType"], each["guestAcceleratorCount"])
        for each in (machine or {}).get("accelerators", [])
    ]
    if not machine:
        why = f"which {zone} does not offer. See `gcloud compute machine-types list --zones={zone}`"
    elif pool.use != "gpu":
        why = "which has GPUs. Move it to gke_gpu_pools" if built_in else ""
    elif built_in:
        kind, count = built_in[0]
        agrees = pool.gpu_type in ("", kind) and pool.gpus in (0, count)
        why = "" if agrees else f"which always has {count} x {kind}. Leave out gpu_type and gpus"
        pool = dataclasses.replace(pool, gpu_type=kind, gpus=count)
    elif pool.series != "n1" or not pool.gpu_type:
        why = "which has no GPU. Use a GPU machine such as g2-standard-4, or an N1 machine with a gpu_type"
    elif not (offered := project.seen["gpus"][pool.gpu_type]):
        why = f"with {pool.gpu_type}, which {zone} does not offer. See `gcloud compute accelerator-types list`"
    else:
        most = offered["maximumCardsPerInstance"]
        why = "" if pool.gpus <= most else f"with {pool.gpus} x {pool.gpu_type}. Use at most {most}"
        pool = dataclasses.replace(pool, gpus=pool.gpus or 1)
    if why:
        plan.refusals.append(f'Pool {pool.name} has machine_type "{pool.machine_type}", {why}.')
    return None if why else pool


def _hardware(machine_type: str, gpus: int, gpu_type: str) -> str:
    return machine_type + (f" with {gpus} x {gpu_type}" if gpus else "")


def _bill(plan: Plan, pool: Pool, nodes: int) -> None:
    if nodes:
        machine = _hardware(pool.machine_type, pool.gpus, pool.gpu_type)
        plan.billed.append(f"{nodes} x {machine}, each with a disk of {pool.disk_gb} GiB and a public address")


def _create(plan: Plan, project: Project, pool: Pool, tainted: bool) -> None:
    flags = [f"--machine-type={pool.machine_type}", f"--num-nodes={pool.nodes}", f"--disk-size={pool.disk_gb}"]
    flags += [f"--node-labels={_MADE_LABEL}={pool.use}", *([f"--node-taints={_TAINT}"] if tainted else [])]
    flags += _accounts.flags(project)
    _bill(plan, pool, pool.nodes)
    if pool.use == "gpu":
        # A surge node would need GPU quota to spare.
        accelerator = f"type={pool.gpu_type},count={pool.gpus},gpu-driver-version={pool.driver}"
        flags += [f"--accelerator={accelerator}", "--max-surge-upgrade=0", "--max-unavailable-upgrade=1"]
    what = f"create pool {pool.name}: {pool.nodes} x {_hardware(pool.machine_type, pool.gpus, pool.gpu_type)}"
    _on_pool(plan, project, what, "create", pool.name, *flags, operation="CREATE_NODE_POOL")


def _on_pool(plan: Plan, project: Project, what: str, *argv: str, operation: str) -> None:
    plan.add(what, "container", "node-pools", *argv, f"--cluster={project.settings.cluster}", operation=operation)


def _delete_command(project: Project, name: str) -> str:
    return f"`gcloud container node-pools delete {name} --cluster={project.settings.cluster} {project.where}`"


def _retaint(plan: Plan, project: Project, present: Object, tainted: bool) -> None:
    """The flag replaces all of a pool's taints."""
    taints = present["config"].get("taints", [])
    if any(taint["key"] == _TAINT_KEY for taint in taints) != tainted:
        kept = [f"{t['key']}={t.get('value', '')}:{_EFFECTS[t['effect']]}" for t in taints if t["key"] != _TAINT_KEY]
        flag = "--node-taints=" + ",".join([*kept, _TAINT] if tainted else kept)
        what = f"{'add a taint to' if tainted else 'remove the taint from'} pool {present['name']}, "
        what += f"to {'keep other pods off it' if tainted else 'let other pods run on it'}"
        _on_pool(plan, project, what, "update", present["name"], flag, operation="UPDATE_CLUSTER")


def _existing(plan: Plan, project: Project, pool: Pool, present: Object) -> int:
    """Returns the nodes that it gains."""
    config, size = present["config"], project.size(present)
    gpus = (config.get("accelerators") or [{}])[0]
    has = _hardware(config["machineType"], int(gpus.get("acceleratorCount", 0)), gpus.get("acceleratorType", ""))
    if config["diskSizeGb"] != pool.disk_gb:
        plan.notes.append(
            f"Pool {pool.name} keeps its disks of {config['diskSizeGb']} GiB: disk_gb applies only to a new pool."
        )
    driver = gpus.get("gpuDriverInstallationConfig", {}).get("gpuDriverVersion", "").lower()
    if pool.gpus and driver in ("default", "latest") and driver != pool.driver:
        accelerator = f"type={pool.gpu_type},count={pool.gpus},gpu-driver-version={pool.driver}"
        update = f"container node-pools update {pool.name} --cluster={project.settings.cluster} {project.where}"
        plan.notes.append(
            f"Pool {pool.name} keeps the {driver} driver, since a change replaces its nodes, with their jobs. "
            f"When it is idle, run `gcloud {update} --accelerator={accelerator}`."
        )
    if has != (wanted := _hardware(pool.machine_type, pool.gpus, pool.gpu_type)):
        plan.refusals.append(
            f"Pool {pool.name} has {has}, not {wanted}, and a change would replace its nodes and kill their jobs. "
            "Change the variable back, or give the new pool another name."
        )
    elif present["status"] in _FAILED and project.size(present, "running") < size:
        plan.refusals.append(
            f"Pool {pool.name} has failed, with {project.size(present, 'running')} of {size} nodes: "
            f"{trouble(present)}. Wait for it to fill, or delete it: {_delete_command(project, pool.name)}."
        )
    elif size != pool.nodes and not present.get("autoscaling", {}).get("enabled"):
        resize = ("container", "clusters", "resize", project.settings.cluster, f"--node-pool={pool.name}")
        resize_to = (*resize, f"--num-nodes={pool.nodes}")
        if size < pool.nodes:
            plan.add(
                f"grow pool {pool.name} from {size} to {pool.nodes} nodes", *resize_to, operation="SET_NODE_POOL_SIZE"
            )
            _bill(plan, dataclasses.replace(pool, disk_gb=config["diskSizeGb"]), pool.nodes - size)
            return pool.nodes - size
        plan.notes.append(
            f"Pool {pool.name} keeps its {size} nodes, since GKE could remove a node that runs jobs. "
            f"When it is idle, run `gcloud {' '.join(resize_to)} {project.where}`."
        )
    return 0


def _as_pool(present: Object) -> Pool:
    config = present["config"]
    return Pool("cpu", present["name"], config["machineType"], 0, config["diskSizeGb"])


def plan_pools(plan: Plan, project: Project) -> None:
    settings, known = project.settings, "machines" in project.seen
    # Without the Compute API nothing is known of machines, and the plan is only shown.
    wanted = [_with_gpus(plan, project, pool) if known else pool for pool in settings.pools]
    present = project.pools
    growth: list[tuple[Pool, int]] = []

    # What is deleted goes first, so that the quota never has to hold both.
    for name, old in list(present.items()):
        labels = old["config"].get("labels", {})
        never_filled = old["status"] in _FAILED and _MADE_LABEL in labels and not project.size(old, "running")
        if PLACEHOLDER_LABEL in labels or never_filled:
            what = f"delete pool {name}, which has no node: {trouble(old)}" if never_filled else _DELETE_PLACEHOLDER
            _on_pool(plan, project, what, "delete", name, operation="DELETE_NODE_POOL")
            if not never_filled and project.seen["machines"].get(old["config"]["machineType"]):
                growth.append((_as_pool(old), -project.size(old, "running")))
            del present[name]
    if not project.cluster:
        _on_pool(plan, project, _DELETE_PLACEHOLDER, "delete", PLACEHOLDER, operation="DELETE_NODE_POOL")

    for pool in filter(None, wanted):
        tainted = pool.use == "cpu" and bool(settings["gke_system_pool"])
        if pool.name in present:
            as_it_is = dataclasses.replace(pool, disk_gb=present[pool.name]["config"]["diskSizeGb"])
            growth.append((as_it_is, _existing(plan, project, pool, present[pool.name])))
            _retaint(plan, project, present[pool.name], tainted)
        else:
            growth.append((pool, pool.nodes))
            _create(plan, project, pool, tainted)
    for name in sorted(present.keys() - {pool.name for pool in settings.pools}):
        if _MADE_LABEL in present[name]["config"].get("labels", {}):
            plan.notes.append(
                f"Pool {name} is no longer in the variables, and is still billed. Run {_delete_command(project, name)}."
            )
    if known:
        _quota.check(plan, project, [(pool, nodes) for pool, nodes in growth if nodes])
