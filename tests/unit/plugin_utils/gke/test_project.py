"""What the plan and the modules do to a project, through the gcloud stand-in."""

import json

import pytest
import yaml
from gcloud import container
from gke_project import Cloud, resolved

from ansible_collections.kubemesh.cluster.plugins.module_utils._base._errors import KubemeshError
from ansible_collections.kubemesh.cluster.plugins.modules import gke_kubeconfig
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._gke import _slurm as _gke_slurm
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._gke.project import _forecast, _maintenance
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._gke.project import _teardown as _gke_teardown

PLAIN = {"sunk_monitoring": False}
SUNK = {"sunk_chart_repo": "https://charts.example.com/sunk", "sunk_chart_version": "7.5.0"}
GPU = {**PLAIN, "gke_gpu_pools": [{}]}
BASE_APIS = [f"{name}.googleapis.com" for name in ("compute", "container", "cloudresourcemanager", "iam")]


@pytest.fixture
def bare(tmp_path, monkeypatch):
    return Cloud(tmp_path, monkeypatch)


@pytest.fixture
def cloud(bare):
    with bare.edit() as project:
        project["apis"] += BASE_APIS
        project["limits"]["GPUS_ALL_REGIONS"] = 4
    return bare


@pytest.fixture(scope="module")
def snapshots():
    return {}


@pytest.fixture
def built(cloud, snapshots):
    """The default cluster, with monitoring. It is built once."""
    if not snapshots:
        cloud.converge()
        with cloud.edit() as project:
            snapshots["built"] = json.dumps({**project, "calls": []})
    with cloud.edit() as project:
        project.update(json.loads(snapshots["built"]))
    return cloud


def steps(plan):
    return [step["what"] for step in plan.steps]


def test_a_bare_project_gets_a_forecast_that_names_the_account(bare):
    project = bare.observe(wait=False, **GPU)
    plan = bare.plan(**GPU)
    assert plan.text(project)[:15] == [
        "Account operator@example.com, project lab-project, cluster slurm in us-central1-a",
        "API server: none yet",
        f"1. enable {', '.join(BASE_APIS)}",
        "2. create the service account kubemesh-nodes",
        "3. grant roles/container.defaultNodeServiceAccount to kubemesh-nodes",
        "4. grant roles/artifactregistry.reader to kubemesh-nodes",
        "5. create the Standard cluster slurm, on the regular channel",
        "6. delete the pool default-pool, which GKE makes with every cluster",
        "7. create pool cpu-4: 2 x e2-standard-4",
        "8. create pool gpu: 1 x g2-standard-4",
        "Google will bill:",
        "- the cluster's management fee, by the hour",
        "- 20 GiB of SSD for Slurm's volumes",
        "- 2 x e2-standard-4, each with a disk of 100 GiB and a public address",
        "- 1 x g2-standard-4, each with a disk of 100 GiB and a public address",
    ]
    assert bare.mutations == []


def test_the_default_cluster_is_as_slurm_needs_it_and_a_second_run_only_reads(built):
    (cluster,) = built["clusters"]
    assert cluster["workloadIdentityConfig"] == {"workloadPool": "lab-project.svc.id.goog"}
    assert cluster["networkPolicy"]["enabled"] and list(built.pools) == ["cpu-4"]
    reader = "gmp-reader@lab-project.iam.gserviceaccount.com"
    nodes = "kubemesh-nodes@lab-project.iam.gserviceaccount.com"
    assert built.pools["cpu-4"]["serviceAccount"] == nodes
    assert built["bindings"] == [
        ["lab-project", "roles/container.defaultNodeServiceAccount", f"serviceAccount:{nodes}"],
        ["lab-project", "roles/artifactregistry.reader", f"serviceAccount:{nodes}"],
        ["lab-project", "roles/monitoring.viewer", f"serviceAccount:{reader}"],
        [reader, "roles/iam.workloadIdentityUser", "serviceAccount:lab-project.svc.id.goog[monitoring/default]"],
    ]
    titles = [board["displayName"] for board in built["dashboards"]]
    assert titles == ["Slurm cluster overview (slurm)", "Slurm jobs (slurm)"]
    assert steps(built.converge()) == built.mutations == []
    assert "must-not-be-shown" not in json.dumps(built.observe().seen)


