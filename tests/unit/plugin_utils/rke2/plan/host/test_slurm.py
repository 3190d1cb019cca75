"""What Slurm adds to the plan of an RKE2 cluster."""

import json

import pytest
import yaml
from planning import NEW, Site
from slurm_planning import LOCK

from ansible_collections.kubemesh.cluster.plugins.module_utils._slurm._slurm import GROUP_LABEL
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._addons import ADDONS
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._gpu import _cluster as _gpu_cluster
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._rke2.plan import _addon
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._rke2.settings._slurm_outline import Outline


def site(locks=False, **variables):
    site = Site(1, 2, **variables)
    site.slurm = Outline("slurm_nodes", ["a1"], locks, drain_timeout=500)
    return site


def chart_values(site):
    site.plan()
    configs = map(yaml.safe_load, site.manifests.values())
    return {config["metadata"]["name"]: yaml.safe_load(config["spec"]["valuesContent"]) for config in configs}


def test_packaged_charts_get_the_lock_beside_their_defaults_and_the_users_own():
    own = {"key": "mine", "operator": "Exists"}
    values = {"rke2-metrics-server": {"tolerations": [own], "replicas": 2}}
    found = chart_values(site(rke2_chart_values=values, rke2_config={"disable": ["rke2-snapshot-controller"]}))
    assert found.keys() == {"rke2-cilium", "rke2-coredns", "rke2-ingress-nginx", "rke2-metrics-server"}
    assert found["rke2-metrics-server"] == {"tolerations": [own, LOCK], "replicas": 2}
    keys = ["node-role.kubernetes.io/control-plane", "node-role.kubernetes.io/etcd", LOCK["key"]]
    assert [each["key"] for each in found["rke2-coredns"]["autoscaler"]["tolerations"]] == keys
    assert found["rke2-cilium"]["operator"]["tolerations"][-2:] == [{**own, "key": "CriticalAddonsOnly"}, LOCK]


def test_without_slurm_no_chart_has_it():
    assert LOCK["key"] not in json.dumps(chart_values(Site(1, 2)))


@pytest.mark.parametrize(("mode", "lists"), [("device_plugin", 1), ("operator", 5)])
def test_the_gpu_chart_has_it_whatever_the_limit(mode, lists):
    hosts = [Site(nvidia_gpu_mode=mode).cluster().leading.values]
    whole = _gpu_cluster.plan_cluster(hosts, complete=True, current=[], workloads=[], slurm=True).objects
    assert whole[1]["spec"]["valuesContent"].count(LOCK["key"]) == lists
    assert _gpu_cluster.plan_cluster(hosts, complete=False, current=whole, workloads=[], slurm=True).objects == whole


def test_helm_jobs_tolerate_sunks_lock_where_rke2_can_be_told():
    (argument,) = site(locks=True, rke2_version=NEW).plan().hosts["s1"].config["helm-controller-arg"]
    assert json.loads(argument.removeprefix("job-tolerations=")) == [LOCK]
    assert "helm-controller-arg" not in site(rke2_version=NEW).plan().hosts["s1"].config
    older = site(locks=True).plan()
    assert "helm-controller-arg" not in older.hosts["s1"].config
    assert any("cannot tolerate SUNK's lock" in note for note in older.notes)


def test_a_restart_waits_for_the_jobs_of_a_compute_node_also_with_no_drain():
    running = site(rke2_drain=False).converge()
    assert running.plan().first_slurm
    running.nodes["a2"]["labels"][GROUP_LABEL] = "cpu"
    running.variables["rke2_config"] = {"debug": True}
    plan = running.plan()
    assert {name: steps.slurm for name, steps in plan.hosts.items() if steps.slurm} == {
        "a2": {"timeout": 500, "kill_jobs": False}
    }
    assert plan.lease["seconds"] > 500 + plan.timeout
    assert not plan.first_slurm


def test_a_compute_host_outside_the_cluster_is_refused():
    inventory = site().cluster().inventory
    inventory.slurm.hosts.append("nas")
    (problem,) = _addon.inventory_problems(ADDONS, inventory)
    assert problem.startswith("nas: is in slurm_nodes, and in neither rke2_servers nor rke2_agents")


def test_the_plan_says_what_slurms_users_notice_of_a_drain():
    running = site().converge()
    running.api["slurm_effects"] = {"a2": ["/home pauses"]}
    running.variables["rke2_config"] = {"debug": True}
    assert [note for note in running.plan().notes if "/home pauses" in note and "a2" in note]
