"""The gke_* variables: typed, checked, and with defaults filled in."""

from __future__ import annotations

import ipaddress
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Callable, TypedDict

from ...module_utils._base import _files
from ...module_utils._base._data import Vars
from .._base import _checks, _spec, _variable_names
from .._base._errors import InvalidValue, suggestion
from .._base.kube import _kubeconfig_file

AUTOPILOT = "Autopilot forbids the privileged pods and host paths that Slurm's nodes need"
# The smallest size of each tier, in GiB.
TIERS = {"BASIC_HDD": 1024, "BASIC_SSD": 2560, "ZONAL": 1024}

DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
WINDOW: Vars = {"days": ["saturday"], "start": 0, "hours": 12}
_POOL = {"machine_type": "e2-standard-4", "nodes": 2, "disk_gb": 100}
SYSTEM_POOL = {"name": "system", **_POOL}
_GPU_POOL = {**_POOL, "machine_type": "g2-standard-4", "nodes": 1, "gpu_type": "", "gpus": 0, "driver": "default"}
_TEXT_KEYS = {
    # It is a Slurm partition's name too.
    "name": (
        r"(?!all$|default$)[a-z]([a-z0-9-]{0,28}[a-z0-9])?",
        'Use up to 30 lower-case letters, digits and "-", starting with a letter; "all" and "default" are taken.',
    ),
    "machine_type": (r"[a-z][a-z0-9]*(-[a-z0-9]+)+", "Use a machine type such as e2-standard-4."),
    "gpu_type": (r"nvidia(-[a-z0-9]+)+", "Use an accelerator type such as nvidia-tesla-t4."),
    "driver": ("default|latest", "Use default or latest."),
    "tier": ("|".join(TIERS), f"Use one of: {', '.join(TIERS)}."),
}
# Machine series that take no Persistent Disk, which premium-rwo is.
HYPERDISK_ONLY = ("n4", "n4a", "n4d", "c4", "c4a", "c4d", "m4", "x4", "h4d")


@dataclass(frozen=True)
class Pool:
    # cpu, gpu or system
    use: str
    name: str
    machine_type: str
    nodes: int
    disk_gb: int
    gpu_type: str = ""
    gpus: int = 0
    driver: str = ""

    @property
    def series(self) -> str:
        return self.machine_type.partition("-")[0]


class SlurmNeeds(TypedDict, total=False):
    """What follows here from the sunk_* variables."""

    backend: str
    namespace: str
    monitoring: bool
    own_nfs: bool
    balancer: bool
    volumes_gb: int


@dataclass
class Settings(_spec.Resolved):
    slurm: SlurmNeeds = field(default_factory=SlurmNeeds)

    @property
    def project(self) -> str:
        return str(self["gke_project"])

    @property
    def zone(self) -> str:
        return str(self["gke_zone"])

    @property
    def cluster(self) -> str:
        return str(self["gke_cluster_name"])

    @property
    def context(self) -> str:
        """As gcloud names it."""
        return f"gke_{self.project}_{self.zone}_{self.cluster}"

    @property
    def kubeconfig(self) -> str:
        written: str = self["gke_kubeconfig_path"]
        return os.path.abspath(os.path.expanduser(written.replace("{context}", self.context)))

    @property
    def target(self) -> Vars:
        """The argument that the modules share."""
        return {"project": self.project, "zone": self.zone, "cluster": self.cluster, "timeout": self["gke_timeout"]}

    @property
    def pools(self) -> list[Pool]:
        """In the order of making. The first holds everything but compute."""
        system = [Pool("system", **self["gke_system_pool"])] if self["gke_system_pool"] else []
        return [*system, Pool("cpu", **self["gke_cpu_pool"]), *(Pool("gpu", **pool) for pool in self["gke_gpu_pools"])]

    @property
    def compute_pools(self) -> list[Pool]:
        return [pool for pool in self.pools if pool.use != "system" and pool.nodes]

    @property
    def may_default_system_pool(self) -> bool:
        """Under SUNK a job evicts what does not tolerate its lock, and GKE takes our tolerations back."""
        free = all(pool.name != SYSTEM_POOL["name"] for pool in self.pools)
        return self.slurm.get("backend") == "sunk" and "gke_system_pool" not in self.given and free

    @property
    def has_gpus(self) -> bool:
        return bool(self["gke_gpu_pools"])


def _entry(written: Any, defaults: Vars, **least: int) -> Vars:
    known = f"The keys are {', '.join(defaults)}."
    if not isinstance(written, dict):
        raise InvalidValue(f'has "{written}", which is not a map. {known}')
    entry = dict(defaults)
    for key, value in written.items():
        if key not in defaults:
            raise InvalidValue(f'has the key "{key}". {suggestion(str(key), defaults, known)}')
        if value is None or value == "":
            continue
        minimum = least.get(key, 0)
        pattern, fix = _TEXT_KEYS.get(key, (r"[0-9]{1,9}", f"Use a whole number, {minimum} or more."))
        text = str(value).strip()
        if not re.fullmatch(pattern, text) or (key not in _TEXT_KEYS and int(text) < minimum):
            raise InvalidValue(f'has {key} "{value}". {fix}')
        entry[key] = text if key in _TEXT_KEYS else int(text)
    return entry


def _pool(written: Any, name: str) -> Vars:
    return _entry(written, {"name": name, **_POOL}, nodes=1, disk_gb=12)


