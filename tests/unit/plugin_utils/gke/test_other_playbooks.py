"""The sunk_*.yml playbooks, on a Slurm that gke.yml installed."""

import pytest
from gke_project import resolved
from slurm_planning import BACKENDS, Cluster, node

from ansible_collections.kubemesh.cluster.plugins.plugin_utils._gke import _slurm as _gke_slurm
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._gke._state import Project
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._sunk.operations import _restore

POOL = _gke_slurm.POOL_LABEL
FILESTORE = {"filestore": {"networks": [{"ipAddresses": ["198.18.4.2"]}], "fileShares": [{"name": "home"}]}}
OWN_GROUPS = {"sunk_node_groups": [{"name": "mine", "nodes": ["c1", "g1"], "gpus": 0}]}
OWN_GPU_GROUP = {"sunk_node_groups": [{"name": "a", "nodes": ["c1"]}, {"name": "b", "nodes": ["g1"]}]}
OWN_CONTROL = {"sunk_control_selector": {"kubernetes.io/os": "linux"}}


def platform(seen=(), **variables):
    settings = resolved(gke_system_pool=True, gke_gpu_pools=[{"name": "l4"}], **variables)[0]
    return _gke_slurm.platform(Project(settings, {"node_range": "198.18.3.0/24", **dict(seen)}))


def gke(**variables):
    nodes = node("s1", **{POOL: "system"}), node("c1", **{POOL: "cpu-4"}), node("g1", gpus=1, **{POOL: "l4"})
    cluster = Cluster(*nodes, **variables)
    cluster.seen.storage_classes = [{"metadata": {"name": "premium-rwo"}}]
    return cluster


def of_an_earlier_release(cluster):
    cluster.seen.record.pop("platform", None)
    return cluster


@pytest.mark.parametrize("backend", BACKENDS.values(), ids=BACKENDS)
@pytest.mark.parametrize("seen", [{}, FILESTORE], ids=["nfs", "filestore"])
def test_sunk_yml_has_nothing_to_change(backend, seen):
    plan = gke(**backend).converge(platform=platform(seen)).plan()
    assert (plan.refusals, plan.steps) == ([], [])


def test_a_restore_installs_slurm_again_as_it_was():
    cluster = gke().converge(platform=platform(FILESTORE))
    steps = _restore.restart(cluster.settings(), cluster.seen).steps
    assert [step["values"] for step in steps if step["do"] == "install"] == [cluster.seen.values["slurm"]]


def test_a_restore_knows_beforehand_what_would_keep_slurm_from_starting():
    cluster = gke().converge(platform=platform(FILESTORE))
    del cluster.nodes["g1"]
    (refusal,) = _restore.restart(cluster.settings(), cluster.seen).refusals
    assert '"l4" has a selector that no node matches' in refusal


def test_a_variable_still_overrides_a_default_of_gke_and_only_while_it_is_set():
    cluster = gke().converge(platform=platform())
    before = cluster.seen.values["slurm"]
    assert cluster.converge(sunk_login_address="203.0.113.9").seen.values["slurm"] != before
    assert cluster.plan(platform=platform(), sunk_login_address="203.0.113.9").steps == []
    assert cluster.converge().seen.values["slurm"] == before


def test_another_controllers_kubeconfig_is_no_change():
    cluster = gke().converge(platform=platform())
    assert cluster.plan(platform=platform(gke_kubeconfig_path="/elsewhere/config")).steps == []


def test_a_second_kind_of_home_beside_filestore_is_refused():
    cluster = gke().converge(platform=platform(FILESTORE))
    assert "sunk_home_size is set, and /home is on Filestore" in cluster.refusal(sunk_home_size="200Gi")


class TestAnEarlierRelease:
    @pytest.mark.parametrize("variables", [{}, OWN_GROUPS, OWN_CONTROL, {**OWN_CONTROL, **OWN_GPU_GROUP}])
    def test_its_slurm_is_refused_until_gke_yml_has_run_once(self, variables):
        cluster = of_an_earlier_release(gke(**variables).converge(platform=platform(FILESTORE)))
        (refusal,) = cluster.plan().refusals
        assert "Run playbooks/gke.yml once" in refusal
        assert [step["do"] for step in cluster.plan(platform=platform(FILESTORE)).steps] == [
            "write_record",
            "update_record",
        ]
        assert cluster.converge(platform=platform(FILESTORE)).plan().steps == []

    def test_its_pod_monitoring_tells_where_nothing_else_does(self):
        cluster = of_an_earlier_release(gke(**OWN_GROUPS, **OWN_CONTROL).converge(platform=platform()))
        scrapes = {"items": [{"metadata": {"name": "kubemesh-slurm"}}]}
        cluster.objects["/apis/monitoring.googleapis.com/v1/namespaces/slurm/podmonitorings"] = scrapes
        assert "Run playbooks/gke.yml once" in cluster.refusal()

    @pytest.mark.parametrize("backend", BACKENDS.values(), ids=BACKENDS)
    def test_a_slurm_that_sunk_yml_put_on_gke_is_not_refused(self, backend):
        by_pool = {
            "sunk_control_selector": {POOL: "system"},
            "sunk_node_groups": [{"name": name, "selector": {POOL: name}} for name in ("cpu-4", "l4")],
        }
        assert of_an_earlier_release(gke(**backend).converge()).refusal() == ""
        cluster = of_an_earlier_release(gke(**backend).converge(**by_pool))
        assert cluster.converge(**by_pool).refusal() == ""
