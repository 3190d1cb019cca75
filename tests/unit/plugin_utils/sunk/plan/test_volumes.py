"""Moving /home, and keeping Slurm's volumes."""

import json
from pathlib import Path
from unittest.mock import ANY

import pytest
from slurm_planning import BACKENDS, Cluster

from ansible_collections.kubemesh.cluster.plugins.plugin_utils._base.kube._helm import Release

MOVES = [{"sunk_home_size": "1Gi"}, {"sunk_home_nfs": "nas:/home"}]


def volume(claim, policy, phase="Bound"):
    spec = {"claimRef": {"namespace": "slurm", "name": claim}, "persistentVolumeReclaimPolicy": policy}
    head = {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": f"pvc-{claim}"}}
    return {**head, "spec": spec, "status": {"phase": phase}}


def order(plan):
    return [step.get("key", step["do"]) for step in plan.steps]


@pytest.mark.parametrize("backend", BACKENDS.values(), ids=BACKENDS)
@pytest.mark.parametrize("move", MOVES)
def test_home_is_copied_with_no_job_running_and_before_the_chart_has_it(backend, move):
    cluster = Cluster(**backend).converge()
    steps = order(cluster.plan(**move, sunk_home_move="copy"))
    assert steps.index("drain") < steps.index("copy_home") < steps.index("slurm")
    cluster.converge(**move, sunk_home_move="copy")
    assert cluster.plan(**move).steps == []
    assert any(path.endswith("/persistentvolumeclaims/slurm-nfs") for path in cluster.objects)


@pytest.mark.parametrize("move", MOVES)
def test_a_move_that_stops_after_any_step_copies_again_only_until_the_chart_has_the_new_home(move):
    asked = {**move, "sunk_home_move": "copy"}
    steps = order(Cluster().converge().plan(**asked))
    for count in range(1, len(steps)):
        cluster = Cluster().converge().converge(stop_after=count, **asked)
        assert ("copy_home" in order(cluster.plan(**asked))) is (count <= steps.index("slurm")), count
        assert cluster.converge(**asked).plan(**move).steps == [], count
        assert cluster.seen.record["home_claim"] == "slurm-home-2"


def test_a_switch_copies_nothing():
    assert "copy_home" not in order(Cluster().converge().plan(sunk_home_nfs="nas:/home", sunk_home_move="switch"))


def test_only_slurms_volumes_are_made_to_outlive_their_claims():
    cluster = Cluster().converge()
    cluster.seen.volumes = [volume(name, "Delete") for name in ("slurm-nfs", "mysql-data-moco-slurm-db-0", "theirs")]
    assert cluster.said() == [
        "set the volumes of the claims mysql-data-moco-slurm-db-0, slurm-nfs to Retain, so that they outlive the claims"
    ]


def test_a_volume_whose_claim_was_deleted_goes_to_the_new_claim():
    cluster = Cluster().converge()
    cluster.seen.volumes = [volume("slurm-state", "Retain", "Released")]
    assert cluster.said() == [
        "release the volumes of the deleted claims slurm-state, so that the new claims get their data"
    ]


class TestAnInstallOfFormat1:
    """The file holds what the first format's code recorded, installed and applied for the same cluster."""

    @pytest.fixture
    def cluster(self):
        cluster, before = (
            Cluster(sunk_monitoring=False),
            json.loads(Path(__file__).with_name("format1.json").read_text()),
        )
        cluster.converge().objects.update(before["objects"])
        cluster.seen.record, cluster.seen.values = before["record"], before["values"]
        cluster.seen.releases = [Release(*each) for each in before["releases"]]
        cluster.seen.home_mode = "777"
        return cluster

    def test_it_keeps_its_volumes_its_users_and_its_nfs_image(self, cluster):
        before, made = cluster.seen.record, cluster.made()
        assert not {"copy_home", "delete", "uninstall", "drain"} & {*order(cluster.plan())}
        claim = cluster.objects["/api/v1/namespaces/slurm/persistentvolumeclaims/slurm-nfs"]
        assert made.get(("PersistentVolumeClaim", "slurm-nfs"), claim)["spec"] == claim["spec"]
        (server,) = made["Deployment", "slurm-nfs"]["spec"]["template"]["spec"]["containers"]
        assert server["image"] == "docker.io/itsthenetwork/nfs-server-alpine:12"
        after = cluster.converge().seen.record
        assert all(after[key] == before[key] for key in ("storage", "users", "home"))
        assert after["groups"] == {name: {**group, "memory": ANY} for name, group in before["groups"].items()}

    def test_home_is_closed_and_made_synchronous(self, cluster):
        (server,) = cluster.made()["Deployment", "slurm-nfs"]["spec"]["template"]["spec"]["containers"]
        assert {"name": "SYNC", "value": "true"} in server["env"]
        assert "mount /home with nosuid and nodev in new pods" in cluster.said()
        assert any(
            line.startswith("restrict the permissions of /home, whose mode 777") for line in cluster.plan().later
        )

    def test_limits_are_enforced_only_when_asked(self, cluster):
        def enforces(**variables):
            return "AccountingStorageEnforce" in cluster.values(**variables)["slurm"]["controller"]["extraConfMap"]

        assert (enforces(), enforces(sunk_enforce_limits=True)) == (False, True)
        assert any(note.startswith("This Slurm enforces no limits") for note in cluster.plan().notes)