def test_gpu_pools_get_drivers_and_the_gpus_of_their_machine(cloud):
    t4 = {"name": "t4", "machine_type": "n1-standard-4", "gpu_type": "nvidia-tesla-t4", "driver": "latest"}
    cloud.converge(**PLAIN, gke_gpu_pools=[{}, t4])
    found = [cloud.pools[name]["accelerators"][0] for name in ("gpu", "t4")]
    assert [(gpu["acceleratorType"], gpu["gpuDriverInstallationConfig"]["gpuDriverVersion"]) for gpu in found] == [
        ("nvidia-l4", "DEFAULT"),
        ("nvidia-tesla-t4", "LATEST"),
    ]
    assert steps(cloud.plan(**PLAIN, gke_gpu_pools=[{}, t4])) == []


@pytest.mark.parametrize(
    ("limits", "variables", "said"),
    [
        ({"CPUS": 7}, {}, "CPUS in us-central1 has 7 free (limit 7, in use 0), and the cluster needs 8 (cpu-4: 2 x 4)"),
        ({"CPUS_ALL_REGIONS": 4}, {}, "CPUS_ALL_REGIONS in all regions has 4 free"),
        ({"GPUS_ALL_REGIONS": 0}, GPU, "GPUS_ALL_REGIONS in all regions has 0 free"),
        ({"NVIDIA_L4_GPUS": 0}, GPU, "NVIDIA_L4_GPUS in us-central1 has 0 free"),
        ({}, {"gke_gpu_pools": [{"machine_type": "a2-highgpu-1g"}]}, "NVIDIA_A100_GPUS in us-central1"),
        ({"N2_CPUS": 8}, {"gke_cpu_pool": {"machine_type": "n2-standard-8"}}, "N2_CPUS in us-central1 has 8 free"),
        ({"SSD_TOTAL_GB": 200}, {}, "needs 220 (cpu-4: 2 x 100 + Slurm's volumes: 1 x 20)"),
        ({}, {"gke_cpu_pool": {"machine_type": "e2-huge"}}, "which us-central1-a does not offer"),
        ({}, {"gke_cpu_pool": {"machine_type": "g2-standard-4"}}, "Move it to gke_gpu_pools"),
        ({}, {"gke_gpu_pools": [{"machine_type": "e2-standard-4"}]}, "which has no GPU"),
        ({}, {"gke_gpu_pools": [{"gpus": 2}]}, "always has 1 x nvidia-l4"),
        ({}, {"gke_gpu_pools": [{"machine_type": "n1-standard-4", "gpu_type": "nvidia-k1"}]}, "with nvidia-k1, which"),
    ],
)
def test_what_the_project_cannot_hold_is_refused_before_anything_is_made(cloud, limits, variables, said):
    with cloud.edit() as project:
        project["limits"].update(limits)
    (problem,) = cloud.converge(**{**PLAIN, **variables}).refusals
    assert said in problem
    assert cloud.mutations == []


def test_a_quota_that_google_does_not_list_is_called_unchecked(cloud):
    with cloud.edit() as project:
        project["limits"]["GPUS_ALL_REGIONS"] = 8
    plan = cloud.plan(**PLAIN, gke_gpu_pools=[{"machine_type": "a3-highgpu-8g"}])
    assert plan.refusals == [] and "that quota is unchecked. 8 are needed" in plan.notes[0]


def test_a_quota_that_is_just_enough_serves_an_interrupted_run_too(cloud):
    with cloud.edit() as project:
        project["limits"]["CPUS"] = 8
    cloud.converge(stop_after=4, **PLAIN)
    assert list(cloud.pools) == ["default-pool"]
    assert cloud.converge(**PLAIN).refusals == []
    assert list(cloud.pools) == ["cpu-4"]


