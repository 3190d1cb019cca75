"""The gke_* variables, and what they mean for Slurm."""

import pytest
from gke_project import resolved
from slurm_planning import Cluster

from ansible_collections.kubemesh.cluster.plugins.plugin_utils._gke import _settings as _gke_settings
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._gke import _slurm as _gke_slurm
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._gke._state import Project
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._gke.project import _teardown as _gke_teardown
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._sunk.plan import _plan

POOL = "cloud.google.com/gke-nodepool"


@pytest.mark.parametrize(
    ("variables", "said"),
    [
        ({"gke_project": ""}, "gke_project is not set"),
        ({"gke_project": 123456789012}, "not its name or number"),
        ({"gke_zone": "us-central1"}, "and not a region"),
        ({"gke_cluster_name": "--all"}, 'gke_cluster_name is "--all"'),
        ({"gke_cluster_nme": "a"}, 'Did you mean "gke_cluster_name"?'),
        ({"gke_autopilot": True}, "Autopilot forbids"),
        ({"gke_cpu_pool": {"node": 2}}, 'Did you mean "nodes"?'),
        ({"gke_cpu_pool": {"nodes": 0}}, "1 or more"),
        ({"gke_cpu_pool": {"nodes": True}}, "Use a whole number"),
        ({"gke_cpu_pool": {"name": "default"}}, '"default" are taken'),
        ({"gke_gpu_pools": ["l4"]}, "which is not a map"),
        ({"gke_gpu_pools": [{"gpu_type": "nvidia-l4,count=8"}]}, "Use an accelerator type"),
        ({"gke_system_pool": {"name": "cpu-4"}}, 'Two pools are named "cpu-4"'),
        ({"gke_system_pool": "maybe"}, "Use true or false"),
        ({"gke_filestore": {"tier": "BASIC_SSD", "size_gb": 1024}}, "starts at 2560"),
        ({"gke_filestore": True, "sunk_home_nfs": "203.0.113.5:/home"}, "different kinds of /home"),
        ({"gke_cpu_pool": {"machine_type": "n4-standard-4"}}, "cannot attach premium-rwo"),
        ({"sunk_kubeconfig": "/etc/other.yaml"}, "may be another cluster"),
        ({"gke_filestore": {"clients": ["everyone"]}}, "Give IPv4 addresses or ranges"),
        ({"gke_maintenance_window": {"hours": 4}}, "open for 4 hours a week, and GKE needs 12"),
        ({"gke_maintenance_window": {"days": ["samstag"]}}, 'has the day "samstag"'),
        ({"gke_maintenance_window": {"start": 1320}}, "Give the hour in UTC"),  # YAML's reading of 22:00
        ({"gke_node_service_account": "nodes"}, "email address"),
    ],
)
def test_a_mistake_is_named_once_with_its_fix(variables, said):
    (problem,) = resolved(**variables)[2]
    assert said in problem


def test_a_surveys_strings_are_understood():
    settings, _, problems = resolved(
        gke_zone="", gke_system_pool="yes", gke_filestore="false", gke_gpu_pools='[{"nodes": "2"}]', gke_timeout="60"
    )
    assert problems == [] and settings["gke_filestore"] is None
    assert [(pool.name, pool.nodes) for pool in settings.pools] == [("system", 2), ("cpu-4", 2), ("gpu", 2)]
    assert settings.target == {"project": "lab-project", "zone": "us-central1-a", "cluster": "slurm", "timeout": 60}


def test_each_pool_with_nodes_is_a_partition_and_the_system_pool_runs_no_jobs():
    _, slurm, _ = resolved(gke_system_pool=True, gke_gpu_pools=[{"name": "l4"}, {"name": "later", "nodes": 0}])
    assert [group["selector"] for group in slurm["sunk_node_groups"]] == [{POOL: "cpu-4"}, {POOL: "l4"}]
    assert (slurm["sunk_control_selector"], slurm["sunk_storage_class"]) == ({POOL: "system"}, "premium-rwo")


def test_the_users_slurm_variables_win_over_gkes():
    settings, slurm, _ = resolved(sunk_pyxis=False, sunk_profile="production", sunk_home_size="1Ti")
    assert (slurm["sunk_pyxis"], slurm["sunk_login_service"]) == (False, "ClusterIP")
    assert settings.slurm["volumes_gb"] == 1024 + 50 + 32


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("kind: Config\nclusters: [{name: work, cluster: {}}]", 'holds another cluster ("work")'),
        ("export A=1", "is not a kubeconfig"),
        ("kind: Config\nclusters: [{name: gke_lab-project_us-central1-a_slurm, cluster: {}}]", ""),
    ],
)
def test_no_file_with_anything_else_in_it_is_taken_for_the_kubeconfig(tmp_path, text, said):
    (tmp_path / "config").write_text(text)
    problem = _gke_settings.kubeconfig_problem(resolved(gke_kubeconfig_path=str(tmp_path / "config"))[0])
    assert said in problem and bool(problem) == bool(said)


def test_a_kubeconfig_that_cannot_be_written_is_found_before_the_cluster_is_made(tmp_path):
    (tmp_path / "file").touch()
    settings = resolved(gke_kubeconfig_path=str(tmp_path / "file/config"))[0]
    assert "cannot be made in" in _gke_settings.kubeconfig_problem(settings)


@pytest.mark.parametrize(("given", "refused"), [(None, True), ("yes", True), ("Slurm", True), ("slurm", False)])
def test_only_the_clusters_name_confirms_a_teardown(given, refused):
    assert bool(_gke_teardown.confirmation_problem(resolved(gke_teardown_confirm=given)[0])) == refused


def test_gcms_checks_get_gkes_driver_and_a_port_that_is_free():
    platform = _gke_slurm.platform(Project(resolved()[0], {}))
    cluster = Cluster(sunk_health_checks=True, sunk_chart_versions={"gcm": "1.0.0"})
    settings = {**cluster.settings(), "platform": platform}
    (step,) = (step for step in _plan.make(settings, cluster.seen, None, "x").steps if step["do"] == "patch")
    (pod,) = (patch["spec"]["template"]["spec"] for patch in step["patches"].values())
    assert pod["volumes"][0]["hostPath"]["path"] == "/home/kubernetes/bin/nvidia"
    assert pod["containers"][0]["command"][2].endswith('node-problem-detector "$@" --port=0\n')
    assert resolved(sunk_health_checks=True, sunk_chart_versions={"gcm": "1.0.0"})[2] == []