def _optional(read: Callable[[Any], Vars]) -> Callable[[Any], Vars | None]:
    def refine(written: Any) -> Vars | None:
        if isinstance(written, dict):
            return read(written)
        return read({}) if _spec.boolean(written) else None

    return refine


def _filestore(written: Any) -> Vars:
    clients = written.get("clients") or []
    entry = _entry({**written, "clients": None}, {"tier": "BASIC_HDD", "size_gb": 0, "clients": []})
    try:
        listed = clients if isinstance(clients, list) else [clients]
        entry["clients"] = [str(ipaddress.IPv4Network(str(each).strip())) for each in listed]
    except ValueError:
        raise InvalidValue(f'has clients "{clients}". Give IPv4 addresses or ranges, such as [192.0.2.0/28].') from None
    least = TIERS[entry["tier"]]
    if 0 < entry["size_gb"] < least:
        raise InvalidValue(f"has size_gb {entry['size_gb']}. The tier {entry['tier']} starts at {least}.")
    return {**entry, "size_gb": entry["size_gb"] or least}


def _window(written: Any) -> Vars:
    days = written.get("days") or WINDOW["days"]
    start = written.get("start")
    if isinstance(start, str) and re.fullmatch(r"\d\d?:00", start):
        start = start.partition(":")[0]
    entry = _entry({**written, "days": None, "start": start}, WINDOW, hours=4)
    named = [str(day).strip().lower() for day in (days if isinstance(days, list) else str(days).split(","))]
    entry["days"] = [day for day in DAYS if {day, day[:3]} & set(named)]
    if unknown := [day for day in named if day not in (*DAYS, *(each[:3] for each in DAYS))]:
        raise InvalidValue(f'has the day "{unknown[0]}". Use English names, such as [saturday, sunday].')
    if entry["start"] > 23 or entry["hours"] > 24:
        raise InvalidValue("has a start past 23 or more than 24 hours. Give the hour in UTC as a number, such as 2.")
    if (weekly := entry["hours"] * len(entry["days"])) < 12:
        raise InvalidValue(f"is open for {weekly} hours a week, and GKE needs 12. Add days or hours.")
    return entry


_network = _checks.text(r"[a-z]([a-z0-9-]{0,61}[a-z0-9])?", "Give the name alone, of one in this project.")
_REFINERS: dict[str, Callable[[Any], Any]] = {
    "gke_project": _checks.text(
        r"[a-z][a-z0-9-]{4,28}[a-z0-9]", "Use the project's id, not its name or number: `gcloud projects list`."
    ),
    "gke_zone": _checks.text(r"[a-z]+-[a-z]+\d+-[a-z]", "Use a zone, such as us-central1-a, and not a region."),
    "gke_cluster_name": _checks.text(
        r"[a-z]([a-z0-9-]{0,38}[a-z0-9])?", 'Use up to 40 lower-case letters, digits and "-", starting with a letter.'
    ),
    "gke_network": _network,
    "gke_subnetwork": _network,
    "gke_cpu_pool": lambda written: _pool(written, "cpu-4"),
    "gke_gpu_pools": lambda pools: [_entry(pool, {"name": "gpu", **_GPU_POOL}, disk_gb=12, gpus=1) for pool in pools],
    "gke_system_pool": _optional(lambda written: _pool(written, "system")),
    "gke_filestore": _optional(_filestore),
    "gke_maintenance_window": _optional(_window),
    "gke_node_service_account": _checks.text(
        r"default|[\w.-]+@[\w.-]+\.gserviceaccount\.com", "Give a service account's email address, or default."
    ),
    "gke_kubeconfig_path": _checks.not_a_folder,
    "gke_timeout": _checks.positive_seconds,
}


def resolve(variables: Vars, other_names: Iterable[str] = ()) -> Settings:
    settings = Settings(**vars(_spec.resolve(_spec.names("gke_"), variables, _REFINERS)))
    problems = settings.problems
    if _spec.is_unset("gke_project", variables.get("gke_project")):
        problems.append("gke_project is not set. Give the id of the Google Cloud project: -e gke_project=ID.")
    others = {name for name in other_names if name.lower().startswith("gke")}
    if "gke_autopilot" in others:
        problems.append(f"gke_autopilot is set, and {AUTOPILOT}. Remove it: the cluster is a Standard one.")
    problems += _variable_names.problems(others)
    pools = [pool.name for pool in settings.pools]
    problems += [
        f'Two pools are named "{name}". Give each a name of its own.'
        for name in sorted({name for name in pools if pools.count(name) > 1})
    ]
    return settings


def kubeconfig_problem(settings: Settings) -> str:
    """The file is written whole, so it must hold nothing else."""
    try:
        others = set(_kubeconfig_file.entries(_kubeconfig_file.load(_files.read(settings.kubeconfig)), "cluster"))
    except InvalidValue as error:
        why = str(error)
    except OSError as error:
        why = f"cannot be read ({error.strerror})"
    else:
        others.discard(settings.context)
        why = f'holds another cluster ("{min(others)}")' if others else ""
        folder = _files.nearest(os.path.dirname(settings.kubeconfig))
        if not (os.path.isfile(settings.kubeconfig) or (os.path.isdir(folder) and os.access(folder, os.W_OK))):
            why = f"cannot be made in {folder}"
    return why and f'gke_kubeconfig_path is "{settings.kubeconfig}", which {why}. Name a file for this cluster alone.'