def test_a_run_that_stops_after_every_step_ends_with_no_step_taken_twice(cloud):
    whole = steps(cloud.converge(stop_after=0))
    assert [steps(cloud.converge(stop_after=1))[0] for _ in whole] == whole
    assert steps(cloud.plan()) == []


@pytest.mark.parametrize(
    ("fault", "variables", "advice"),
    [
        ({"config": {"core": {"project": "x"}}}, {}, "has no valid credentials. Run `gcloud auth login`"),
        ({"billing": False}, {}, "has no open billing account"),
        ({"denied": ["container.clusters.create"]}, {}, "(?s)is denied a permission.*container.clusters.create"),
        ({}, {"gke_project": "mistyped-id"}, "denied a permission in project mistyped-id, or there is no such project"),
        ({}, {"gke_zone": "us-central1-z"}, "There is no zone us-central1-z"),
        ({"sold_out": ["e2-standard-4"]}, {}, "has no such machines to spare"),
    ],
)
def test_googles_refusals_come_with_what_to_do(bare, fault, variables, advice):
    with bare.edit() as project:
        project.update(fault)
    with pytest.raises(KubemeshError, match=advice):
        bare.converge(**PLAIN, **variables)


def test_quota_lost_after_the_plan_is_named_and_the_empty_pool_is_made_again(built):
    project, plan = built.observe(**GPU), built.plan(**GPU)
    with built.edit() as edited:
        edited["limits"]["GPUS_ALL_REGIONS"] = 0
    with pytest.raises(KubemeshError, match=r"(?s)quota of project lab-project is exhausted.*GPUS_ALL_REGIONS"):
        built.take(project, plan.steps)
    with built.edit() as edited:
        edited["limits"]["GPUS_ALL_REGIONS"] = 1
    assert [what.split(",")[0] for what in steps(built.converge(**GPU))] == [
        "delete pool gpu",
        "create pool gpu: 1 x g2-standard-4 with 1 x nvidia-l4",
    ]
    assert steps(built.plan(**GPU)) == []


def test_an_operation_that_outlasts_the_timeout_is_named_and_the_next_run_resumes(cloud):
    with cloud.edit() as project:
        project["held"] = ["CREATE_CLUSTER"]
    for _ in range(2):
        with pytest.raises(KubemeshError, match=r"still in progress .* CREATE_CLUSTER \(operation-1\)"):
            cloud.converge(**PLAIN, gke_timeout=1)
    assert cloud.observe(wait=False, **PLAIN).seen["operations"] == ["CREATE_CLUSTER (operation-1)"]
    with cloud.edit() as project:
        project["held"] = []
    cloud.converge(**PLAIN)
    assert [argv[1:3] for argv in cloud.mutations].count(["clusters", "create"]) == 1
    assert list(cloud.pools) == ["cpu-4"]


def test_a_busy_cluster_and_a_new_account_that_is_not_yet_known_are_waited_for(cloud):
    with cloud.edit() as project:
        project["errors"] = {
            "container node-pools create": [
                "ResponseError: code=400, message=Cluster is running incompatible operation x"
            ],
            "projects add-iam-policy-binding": ["INVALID_ARGUMENT: Service account gmp-reader@x does not exist."],
        }
    cloud.converge()
    assert not any(cloud["errors"].values()) and steps(cloud.plan()) == []


def test_an_operation_on_another_cluster_is_not_waited_for(built):
    with built.edit() as project:
        project["held"] = ["UPGRADE_MASTER"]
        container.start(project, "UPGRADE_MASTER", {"name": "slurm-2", "location": "us-central1-a"})
    assert steps(built.plan(gke_timeout=1)) == []


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"autopilot": {"enabled": True}, "location": "us-central1"}, "Autopilot forbids the privileged pods"),
        ({"location": "us-central1-b"}, "Set gke_zone to us-central1-b"),
        ({"status": "ERROR", "statusMessage": "No addresses."}, "has failed: No addresses. Delete it with"),
        ({"workloadIdentityConfig": {}}, "clusters update slurm --workload-pool=lab-project.svc.id.goog"),
    ],
)
def test_a_cluster_that_cannot_be_used_is_refused_with_the_reason(built, change, said):
    with built.edit() as project:
        project["clusters"][0].update(change)
    (problem,) = built.converge().refusals
    assert said in problem and built.mutations == []


