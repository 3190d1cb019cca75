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
    client: str


class Platform(TypedDict):
    """What a role such as `gke` knows about its clusters."""

    defaults: Vars  # they lie under the user's own variables
    driver_dir: str
    own_monitoring: bool
    cloud_balancer: bool
    system_namespaces: list[str]
    nfs_clients: list[str]


class Settings(TypedDict):
    """Holds secrets."""

    platform: Platform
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
    sunk_node_groups: list[NodeGroup]
    sunk_reserved_memory: str
    sunk_control_selector: dict[str, str]
    sunk_storage_class: str | None
    sunk_home_size: str | None
    sunk_home_nfs: str | None
    sunk_home_claim: str | None
    sunk_database: Database | None
    sunk_users: list[User] | None
    sunk_ldap: Ldap | None
    sunk_login_service: str
    sunk_monitoring: bool
    sunk_pyxis: bool
    sunk_infiniband_resource: str | None
    sunk_topology: bool
    sunk_topology_label: str
    sunk_health_checks: bool
    sunk_skypilot_config: str | None
    sunk_patch_workloads: list[str]
    sunk_test_jobs: bool
    sunk_timeout: int
    sunk_drain_timeout: int
    sunk_kill_jobs: bool
    sunk_confirm: str | None
    sunk_remove_data: bool
