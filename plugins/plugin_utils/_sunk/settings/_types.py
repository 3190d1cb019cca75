"""The form of Slurm's settings. A test holds it to the role's argument specs."""

from __future__ import annotations

from typing import TypedDict

from ....module_utils._base._data import Values, Vars
from ....module_utils._slurm._record import User


class NodeGroup(TypedDict, total=False):
    name: str
    nodes: list[str]
    selector: dict[str, str]
    cpu: int
    memory: str
    gpus: int
    gpu_type: str


class Database(TypedDict):
    host: str
    port: int
    name: str
    user: str
    password: str


class Ldap(TypedDict, total=False):
    uri: str
    base: str
    bind_dn: str
    password: str
    schema: str
    start_tls: bool
    ca_file: str  # its text
    group: str
    group_dn: str
    everyone: bool
    client: str


class Partition(TypedDict, total=False):
    name: str
    groups: list[str]
    max_time: str
    default: bool
    accounts: list[str]
    qos: list[str]
    priority: int


class Account(TypedDict, total=False):
    name: str
    parent: str
    fair_share: int
    qos: list[str]
    max_time: str
    max_jobs: int
    max_gpus: int


class Qos(TypedDict, total=False):
    name: str
    priority: int
    preempt: list[str]
    when_preempted: str
    max_time: str
    max_jobs: int
    max_gpus: int


class Mount(TypedDict, total=False):
    path: str
    nfs: str
    claim: str
    host_path: str
    read_only: bool


class Platform(TypedDict):
    """What a role such as `gke` knows about its clusters."""

    defaults: Vars  # they lie under the user's own variables
    driver_dir: str  # in a pod with a GPU
    host_driver_dir: str
    own_monitoring: bool
    cloud_balancer: bool
    system_namespaces: list[str]
    nfs_clients: list[str]


class Settings(TypedDict):
    """Holds secrets."""

    platform: Platform
    given: list[str]  # the variables that the user set, which a platform's defaults do not replace
    hosts: dict[str, list[str]]  # for each compute host, what may tell its Node
    members: list[str]  # the inventory's hosts, when Slurm is for their RKE2 cluster
    sunk_backend: str
    sunk_profile: str
    sunk_kubeconfig: str | None
    sunk_context: str | None
    sunk_nodes_group: str
    sunk_cluster_name: str
    sunk_namespace: str
    sunk_chart_repo: str | None
    sunk_chart_repo_username: str | None
    sunk_chart_repo_password: str | None
    sunk_chart_version: str | None
    sunk_generation: int | None
    sunk_chart_mirror: str | None
    sunk_chart_versions: dict[str, str]
    sunk_chart_values: dict[str, Values]
    sunk_images: dict[str, str]
    sunk_image_pull_secrets: list[str]
    sunk_startup_scripts: dict[str, str]
    sunk_node_groups: list[NodeGroup]
    sunk_cgroups: bool
    sunk_device_plugin: bool
    sunk_reserved_memory: str
    sunk_control_selector: dict[str, str]
    sunk_storage_class: str | None
    sunk_home_size: str | None
    sunk_home_nfs: str | None
    sunk_home_claim: str | None
    sunk_home_storage_class: str | None
    sunk_home_move: str | None
    sunk_mounts: list[Mount]
    sunk_database: Database | None
    sunk_users: list[User] | None
    sunk_ldap: Ldap | None
    sunk_authentik: bool
    sunk_login_service: str
    sunk_login_address: str | None
    sunk_partitions: list[Partition]
    sunk_accounts: list[Account]  # parents first
    sunk_qos: list[Qos]
    sunk_enforce_limits: bool | None
    sunk_slurm_conf: dict[str, str]
    sunk_prolog: str | None
    sunk_epilog: str | None
    sunk_monitoring: bool
    sunk_grafana: bool
    sunk_gpu_metrics: bool
    sunk_gpu_check: bool
    sunk_pyxis: bool
    sunk_infiniband_resource: str | None
    sunk_topology: bool
    sunk_topology_label: str | None
    sunk_health_checks: bool
    sunk_skypilot_config: str | None
    sunk_patch_workloads: list[str]
    sunk_test_jobs: bool
    sunk_timeout: int
    sunk_drain_timeout: int
    sunk_kill_jobs: bool
    sunk_copy_timeout: int
    sunk_confirm: str | None
    sunk_remove_data: bool
    sunk_backup_dir: str
    sunk_backup_mount: str | None
    sunk_backup_home: bool
    sunk_backup_keep: int
    sunk_restore_backup: str | None
    sunk_acceptance_user: str | None
    sunk_acceptance_image: str | None
    sunk_acceptance_nccl_image: str | None