def test_a_cluster_that_leaves_the_nfs_server_open_is_pointed_out(built):
    with built.edit() as project:
        del project["clusters"][0]["networkPolicy"]
    assert "any pod can read and write all of /home" in built.plan().notes[0]
    assert built.plan(sunk_home_nfs="203.0.113.5:/home").notes == []


def test_a_pool_grows_and_is_never_shrunk_replaced_or_deleted(built):
    assert steps(built.converge(gke_cpu_pool={"nodes": 3})) == ["grow pool cpu-4 from 2 to 3 nodes"]
    smaller = built.plan(gke_cpu_pool={"nodes": 1})
    assert steps(smaller) == [] and "keeps its 3 nodes" in smaller.notes[0]
    assert "would replace its nodes" in built.plan(gke_cpu_pool={"machine_type": "e2-medium"}).refusals[0]
    renamed = built.plan(gke_cpu_pool={"name": "new", "nodes": 1})
    assert (
        steps(renamed) == ["create pool new: 1 x e2-standard-4"]
        and "cpu-4 is no longer in the variables" in renamed.notes[0]
    )


def test_a_system_pool_taints_the_cpu_pool_and_keeps_the_users_taints(built):
    own = {"key": "team", "value": "a", "effect": "PREFER_NO_SCHEDULE"}
    with built.edit() as project:
        project["clusters"][0]["nodePools"][0]["config"]["taints"] = [own]
    assert steps(built.converge(gke_system_pool=True))[0] == "create pool system: 2 x e2-standard-4"
    assert "taints" not in built.pools["system"]
    assert [taint["key"] for taint in built.pools["cpu-4"]["taints"]] == ["team", "kubemesh.cluster/compute"]
    built.converge()
    assert built.pools["cpu-4"]["taints"] == [own]


def test_filestore_is_made_grown_and_handed_to_slurm(built):
    built.converge(gke_filestore=True)
    platform = _gke_slurm.platform(built.observe("result", gke_filestore=True))
    assert (platform["defaults"]["sunk_home_nfs"], platform["nfs_clients"]) == ("198.18.4.2:/home", ["198.18.3.0/24"])
    built.converge(gke_filestore={"size_gb": 2048})
    assert steps(built.plan(gke_filestore=True)) == []
    assert built["filestores"][0]["fileShares"][0]["capacityGb"] == "2048"
    assert "which cannot change" in built.plan(gke_filestore={"tier": "ZONAL"}).refusals[0]


def test_dashboards_follow_the_cluster_and_the_users_own_are_left_alone(built):
    theirs = {"name": "projects/1234/dashboards/own", "displayName": "Slurm jobs (slurm)", "etag": "1"}
    with built.edit() as project:
        project["dashboards"].append(theirs)
    assert steps(built.converge(gke_gpu_pools=[{"nodes": 0}]))[1:] == [
        'update the dashboard "Slurm cluster overview (slurm)"',
        'create the dashboard "Slurm GPUs (slurm)"',
    ]
    assert steps(built.converge())[-1] == 'delete the dashboard "Slurm GPUs (slurm)"'
    assert theirs in built["dashboards"] and len(built["dashboards"]) == 3


def test_without_monitoring_no_permission_for_it_is_needed(built):
    with built.edit() as project:
        project["denied"] = ["iam.serviceAccounts.list", "monitoring.dashboards.list"]
    assert steps(built.plan(**PLAIN)) == []


