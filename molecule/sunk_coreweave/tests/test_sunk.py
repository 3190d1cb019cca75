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


def test_policy_lands_under_a_running_job_and_is_enforced(lab, ada):
    job, pods = ada.start_job(), lasting_pods(lab, "-n tenant-slurm -l sunk.coreweave.com/role=compute")
    policy = {
        "sunk_partitions": [{"name": "short", "max_time": "1:00:00", "default": True}],
        "sunk_users": [{"name": "ada", "ssh_keys": [f"{LAB_KEY}.pub"], "max_gpus": 0}],
        "sunk_slurm_conf": {"MaxArraySize": 77},
    }
    lab.play("sunk", "-e", json.dumps({**policy, "sunk_drain_timeout": 0}))
    assert ada.state_of(job) == "RUNNING"
    assert lasting_pods(lab, "-n tenant-slurm -l sunk.coreweave.com/role=compute") == pods
    ada.end_job(job)
    assert "MaxArraySize = 77" in " ".join(ada.sh("scontrol show config").split())
    assert "time limit is invalid" in ada.attempt("sbatch --time=2:00:00 --wrap true").stderr
    assert "Invalid account" in ada.attempt("sbatch --account=nosuch --wrap true").stderr
    waiting = ada.sh("sbatch --parsable --gres=gpu:1 --wrap true")
    eventually(lambda: ada.sh(f"squeue -h -j {waiting} -o %r") == "AssocGrpGRES")
    ada.sh(f"scancel {waiting}")


def test_a_restore_brings_back_the_files_and_the_accounting(lab, ada):
    folder = {"sunk_backup_dir": str(lab.scratch / "backups")}
    ada.sh("echo saved > note")
    history = ada.sh("sacct -XnP -S now-1day -o jobid,jobname")
    lab.play("sunk_backup", variables=folder)
    ada.sh("rm note; srun --job-name=later true")
    lab.play("sunk_restore", variables={**folder, "sunk_restore_backup": "latest", "sunk_confirm": "slurm"})
    ada.port = lab.get("service -n tenant-slurm slurm-login")["spec"]["ports"][0]["nodePort"]
    now = ada.sh("sacct -XnP -S now-1day -o jobid,jobname")
    assert (now.startswith(history), "later" in now, ada.sh("srun cat note")) == (True, False, "saved")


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
