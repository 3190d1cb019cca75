"""From the wanted cluster and what the project holds, to gcloud's steps or to refusals."""

from __future__ import annotations

from ...module_utils._base._data import Object
from ...module_utils._gke._observe import filestore_name
from . import _monitoring, _pools
from ._settings import AUTOPILOT, Settings
from ._slurm import SHARE
from ._state import LABELS_FLAG, Plan, Project, is_ours, trouble


def missing_apis(project: Project) -> list[str]:
    names = ["compute", "container", *(["file"] if project.settings["gke_filestore"] else [])]
    if project.settings.slurm["monitoring"]:
        names += ["cloudresourcemanager", "iam", "iamcredentials", "monitoring"]
    return [api for name in names if (api := f"{name}.googleapis.com") not in project.seen["apis"]]


def to_observe(settings: Settings) -> Object:
    """The arguments of the module gke_observe, with the parts for each time that it runs."""
    filestore = ["filestore"] if settings["gke_filestore"] else []
    monitoring = ["monitoring"] if settings.slurm["monitoring"] else []
    return {
        "machine_types": sorted({pool.machine_type for pool in settings.pools}),
        "gpu_types": sorted({pool.gpu_type for pool in settings.pools if pool.gpu_type}),
        "parts": {
            "plan": ["nodes", "capacity", *filestore, *monitoring],
            "result": ["nodes", *filestore],
            "teardown": ["filestore", *monitoring],
            "remains": ["disks", "filestore"],
        },
    }


def _create_cluster(plan: Plan, settings: Settings) -> None:
    first = settings.pools[0]
    plan.add(
        f"create the Standard cluster {settings.cluster}, on the {settings['gke_release_channel']} channel",
        *("container", "clusters", "create", settings.cluster, LABELS_FLAG),
        f"--release-channel={settings['gke_release_channel']}",
        f"--workload-pool={settings.project}.svc.id.goog",
        f"--network={settings['gke_network']}",
        *([f"--subnetwork={settings['gke_subnetwork']}"] if settings["gke_subnetwork"] else []),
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


def _plan_filestore(plan: Plan, project: Project) -> None:
    settings, present = project.settings, project.seen.get("filestore")
    name, tier, size = (
        filestore_name(settings.cluster),
        *(settings["gke_filestore"][key] for key in ("tier", "size_gb")),
    )
    command, location = ("filestore", "instances"), f"--location={settings.zone}"
    if not present:
        network = project.cluster.get("network") or settings["gke_network"]
        flags = (
            f"--tier={tier}",
            f"--file-share=name={SHARE},capacity={size}GB",
            f"--network=name={network}",
            LABELS_FLAG,
        )
        plan.add(
            f"create the Filestore instance {name}: {size} GiB, {tier}", *command, "create", name, location, *flags
        )
        return
    share = present["fileShares"][0]
    if present["state"] in ("ERROR", "SUSPENDED"):
        plan.refusals.append(f"The Filestore instance {name} is in state {present['state']}: {trouble(present)}.")
    elif present["tier"] != tier:
        plan.refusals.append(
            f"gke_filestore has tier {tier}, and the instance {name} is {present['tier']}, which cannot change. "
            "Use that."
        )
    elif int(share["capacityGb"]) < size:
        flag = f"--file-share=name={share['name']},capacity={size}GB"
        plan.add(f"grow the Filestore instance {name} to {size} GiB", *command, "update", name, location, flag)


def _nfs_note(cluster: Object) -> list[str]:
    """For a cluster made elsewhere. A network policy is what closes the NFS server to all but the nodes."""
    fix = "Set gke_filestore: true, or sunk_home_nfs."
    if cluster.get("networkConfig", {}).get("datapathProvider") == "ADVANCED_DATAPATH":
        return [f"Dataplane V2 may not match nodes by address, and so keep them from the NFS server for /home. {fix}"]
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
        _create_cluster(made, settings)
    elif cluster["status"] == "DEGRADED":
        made.notes.append(f"Cluster {settings.cluster} is degraded: {trouble(cluster)}")
    if cluster and settings.slurm["own_nfs"]:
        made.notes += _nfs_note(cluster)
    _pools.plan_pools(made, project)
    if settings["gke_filestore"]:
        _plan_filestore(made, project)
    if settings.slurm["monitoring"]:
        if cluster:
            _monitoring.check_cluster(made, project)
        _monitoring.plan_reader(made, project)
        _monitoring.plan_dashboards(made, project, _monitoring.dashboards(project))
    return made