def test_the_kubeconfig_is_a_file_of_its_own(built, run_module, tmp_path):
    path = tmp_path / ".kube/slurm.yaml"
    args = {"target": built.observe("result").settings.target, "path": str(path)}
    assert run_module(gke_kubeconfig, args, check_mode=True)["changed"] and not path.exists()
    assert [run_module(gke_kubeconfig, args)["changed"] for _ in range(2)] == [True, False]
    assert yaml.safe_load(path.read_text())["current-context"] == "gke_lab-project_us-central1-a_slurm"
    assert (list(path.parent.iterdir()), path.stat().st_mode & 0o777) == ([path], 0o600)


def test_teardown_deletes_what_was_made_and_keeps_the_data(built):
    built.converge(gke_filestore=True)
    claim = {"kubernetes.io/created-for/pvc/namespace": "slurm", "kubernetes.io/created-for/pvc/name": "slurm-nfs"}
    with built.edit() as project:
        project["config"]["container"]["cluster"] = "slurm"
        project["disks"] = [
            {"name": name, "sizeGb": "10", "description": json.dumps(claim), "labels": {"goog-k8s-cluster-name": owner}}
            for name, owner in (("pvc-1", "slurm"), ("pvc-2", "another"))
        ] + [{"name": "by-hand", "sizeGb": "10", "description": "My disk"}]
    built.teardown()
    assert [built[kind] for kind in ("clusters", "accounts", "bindings", "dashboards")] == [[]] * 4
    assert built["config"]["container"] == {"cluster": "slurm"}
    _, disk, filestore = _gke_teardown.left_behind(built.observe("remains"))
    assert disk.startswith("Disk of slurm/slurm-nfs, 10 GiB: gcloud compute disks delete pvc-1 ")
    assert "slurm-home, 1024 GiB" in filestore
    assert steps(built.teardown()) == []
    built.teardown(gke_teardown_filestore=True)
    assert built["filestores"] == []


def test_teardown_leaves_what_another_cluster_uses(built):
    second = {"gke_cluster_name": "second", "gke_cpu_pool": {"nodes": 1}}
    built.converge(**second)
    reader, nodes = built.teardown().notes
    assert "gmp-reader stays" in reader and "kubemesh-nodes stays" in nodes
    assert steps(built.plan(**second)) == []


@pytest.mark.parametrize("change", [{"resourceLabels": {}}, {"location": "us-central1-b"}])
def test_teardown_refuses_a_cluster_of_somebody_elses_or_in_another_zone(built, change):
    with built.edit() as project:
        project["clusters"][0].update(change)
    assert len(built.teardown().refusals) == 1
    assert built.mutations == []


@pytest.fixture
def released(built):
    """The cluster as the first release made it."""
    with built.edit() as project:
        cluster = project["clusters"][0]
        cluster.update(maintenancePolicy={}, subnetwork="default")
        del cluster["resourceLabels"]["kubemesh-nodes"]
        cluster["nodePools"][0]["config"]["serviceAccount"] = "default"
    return built


def test_a_cluster_of_an_earlier_release_is_left_as_it_is_and_its_risks_are_named(released):
    plan = released.plan(**SUNK)
    assert [what for what in steps(plan) if "dashboard" not in what] == []
    assert plan.notes == ["Any other machine in the subnet default can read and write all of /home."]
    assert "at any hour, and that kills their running jobs" in _maintenance.warning(released.observe())
    released.converge(gke_gpu_pools=[{}])
    assert released.pools["gpu"]["serviceAccount"] == "default"


def test_a_new_cluster_has_a_window_and_a_subnet_of_its_own_and_both_settings_are_reconciled(built):
    def policy():
        return built["clusters"][0]["maintenancePolicy"]["window"]

    assert built["clusters"][0]["subnetwork"] == "slurm-us-central1-a"
    assert policy()["recurringWindow"]["recurrence"] == "FREQ=WEEKLY;BYDAY=SA"
    window = {"gke_maintenance_window": {"days": ["Sun", "wednesday"], "start": "22:00", "hours": 6}}
    built.converge(**window, gke_hold_node_upgrades=True)
    assert policy()["recurringWindow"] == {
        "window": {"startTime": "2024-01-03T22:00:00Z", "endTime": "2024-01-04T04:00:00Z"},
        "recurrence": "FREQ=WEEKLY;BYDAY=WE,SU",
    }
    (exclusion,) = policy()["maintenanceExclusions"].values()
    assert exclusion["maintenanceExclusionOptions"]["scope"] == "NO_MINOR_OR_NODE_UPGRADES"
    assert steps(built.converge(**window)) == ["let GKE upgrade nodes again"]
    assert policy()["maintenanceExclusions"] == {}


