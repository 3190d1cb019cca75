"""The form of our record of a Slurm, which the cluster keeps in a ConfigMap."""

from __future__ import annotations

from typing import TypedDict

from .._base._data import Object


class User(TypedDict, total=False):
    """`name`, `ssh_keys`, `account` and `admin` are always there."""

    name: str
    ssh_keys: list[str]
    uid: int
    account: str  # the default one
    admin: bool
    accounts: list[str]  # the others
    qos: list[str]  # the default one first
    max_gpus: int
    groups: dict[str, int]  # with their gids
    sudo: bool
    shell: str


_Storage = TypedDict("_Storage", {"class": str, "sizes": dict[str, str], "profile": str})


class Storage(_Storage, total=False):  # pylint: disable=inherit-non-class  # it is one
    home_class: str  # where it is not `class`
    home_generation: int  # each move of /home adds one, and ends the names of its objects
    home_on_servers: bool


class Move(TypedDict):
    """Where /home was, until a move is finished."""

    home: str
    storage: Storage
    begun: bool  # the new place was seen empty, so what it holds is our copy


class Owned(TypedDict):
    """What we set of a QOS, an account, a user or an association. Its other fields are the administrator's."""

    fields: dict[str, str]
    made: bool


class Restore(TypedDict):
    backup: str
    claims: dict[str, str]  # by the archive that goes into each
    saved: bool  # what it replaces is in a backup of its own


class OwnRelease(TypedDict):
    name: str
    namespace: str
    verify: bool


class RecordedGroup(TypedDict, total=False):
    """Only `memory` may be missing."""

    nodes: list[str]
    gpus: int
    gres: str
    memory: int  # MiB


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
    # What gke.yml supplied, in the form of the settings' Platform. None where sunk.yml put Slurm on GKE.
    # Missing on other clusters, and where an earlier release wrote the record.
    platform: Object | None
    topology: bool
    releases: dict[str, OwnRelease]
    objects: list[str]  # paths
    groups: dict[str, RecordedGroup]
    site_directory: bool
    users: dict[str, User]
    leaving: list[str]  # users who were removed while they had jobs
    # By qos/NAME, account/NAME, user/NAME and user/NAME/ACCOUNT.
    accounting: dict[str, Owned]
    retired: dict[str, Owned]  # what the inventory no longer has, until it is undone
    enforce_limits: bool | None
    partitions: list[str]
    home_claim: str  # empty where raw values mount another volume
    mounts: list[str]
    moved_from: Move | None
    login_address: str | None
    switches: dict[str, str]  # by node, where we write SUNK's topology
    restoring: Restore | None
    metrics: list[MetricsProbe]
    reverted: dict[str, str]  # workloads that lost the lock toleration again, with the Kubernetes version of the time
    unfinished: bool
    removed: bool
