"""What goes into slurm.conf under either backend: keys, partitions and scripts."""

from __future__ import annotations

import hashlib
from typing import NamedTuple

from ..._base import _yaml
from ..settings import _policy
from ..settings._types import Partition
from . import _gpu_check
from ._design import Design

ALL = "all"
# Slurm does nothing with this key, and shows it. By our word in it, a run knows which settings the controller has.
MARK_KEY, MARK = "PrEpParameters", "kubemesh_settings="
WITHOUT_CGROUPS = {
    "ProctrackType": "proctrack/linuxproc",
    "TaskPlugin": "task/none",
    "JobAcctGatherType": "jobacct_gather/linux",
}
# The user's words are added to ours.
_LISTS = ("AccountingStorageTRES", "GresTypes", "LaunchParameters", "SlurmctldParameters", "SlurmdParameters")
_OF_PARTITION = {"max_time": "MaxTime", "priority": "PriorityTier", "accounts": "AllowAccounts", "qos": "AllowQos"}
GPU_CHECK = "00-kubemesh-gpus.sh"


class Line(NamedTuple):
    """A partition."""

    groups: list[str]  # empty for all
    keys: dict[str, str]


def _policy_keys(design: Design) -> dict[str, str]:
    settings = design.settings
    keys: dict[str, str] = {}
    if design.enforce_limits:
        keys.update(AccountingStorageEnforce="associations,limits,qos", EnforcePartLimits="ALL")
    if any("fair_share" in account for account in settings["sunk_accounts"]):
        keys.update(PriorityType="priority/multifactor", PriorityWeightFairshare="10000", PriorityWeightAge="1000")
    if any("priority" in qos for qos in settings["sunk_qos"]):
        keys.update(PriorityType="priority/multifactor", PriorityWeightQOS="100000", PriorityWeightAge="1000")
    if any(qos.get("preempt") for qos in settings["sunk_qos"]):
        keys.update(PreemptType="preempt/qos", PreemptMode="REQUEUE")
    if _policy.limits_gpus(settings):
        keys.update(GresTypes="gpu", AccountingStorageTRES="gres/gpu")
    return keys


def checks_gpus(design: Design) -> bool:
    return bool(design.gpu_groups) and design.settings["sunk_gpu_check"]


def keys(design: Design, backends: dict[str, str], gpu_check: str) -> dict[str, str]:
    """`gpu_check` is the path at which the backend puts that script."""
    found = {"DefMemPerCPU": str(design.memory_per_cpu), **backends, **_policy_keys(design)}
    if design.gpu_groups:
        # Slurm refuses a GPU that is local to a part of a socket, as on EPYC with NPS2 or NPS4.
        found["SlurmdParameters"] = "numa_node_as_socket"
    if checks_gpus(design):
        found.update(HealthCheckProgram=gpu_check, HealthCheckInterval="70")
    if not design.settings["sunk_cgroups"]:
        found.update(WITHOUT_CGROUPS)
    own = design.settings["sunk_slurm_conf"]
    if "DefMemPerNode" in own:  # Slurm takes only one of the two
        del found["DefMemPerCPU"]
    for key, value in own.items():
        found[key] = _joined(found[key], value) if key in _LISTS and key in found else value
    return found


def _joined(ours: str, theirs: str) -> str:
    """Of two words that set the same thing, theirs stays."""
    words = {word.partition("=")[0].lower(): word for word in f"{ours},{theirs}".split(",")}
    return ",".join(words.values())


def marked(given: object, *content: object) -> str:
    """The value of MARK_KEY, which changes with any of `content`."""
    digest = hashlib.sha256(_yaml.dump(*content).encode()).hexdigest()[:16]
    return ",".join(map(str, filter(None, (given, f"{MARK}{digest}"))))


def _partition_keys(entry: Partition) -> dict[str, str]:
    written = {
        key: value for field, key in _OF_PARTITION.items() if (value := dict(entry).get(field)) not in (None, [])
    }
    return {key: ",".join(value) if isinstance(value, list) else str(value) for key, value in written.items()}


def partitions(design: Design) -> dict[str, Line]:
    """`all`, one for each group, and the user's own."""
    own_memory = design.settings["sunk_slurm_conf"].keys() & {"DefMemPerCPU", "DefMemPerNode"}
    found = {ALL: Line([], {})}
    for group in design.groups:
        found[group.name] = Line([group.name], {} if own_memory else {"DefMemPerCPU": str(group.memory_per_cpu)})
    for entry in design.settings["sunk_partitions"]:
        line = found.setdefault(entry["name"], Line(sorted(entry.get("groups", [])), {}))
        line.keys.update(_partition_keys(entry))
        if entry.get("default"):
            found[ALL].keys["Default"] = "NO"
            line.keys["Default"] = "YES"
    return found


def scripts(design: Design) -> dict[str, dict[str, str]]:
    """The prolog's files and the epilog's, which run in the order of their names."""
    prolog, epilog = design.settings["sunk_prolog"], design.settings["sunk_epilog"]
    check = {GPU_CHECK: _gpu_check.script(design.settings["platform"]["driver_dir"])} if checks_gpus(design) else {}
    return {
        "prolog": {**check, **({"50-site.sh": prolog} if prolog else {})},
        "epilog": {"50-site.sh": epilog} if epilog else {},
    }