def exported_to(cloud):
    return [
        each for export in cloud["filestores"][0]["fileShares"][0]["nfsExportOptions"] for each in export["ipRanges"]
    ]


def test_filestore_is_never_open_to_more_than_the_nodes_and_the_named_clients(cloud):
    plan = cloud.converge(**PLAIN, gke_filestore=True)
    assert "1024 GiB of Filestore (BASIC_HDD), used or not" in plan.billed
    assert exported_to(cloud) == ["198.18.3.0/24"]
    assert [argv[2] for argv in cloud.mutations if argv[0] == "filestore"] == ["create"]

    with cloud.edit() as project:  # as the first release made it
        del project["filestores"][0]["fileShares"][0]["nfsExportOptions"]
    assert steps(cloud.converge(**PLAIN, gke_filestore=True)) == [
        "let only 198.18.3.0/24 mount the Filestore instance slurm-home"
    ]
    cloud.converge(**PLAIN, gke_filestore={"clients": "192.0.2.7"})
    assert exported_to(cloud) == ["198.18.3.0/24", "192.0.2.7/32"]
    plan = cloud.plan(**PLAIN, gke_filestore=True)
    assert steps(plan) == [] and "192.0.2.7/32 can mount slurm-home too" in plan.notes[0]


def test_a_new_sunk_cluster_gets_a_system_pool_and_keeps_it(cloud):
    assert "create pool system" not in str(steps(cloud.plan(**PLAIN, **SUNK, gke_system_pool=False)))
    cloud.converge(stop_after=5, **PLAIN, **SUNK)
    cloud.converge(**PLAIN, **SUNK)
    assert list(cloud.pools) == ["system", "cpu-4"] and cloud.pools["cpu-4"]["taints"]
    assert cloud.pools["system"]["serviceAccount"].startswith("kubemesh-nodes@")
    project = cloud.observe("result", **PLAIN, **SUNK)
    assert list(_gke_slurm.platform(project)["defaults"]["sunk_control_selector"].values()) == ["system"]


@pytest.mark.parametrize(
    ("variables", "user", "said"),
    [
        ({"sunk_profile": "production"}, True, "leaves jobs no memory"),
        ({}, False, "no public key in ~/.ssh"),
        ({**GPU, "gke_filestore": True}, True, None),
        ({**SUNK, **GPU}, True, None),
        ({"sunk_profile": "production", "gke_cpu_pool": {"machine_type": "e2-standard-16", "nodes": 4}}, True, None),
    ],
)
def test_what_slurm_would_refuse_is_known_before_a_node_is_billed(cloud, variables, user, said):
    project = cloud.observe(**variables)
    found = list(_forecast.problems(project, resolved(**variables)[1], {"name": "ada"} if user else None))
    assert [said in text for text in found] == [True] * bool(said), found


def test_another_driver_is_not_ignored_and_a_pool_that_cannot_fill_is_not_waited_for(built):
    built.converge(gke_gpu_pools=[{}])
    assert "gpu-driver-version=latest`" in built.plan(gke_gpu_pools=[{"driver": "latest"}]).notes[0]
    with built.edit() as project:
        project["clusters"][0]["nodePools"][0].update(status="RUNNING_WITH_ERROR", statusMessage="Out of stock.")
        next(iter(project["groups"].values()))["running"] = 1
    assert "has failed, with 1 of 2 nodes: Out of stock" in built.plan().refusals[0]
