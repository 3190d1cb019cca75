"""From the wanted cluster and what the project holds, to gcloud's steps or to refusals."""

from __future__ import annotations

from ....module_utils._base._data import Object
from ....module_utils._gke._observe import NODES
from .._settings import AUTOPILOT, SYSTEM_POOL, Settings
from .._state import DEFAULT_SYSTEM_POOL, LABELS_FLAG, Plan, Project, Step, is_ours, trouble
from . import _accounts, _filestore, _maintenance, _monitoring, _pools


def missing_apis(project: Project) -> list[str]:
    names = ["compute", "container", *(["file"] if project.settings["gke_filestore"] else [])]
    if project.settings.slurm["monitoring"]:
        names += ["cloudresourcemanager", "iam", "iamcredentials", "monitoring"]
    elif _accounts.makes_one(project):
        names += ["cloudresourcemanager", "iam"]
    return [api for name in names if (api := f"{name}.googleapis.com") not in project.seen["apis"]]


def to_observe(settings: Settings) -> Object:
    """The arguments of the module gke_observe, with the parts for each time that it runs."""
    filestore = ["filestore"] if settings["gke_filestore"] else []
    monitoring = ["monitoring"] if settings.slurm["monitoring"] else []
    account = [] if settings["gke_node_service_account"] else ["account"]
    system = [SYSTEM_POOL["machine_type"]] * settings.may_default_system_pool
    return {
        "machine_types": sorted({*system, *(pool.machine_type for pool in settings.pools)}),
        "gpu_types": sorted({pool.gpu_type for pool in settings.pools if pool.gpu_type}),
        "parts": {
            "plan": ["nodes", "capacity", *filestore, *monitoring, *account],
            "result": ["nodes", *filestore],
            "teardown": ["filestore", "used_account", *monitoring],
            "remains": ["disks", "filestore"],
        },
    }


def _own_subnet(settings: Settings) -> str:
    return f"{settings.cluster}-{settings.zone}"


def _create_cluster(plan: Plan, project: Project) -> None:
    settings = project.settings
    first, defaulted = settings.pools[0], settings["gke_system_pool"] and "gke_system_pool" not in settings.given
    marks = [DEFAULT_SYSTEM_POOL] * bool(defaulted) + [NODES] * _accounts.makes_one(project)
    # /home is open to the nodes' whole subnet, so no other machine is to be in it. GKE deletes it with the cluster.
    subnet = f"--create-subnetwork=name={_own_subnet(settings)}"
    plan.billed.append("the cluster's management fee, by the hour")
    plan.billed += [f"{size} GiB of SSD for Slurm's volumes" for size in [settings.slurm["volumes_gb"]] if size]
    plan.billed += ["the metrics that Managed Prometheus collects"] * settings.slurm["monitoring"]
    plan.billed += ["a load balancer for the login pod"] * settings.slurm["balancer"]
    plan.add(
        f"create the Standard cluster {settings.cluster}, on the {settings['gke_release_channel']} channel",
        *("container", "clusters", "create", settings.cluster, LABELS_FLAG + "".join(f",{m}=true" for m in marks)),
        *_accounts.flags(project),
        *_maintenance.creation_flags(project),
        f"--release-channel={settings['gke_release_channel']}",
        f"--workload-pool={settings.project}.svc.id.goog",
        f"--network={settings['gke_network']}",
        f"--subnetwork={settings['gke_subnetwork']}" if settings["gke_subnetwork"] else subnet,
        "--enable-ip-alias",
        # Policies close the NFS server to other pods, and GKE ignores them by default.
        "--enable-network-policy",
        # Leaves out GKE's own DCGM exporter, which is on by default.
        *("--enable-managed-prometheus", "--monitoring=SYSTEM"),
        *("--num-nodes=1", f"--machine-type={first.machine_type}", f"--disk-size={first.disk_gb}"),
        f"--node-labels={_pools.PLACEHOLDER_LABEL}=true",
        operation="CREATE_CLUSTER",
    )


def _unusable(project: Project) -> str:
    name, cluster = project.settings.cluster, project.cluster or next(iter(project.namesakes), {})
    if cluster.get("autopilot", {}).get("enabled"):
        return f"Cluster {name} is an Autopilot cluster, and {AUTOPILOT}. Choose another gke_cluster_name."
    if cluster and not project.cluster:
        zonal = cluster["location"].count("-") == 2
        fix = f"Set gke_zone to {cluster['location']} to use it" if zonal else "Only zonal clusters are supported"
        return (
            f"Cluster {name} is in {cluster['location']}, and gke_zone is {project.settings.zone}. "
            f"{fix}. For a second cluster, choose another gke_cluster_name."
        )
    if cluster.get("status") == "ERROR":
        fix = (
            " Delete it with playbooks/gke_teardown.yml, and run again."
            if is_ours(cluster.get("resourceLabels"))
            else ""
        )
        return f"Cluster {name} has failed: {trouble(cluster)}.{fix}"
    return ""


def _nfs_note(cluster: Object) -> list[str]:
    """For a cluster made elsewhere. A network policy is what closes the NFS server to all but the nodes."""
    fix = "Set gke_filestore: true, or sunk_home_nfs."
    if cluster.get("networkConfig", {}).get("datapathProvider") == "ADVANCED_DATAPATH":
        return [f"With Dataplane V2, a network policy may block the nodes from the NFS server for /home. {fix}"]
    if not cluster.get("networkPolicy", {}).get("enabled"):
        return ["This cluster enforces no network policy, so any pod can read and write all of /home."]
    return []


def plan(project: Project) -> Plan:
    """With an API to enable, that is the first step, and the others are a forecast."""
    made, settings, cluster = Plan(), project.settings, project.cluster
    if problem := _unusable(project):
        return Plan(refusals=[problem])
    if apis := missing_apis(project):
        made.add(f"enable {', '.join(apis)}", "services", "enable", *apis)
    if "machines" not in project.seen:
        made.notes.append("Machine types and quotas are checked once the APIs are enabled, before anything is created.")
    if not cluster:
        _accounts.plan(made, project)
        _create_cluster(made, project)
    elif cluster["status"] == "DEGRADED":
        made.notes.append(f"Cluster {settings.cluster} is degraded: {trouble(cluster)}")
    if cluster and settings.slurm["own_nfs"]:
        made.notes += _nfs_note(cluster)
    _maintenance.plan(made, project)
    _pools.plan_pools(made, project)
    if settings["gke_filestore"]:
        _filestore.plan(made, project)
    if settings.slurm["monitoring"]:
        if cluster:
            _monitoring.check_cluster(made, project)
        _monitoring.plan_reader(made, project)
        _monitoring.plan_dashboards(made, project, _monitoring.dashboards(project))
    subnet = cluster.get("subnetwork") or settings["gke_subnetwork"] or _own_subnet(settings)
    if subnet != _own_subnet(settings) and (settings.slurm["own_nfs"] or settings["gke_filestore"]):
        made.notes.append(f"Any other machine in the subnet {subnet} can read and write all of /home.")
    if not cluster:
        made.notes.append(_maintenance.warning(project))
    return made


def due(project: Project, made: Plan) -> tuple[list[Step], bool]:
    """The steps to take now, and whether the project must then be read and planned again."""
    if missing_apis(project):
        return made.steps[:1], True  # the others were planned with no sight of the quotas
    steps = [step for step in made.steps if step["argv"]]
    return steps, len(steps) < len(made.steps)
