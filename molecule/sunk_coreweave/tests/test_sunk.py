"""A stand-in for SUNK 7's charts, with real Slurm, munge and nsscache."""

import json

import pytest
from lab_driver import eventually
from slurm_driver import LAB_KEY, LOCK, User, deployment, lasting_pods, releases


@pytest.fixture(scope="module")
def ada(lab):
    lab.site()
    return User("ada", "198.18.0.11", lab.get("service -n tenant-slurm slurm-login")["spec"]["ports"][0]["nodePort"])


def test_the_user_gets_a_gpu_once_gres_conf_is_repaired(lab, ada):
    assert "File=/dev/nvidia0" in lab.get("configmap -n tenant-slurm slurm-slurm-conf")["data"]["gres.conf"]
    assert ada.sh("srun --gres=gpu:1 nvidia-smi -L") == lab.sh("agent1", "nvidia-smi -L")


def test_a_job_evicts_the_workload_that_was_reported_and_nothing_of_ours(lab, ada):
    ours = lasting_pods(lab)
    lab.apply(deployment("shop", "agent1"))
    lab.kubectl("rollout status deployment/shop --timeout=60s")
    run = lab.site()
    assert not run.changed
    assert "A job would evict Deployment default/shop." in run

    job = ada.start_job()
    assert LOCK in [taint["key"] for taint in lab.nodes()["agent1"]["spec"]["taints"]]
    eventually(lambda: [pod["status"]["phase"] for pod in lab.get("pods")["items"]] == ["Pending"])
    ada.end_job(job)
    assert lasting_pods(lab).items() >= ours.items()


def test_a_user_who_comes_later_can_run_a_job_when_the_run_ends(lab, ada):
    users = [{"name": name, "ssh_keys": [f"{LAB_KEY}.pub"]} for name in ("ada", "grace")]
    lab.play("sunk", "-e", json.dumps({"sunk_users": users}))
    assert User("grace", ada.address, ada.port).sh("srun id -un") == "grace"


def test_the_next_generation_is_refused(lab, ada):
    before = releases(lab)
    assert "deletes the accounting database" in lab.play("sunk", "-e", "sunk_chart_version=8.3.0", ok=False)
    assert releases(lab) == before


def test_removal_keeps_the_data_that_the_chart_owns(lab, ada):
    claims = {item["metadata"]["name"] for item in lab.get("pvc -n tenant-slurm")["items"]} - {"slurm-home"}
    lab.play("sunk_remove", "-e", "sunk_confirm=slurm")
    assert "slurm" not in releases(lab)
    assert {item["metadata"]["name"] for item in lab.get("pvc -n tenant-slurm")["items"]} == claims
    assert lab.get("mysqlclusters -n tenant-slurm")["items"]
