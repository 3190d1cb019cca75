"""What is waited for in a GKE cluster, and the objects for Cloud Monitoring."""

import crd_schemas
import pytest
from gke_project import resolved

from ansible_collections.kubemesh.cluster.plugins.plugin_utils._gke import _cluster as _gke_cluster
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._gke import _scrapes as _gke_scrapes
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._gke._state import Project
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._monitoring._found import Found
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._sunk.values._nodes import Node

SUNK = {"sunk_chart_repo": "https://charts.example.com", "sunk_chart_version": "7.5.0"}


def project(components=(), **variables):
    pool = {"name": "gpu", "instanceGroupUrls": ["x/group"], "config": {"accelerators": [{"acceleratorCount": "1"}]}}
    monitoring = {"componentConfig": {"enableComponents": components}}
    cluster = {"name": "slurm", "location": "us-central1-a", "nodePools": [pool], "monitoringConfig": monitoring}
    settings = resolved(**{"gke_gpu_pools": [{}], **variables})[0]
    return Project(settings, {"clusters": [cluster], "groups": {"group": {"wanted": 1}}})


def node(ready="True", gpus="1", **labels):
    status = {"conditions": [{"type": "Ready", "status": ready}], "allocatable": {"nvidia.com/gpu": gpus}}
    metadata = {"name": "n1", "labels": {"cloud.google.com/gke-nodepool": "gpu", **labels}}
    return Node({"metadata": metadata, "status": status})


def kinds(plan):
    return [item["kind"] for item in plan.objects]


@pytest.mark.parametrize(
    ("nodes", "said"),
    [
        ([], ["pool gpu has 0 of 1 nodes"]),
        ([node(ready="False")], ["node n1 is not Ready"]),
        ([node(gpus="0")], ["node n1 offers 0 of 1 GPUs"]),
        ([node()], []),
        ([node(ready="Unknown", **{"kubemesh.cluster/slurm-group": "gpu"})], []),
    ],
)
def test_new_nodes_are_waited_for_with_their_gpus(nodes, said):
    found = list(_gke_cluster.unready_nodes(project(), nodes))
    assert len(found) == len(said) and all(map(str.startswith, found, said))


@pytest.mark.parametrize(("variables", "namespace"), [({}, "slurm"), (SUNK, "tenant-slurm")])
def test_scrapes_are_beside_their_pods_and_fit_the_real_crd(upstream, variables, namespace):
    objects = _gke_scrapes.plan(project(**variables), Found(), {}).objects
    scrapes = [item for item in objects if item["kind"] == "PodMonitoring"]
    assert [item["metadata"]["namespace"] for item in scrapes] == [namespace, "monitoring"]
    for item in scrapes:
        crd_schemas.validate(item, upstream / "crds/gmp-podmonitoring.yaml")


def test_our_exporter_stays_and_no_second_one_is_added():
    first = _gke_scrapes.plan(project(), Found(), {})
    (ours,) = (item for item in first.objects if item["kind"] == "DaemonSet")
    assert _gke_scrapes.plan(project(), Found(workloads=[ours]), {}) == first
    theirs = {**ours, "metadata": {"name": "theirs", "namespace": "gpu"}}
    assert "DaemonSet" not in kinds(_gke_scrapes.plan(project(), Found(workloads=[theirs]), {}))
    assert "DaemonSet" not in kinds(_gke_scrapes.plan(project(components=["DCGM"]), Found(), {}))
    assert "DaemonSet" not in kinds(_gke_scrapes.plan(project(gke_gpu_pools=[]), Found(), {}))


def test_a_namespace_and_an_account_that_are_in_use_are_not_taken_over():
    account = {"metadata": {"annotations": {"iam.gke.io/gcp-service-account": "theirs@example.com"}}}
    plan = _gke_scrapes.plan(
        project(gke_gpu_pools=[]), Found(namespaces=[{"metadata": {"name": "monitoring"}}]), account
    )
    assert kinds(plan) == ["PodMonitoring"] and "goes on acting as theirs@example.com" in plan.notes[0]
