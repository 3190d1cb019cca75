"""What Slurm's plan does, in which order, and what it refuses."""

import re

import pytest
from slurm_planning import ADA, BACKENDS, LOCK, SUNK_7, SUNK_8, Cluster, node, workload

from ansible_collections.kubemesh.cluster.plugins.plugin_utils._base.kube._helm import Release

every_backend = pytest.mark.parametrize("backend", BACKENDS.values(), ids=BACKENDS)


def drains(plan):
    return [step["hosts"] for step in plan.steps if step["do"] == "drain"]


def replaced(plan):
    return [found[1] for line in plan.later if (found := re.match("replace the compute pods on (.*), each", line))]


def test_dependencies_come_in_order():
    order = ["local-path", "cert-manager", "moco", "operator-crds", "operator", "slurm", "prometheus", "dcgm"]
    assert list(Cluster().values()) == order
    assert list(Cluster().values(sunk_monitoring=False)) == order[:-2]


def test_namespaces_get_the_pod_standard_that_their_pods_need():
    made = {name: item["metadata"]["labels"] for (kind, name), item in Cluster().made().items() if kind == "Namespace"}
    levels = {name: labels["pod-security.kubernetes.io/enforce"] for name, labels in made.items()}
    assert levels.items() >= {"slurm": "privileged", "cert-manager": "restricted", "slinky": "baseline"}.items()


@every_backend
def test_a_second_run_has_no_step(backend):
    assert Cluster(**backend).converge().plan().steps == []


@every_backend
def test_a_run_that_stops_after_any_step_is_finished_by_the_next(backend):
    for count in range(1, len(Cluster(**backend).plan().steps)):
        cluster = Cluster(**backend).converge(stop_after=count)
        assert cluster.plan().steps, count
        assert cluster.converge().plan().steps == [], count


def test_what_the_cluster_has_is_used_and_not_taken_over():
    cluster = Cluster(sunk_monitoring=False)
    cluster.seen.workloads = [workload("certs", "security", "quay.io/jetstack/cert-manager-controller:v1.18.0")]
    cluster.seen.releases = [Release("db", "databases", "moco", "0.20.0", "deployed", 3)]
    cluster.seen.storage_classes = [{"metadata": {"name": "ceph"}}]
    assert list(cluster.values()) == ["operator-crds", "operator", "slurm"]
    assert cluster.made()["PersistentVolumeClaim", "slurm-state"]["spec"]["storageClassName"] == "ceph"
    assert "Slurm uses the cert-manager that is already in the namespace security." in cluster.plan().notes


def test_a_release_or_an_object_of_somebody_elses_is_refused():
    cluster = Cluster()
    cluster.seen.releases = [Release("slurm", "slurm", "slurm", "1.2.1", "deployed", 1)]
    cluster.objects["/api/v1/namespaces/slurm/services/slurm-nfs"] = {"metadata": {"name": "slurm-nfs"}}
    assert "did not install it" in cluster.refusal()
    assert "Service slurm/slurm-nfs exists, and was not created by this collection" in cluster.refusal()


@pytest.mark.parametrize(
    ("before", "after", "said"),
    [
        (SUNK_7, SUNK_8, "deletes the accounting database"),
        ({"sunk_chart_version": "1.3.0"}, {"sunk_chart_version": "1.2.1"}, "An older Slurm cannot read"),
        ({}, SUNK_7, 'sunk_backend would change from "slinky" to "sunk"'),
        ({}, {"sunk_home_nfs": "nas:/home"}, "leaves data behind"),
        ({}, {"sunk_home_size": "1Gi"}, "A volume cannot shrink"),
        ({}, {"sunk_storage_class": "ceph"}, "A volume cannot change its class"),
    ],
)
def test_a_change_that_would_lose_data_is_refused(before, after, said):
    assert said in Cluster().converge(**before).refusal(**after)


def test_the_plan_says_what_each_object_is_for():
    cluster = Cluster()
    made = "create the accounting database, the controller's volume, the NFS server for /home"
    assert any(line.startswith(made) for line in cluster.said())
    assert "update the user directory" in cluster.converge().said(sunk_users=[{**ADA, "name": "grace"}])
    (deleted,) = (line for line in cluster.removal(sunk_confirm="slurm").lines if line.startswith("- delete"))
    assert "the NFS server for /home (slurm-nfs)" in deleted and "the volume with" not in deleted
    everything = "\n".join(cluster.removal(sunk_confirm="slurm", sunk_remove_data=True).lines)
    assert "the volume with the files of /home (slurm-nfs)" in everything


def test_an_unset_version_upgrades_nothing():
    assert Cluster().converge(sunk_chart_version="1.2.0").plan().steps == []


