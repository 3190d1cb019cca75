"""What a Google Cloud project holds for one cluster. A part whose API is off is left out."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from .._base._data import Object
from .._base._errors import KubemeshError
from . import _operations
from ._gcloud import Gcloud, deadline, parsed, until

READER, NODES = "gmp-reader", "kubemesh-nodes"
_CLUSTER_FIELDS = (
    "name", "location", "status", "statusMessage", "conditions", "autopilot", "resourceLabels", "network", "nodePools",
    "subnetwork", "networkConfig", "networkPolicy", "workloadIdentityConfig", "monitoringConfig", "maintenancePolicy",
    "endpoint",
)  # fmt: skip


def account_email(name: str, project: str) -> str:
    return f"{name}@{project}.iam.gserviceaccount.com"


def reader_email(project: str) -> str:
    return account_email(READER, project)


def filestore_name(cluster: str) -> str:
    return f"{cluster}-home"


def region_of(zone: str) -> str:
    return zone.rpartition("-")[0]


def _together(reads: Mapping[str, Callable[[], Any]]) -> Object:
    """gcloud takes a second or two to start."""
    with ThreadPoolExecutor(max_workers=6) as pool:
        return dict(zip(reads, pool.map(lambda read: read(), reads.values())))


def _only(item: Object, *fields: str) -> Object:
    return {field: item[field] for field in fields if field in item}


def _account(gcloud: Gcloud) -> str:
    config = gcloud.read("config", "list")
    auth = config.get("auth", {})
    account = config.get("core", {}).get("account") or "given by the environment"
    if key_file := auth.get("credential_file_override"):
        account = f"of the key file {key_file}"
    acting = auth.get("impersonate_service_account")
    return f"{account}, acting as {acting}" if acting else account


def _clusters(gcloud: Gcloud) -> list[Object]:
    """Of every location, since Autopilot clusters are regional. Without masterAuth, which can hold a key."""
    done = gcloud.finished("container", "clusters", "list")
    if any("did not respond" in line and gcloud.zone in line for line in done.stderr.splitlines()):
        raise KubemeshError(f"Zone {gcloud.zone} did not answer, so its clusters are unknown. Try again later.")
    return [_only(cluster, *_CLUSTER_FIELDS) for cluster in parsed(done)]


def _quotas(gcloud: Gcloud, *command: str) -> Object:
    return {quota["metric"]: _only(quota, "limit", "usage") for quota in gcloud.read(*command).get("quotas", [])}


def _groups(gcloud: Gcloud) -> Object:
    """A pool tells only the size that it was made with."""
    return {
        group["name"]: {"wanted": group["targetSize"], "running": group.get("currentActions", {}).get("none", 0)}
        for group in gcloud.read("compute", "instance-groups", "managed", "list", f"--zones={gcloud.zone}")
    }


def _filestore(gcloud: Gcloud, wait: bool) -> Object | None:
    def look() -> Object | None:
        listed = gcloud.read("filestore", "instances", "list", f"--location={gcloud.zone}")
        return next((each for each in listed if each["name"].endswith(f"/{filestore_name(gcloud.cluster)}")), None)

    def settled(found: Object | None) -> bool:
        return not found or found["state"] not in ("CREATING", "DELETING")

    found = until(look, settled, deadline(gcloud.timeout) if wait else 0)
    if found and wait and not settled(found):
        raise _operations.in_progress(gcloud, [f"Filestore is {found['state']}"])
    return found


def _bindings(gcloud: Gcloud, *command: str) -> list[list[str]]:
    bindings = gcloud.read(*command).get("bindings", [])
    return [[each["role"], member] for each in bindings if "condition" not in each for member in each["members"]]


def _service_account(gcloud: Gcloud, name: str) -> Object | None:
    email = account_email(name, gcloud.project)
    account = next((each for each in gcloud.read("iam", "service-accounts", "list") if each["email"] == email), None)
    if not account:
        return None
    in_project = _bindings(gcloud, "projects", "get-iam-policy", gcloud.project)
    return {
        "description": account.get("description", ""),
        "roles": [role for role, member in in_project if member == f"serviceAccount:{email}"],
        "bindings": _bindings(gcloud, "iam", "service-accounts", "get-iam-policy", email),
    }


def _dashboards(gcloud: Gcloud) -> list[Object]:
    listed = gcloud.read("monitoring", "dashboards", "list")
    return [_only(board, "name", "displayName", "etag", "labels") for board in listed]


def _disks(gcloud: Gcloud) -> list[Object]:
    listed = gcloud.read("compute", "disks", "list", f"--zones={gcloud.zone}")
    return [_only(disk, "name", "sizeGb", "labels", "users", "description") for disk in listed]


def _node_range(gcloud: Gcloud, cluster: Object) -> str:
    __, project, __, region, __, name = cluster["networkConfig"]["subnetwork"].split("/")
    subnet = gcloud.read("compute", "networks", "subnets", "describe", name, f"--region={region}", project=project)
    return str(subnet["ipCidrRange"])


def observe(gcloud: Gcloud, parts: Sequence[str], machines: Sequence[str], gpus: Sequence[str], wait: bool) -> Object:
    """`wait` lets operations that are under way end first, so that what is seen is settled."""
    # Alone, so that one process renews the token, and a lack of credentials is reported once.
    apis = sorted(service["config"]["name"] for service in gcloud.read("services", "list", "--enabled"))
    enabled = {name.removesuffix(".googleapis.com") for name in apis}
    operations = _operations.unfinished(gcloud) if "container" in enabled else []
    if operations and wait:
        _operations.settle(gcloud, deadline(gcloud.timeout))

    def describe(kind: str, names: Sequence[str], *fields: str) -> Object:
        found = {name: gcloud.find("compute", kind, "describe", name, f"--zone={gcloud.zone}") for name in names}
        return {name: item and _only(item, "name", *fields) for name, item in found.items()}

    regional = ("compute", "regions", "describe", region_of(gcloud.zone))
    # Each with the part that it belongs to, and the APIs that it needs.
    reads: dict[str, tuple[str, str, Callable[[], Any]]] = {
        "clusters": ("", "container", lambda: _clusters(gcloud)),
        "groups": ("nodes", "compute", lambda: _groups(gcloud)),
        "machines": (
            "capacity",
            "compute",
            lambda: describe("machine-types", machines, "guestCpus", "memoryMb", "accelerators"),
        ),
        "gpus": ("capacity", "compute", lambda: describe("accelerator-types", gpus, "maximumCardsPerInstance")),
        "regional_quota": ("capacity", "compute", lambda: _quotas(gcloud, *regional)),
        "global_quota": ("capacity", "compute", lambda: _quotas(gcloud, "compute", "project-info", "describe")),
        "filestore": ("filestore", "file", lambda: _filestore(gcloud, wait)),
        "reader": ("monitoring", "iam cloudresourcemanager", lambda: _service_account(gcloud, READER)),
        "dashboards": ("monitoring", "monitoring", lambda: _dashboards(gcloud)),
        "disks": ("disks", "compute", lambda: _disks(gcloud)),
    }
    wanted = {
        name: read
        for name, (part, needed, read) in reads.items()
        if enabled.issuperset(needed.split()) and part in ("", *parts)
    }
    seen = _together({"account": functools.partial(_account, gcloud), **wanted})
    where = (gcloud.cluster, gcloud.zone)
    cluster: Object = next((each for each in seen.get("clusters", []) if (each["name"], each["location"]) == where), {})
    if "nodes" in parts and cluster.get("subnetwork"):
        seen["node_range"] = _node_range(gcloud, cluster)
    # Only then, so that a run needs no right to IAM otherwise.
    used = "used_account" in parts and NODES in cluster.get("resourceLabels", {})
    if (used or ("account" in parts and not cluster)) and enabled >= {"iam", "cloudresourcemanager"}:
        seen["node_account"] = _service_account(gcloud, NODES)
    return {**seen, "apis": apis, "operations": [] if wait else operations}
