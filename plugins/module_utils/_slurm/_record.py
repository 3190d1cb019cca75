"""The form of our record of a Slurm, which the cluster keeps in a ConfigMap."""

from __future__ import annotations

from typing import TypedDict


class User(TypedDict, total=False):
    """Only `uid` may be missing."""

    name: str
    ssh_keys: list[str]
    uid: int
    account: str
    admin: bool


Storage = TypedDict("Storage", {"class": str, "sizes": dict[str, str], "profile": str})


class OwnRelease(TypedDict):
    name: str
    namespace: str
    verify: bool


class RecordedGroup(TypedDict):
    nodes: list[str]
    gpus: int
    gres: str


class MetricsProbe(TypedDict):
    namespace: str
    selector: str
    port: int
    path: str
    metric: str


class Record(TypedDict, total=False):
    """Empty where there is none. With a part of the keys, it is a change to one."""

    format: int
    backend: str
    generation: int | None
    namespace: str
    cluster_name: str
    home: str
    database: str
    storage: Storage
    topology: bool
    releases: dict[str, OwnRelease]
    objects: list[str]  # paths
    groups: dict[str, RecordedGroup]
    site_directory: bool
    users: dict[str, User]
    leaving: list[str]  # users who were removed while they had jobs
    metrics: list[MetricsProbe]
    reverted: dict[str, str]  # workloads that lost the lock toleration again, with the Kubernetes version of the time
    unfinished: bool
    removed: bool