class TestJobs:
    def test_an_upgrade_of_sunk_first_waits_for_every_job(self):
        first = Cluster(**SUNK_7).converge().plan(sunk_chart_version="7.6.0").steps[0]
        assert (first["do"], first["hosts"]) == ("drain", None)

    def test_an_upgrade_of_slinky_replaces_each_pod_as_its_node_falls_idle(self):
        plan = Cluster(sunk_chart_version="1.2.0").converge().plan(sunk_chart_version="1.2.1")
        assert (drains(plan), replaced(plan)) == ([], ["c1, g1"])
        (values,) = (step["values"] for step in plan.steps if step.get("key") == "slurm")
        assert {own["updateStrategy"]["type"] for own in values["nodesets"].values()} == {"OnDelete"}

    def test_a_change_to_one_group_touches_only_its_nodes(self):
        env = {"env": [{"name": "A", "value": "b"}]}
        plan = Cluster().converge().plan(sunk_chart_values={"slurm": {"nodesets": {"cpu-16c-64g": {"slurmd": env}}}})
        assert (drains(plan), replaced(plan)) == ([], ["c1"])
        raw = {"slurm": {"compute": {"nodes": {"cpu-16c-64g": env}}}}
        assert drains(Cluster(**SUNK_7).converge().plan(sunk_chart_values=raw)) == [["c1"]]

    @every_backend
    @pytest.mark.parametrize(
        "change",
        [
            {"sunk_partitions": [{"name": "short", "max_time": "2:00:00", "default": True}]},
            {"sunk_partitions": [{"name": "short"}, {"name": "cpu-16c-64g", "max_time": "1:00:00"}]},
            {"sunk_slurm_conf": {"MaxArraySize": 5000}},
            {"sunk_qos": [{"name": "low"}, {"name": "high", "priority": 9, "preempt": ["low"]}]},
            {"sunk_accounts": [{"name": "physics", "fair_share": 3}]},
            {"sunk_prolog": "#!/bin/sh\necho new"},
        ],
    )
    def test_a_change_of_policy_touches_no_node_and_no_session(self, backend, change):
        before = {"sunk_partitions": [{"name": "short", "max_time": "1:00:00"}], "sunk_prolog": "#!/bin/sh\ntrue"}
        plan = Cluster(**backend, **before).converge().plan(**change)
        assert plan.steps
        assert (drains(plan), replaced(plan), [note for note in plan.notes if "SSH" in note]) == ([], [], [])

    def test_pods_that_an_earlier_run_left_are_replaced_by_the_next(self):
        cluster = Cluster().converge()
        cluster.seen.outdated = ["g1"]
        assert replaced(cluster.plan()) == ["g1"]

    def test_a_partition_with_jobs_is_not_removed(self):
        cluster = Cluster().converge(sunk_partitions=["short"])
        assert cluster.refusal() == ""
        cluster.seen.busy_partitions = {"short"}
        assert 'The partition "short" has jobs' in cluster.refusal()

    def test_a_node_that_leaves_is_waited_for_and_a_new_one_disturbs_no_job(self):
        cluster = Cluster(node("s1"), node("c1"), node("c2")).converge()
        assert drains(cluster.plan(sunk_node_groups=[{"name": "a", "nodes": ["c1", "c2"]}])) == [["c1", "c2"]]
        cluster.nodes["c3"] = node("c3")
        assert drains(cluster.plan()) == []

    @every_backend
    def test_users_come_and_go_with_no_drain_and_no_new_release(self, backend):
        cluster = Cluster(**backend).converge()
        plan = cluster.plan(sunk_users=[{**ADA, "name": "grace"}])
        assert [step["do"] for step in plan.steps if step["do"] in ("drain", "install")] == []
        assert plan.steps[-1]["say"] == "add the user grace; remove the user ada, but keep /home/ada"


class TestLock:
    def cluster(self, **variables):
        cluster = Cluster(**variables)
        cluster.seen.workloads = [
            workload("web", "shop"),
            workload("tolerant", "shop", tolerations=[LOCK]),
            workload("elsewhere", "shop", nodeName="s1"),
            workload("addon", "kube-system"),
            workload("kube-dns", "kube-system"),
        ]
        return cluster

    def test_sunk_patches_the_system_before_slurm_with_dns_first_and_reports_the_users_own(self):
        cluster = self.cluster(**SUNK_7)
        said = cluster.said()
        patch = said.index("add a toleration for SUNK's lock taint to kube-system/kube-dns, kube-system/addon")
        assert patch < said.index("install the chart slurm 7.5.0 in the namespace tenant-slurm")
        assert any(note.startswith("A job would evict Deployment shop/web.") for note in cluster.plan().notes)

    def test_a_patch_that_is_taken_back_at_once_is_tried_again_only_after_an_upgrade(self):
        cluster = self.cluster(**SUNK_7).converge()
        cluster.seen.record["reverted"] = dict.fromkeys(["kube-system/addon", "kube-system/kube-dns"], "v1.34.3")
        assert cluster.plan().steps == []
        assert any("kube-system/addon" in note for note in cluster.plan().notes)
        cluster.seen.version = "v1.34.4"
        assert cluster.said() == ["add a toleration for SUNK's lock taint to kube-system/kube-dns, kube-system/addon"]

    def test_slinky_sets_no_taint_and_patches_only_what_is_asked_for(self):
        assert not any("lock" in line for line in self.cluster().said())
        assert "add a toleration for SUNK's lock taint to shop/web" in self.cluster().said(
            sunk_patch_workloads=["shop/*"]
        )


class TestRemoval:
    def deleted(self, plan):
        return {path.split("/", 5)[-1] for step in plan.steps if step["do"] == "delete" for path in step["paths"]}

    def test_it_needs_the_clusters_name(self):
        assert "-e sunk_confirm=slurm" in Cluster().converge().removal(sunk_confirm="yes").refusals[0]

    def test_jobs_are_waited_for_and_the_data_stays(self):
        plan = Cluster().converge().removal(sunk_confirm="slurm")
        assert plan.steps[0]["do"] == "drain"
        assert {name for name in self.deleted(plan) if "claims" in name} == {"persistentvolumeclaims/slurm-home"}
        assert not {"moco", "local-path"} & {step["name"] for step in plan.steps if step["do"] == "uninstall"}

    def test_the_data_goes_when_told_to(self):
        plan = Cluster().converge().removal(sunk_confirm="slurm", sunk_remove_data=True)
        assert self.deleted(plan) >= {"persistentvolumeclaims/slurm-nfs", "persistentvolumeclaims/slurm-state"}
