"""Changes to a Slurm cluster that is in use."""

import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from lab_driver import eventually
from slurm_driver import LAB_KEY, LOCK, User, deployment, lasting_pods, releases

COMPUTE = "-n slurm -l app.kubernetes.io/name=slurmd"
RESTART = {"agent1": {"rke2_host_config": {"kubelet-arg": ["max-pods=99"]}}}
IMPATIENT = {"sunk_drain_timeout": 5}
UPGRADE = {"sunk_chart_version": "1.2.1"}


def user(lab, name="ada", **options):
    port = lab.get("service -n slurm slurm-login-main")["spec"]["ports"][0]["nodePort"]
    return User(name, "198.18.0.11", port, **options)


@pytest.fixture(scope="module")
def ada(lab):
    lab.site(variables={"sunk_chart_version": "1.2.0"})
    return user(lab)


def waits_for(job, ada, play, untouched):
    """Run `play`, and end the job once its node is seen draining."""
    with ThreadPoolExecutor() as pool:
        running = pool.submit(play)
        try:
            eventually(lambda: running.done() or ada.nodes() == {"agent1": "draining"}, 180)
            assert not running.done(), running.result()
            assert untouched()
        finally:
            ada.end_job(job)
        running.result()


def test_a_job_holds_up_an_rke2_restart(lab, ada):
    job, started = ada.start_job(), lab.started("agent1")
    assert f"{job} (ada)" in lab.site(ok=False, hosts=RESTART, variables=IMPATIENT)
    assert lab.started("agent1") == started
    assert ada.nodes() == {"agent1": "mixed"}

    waits_for(job, ada, lambda: lab.site(hosts=RESTART), lambda: lab.started("agent1") == started)
    assert lab.started("agent1") != started
    assert ada.sh("srun hostname") == "agent1"


def test_a_job_holds_up_a_reboot(lab, ada):
    job, boot = ada.start_job(), lab.boot_ids("agent1")
    reboot = {"agent1": {"rke2_patch_reboot": "always"}}
    waits_for(job, ada, lambda: lab.play("patch", hosts=reboot), lambda: lab.boot_ids("agent1") == boot)
    assert lab.boot_ids("agent1") != boot
    assert ada.sh("srun hostname") == "agent1"


def test_a_job_holds_up_a_maintenance_and_the_node_takes_jobs_again_afterwards(lab, ada):
    job, away = ada.start_job(), {"agent1": {"rke2_maintenance": True}}
    assert f"{job} (ada)" in lab.site(ok=False, hosts=away, variables=IMPATIENT)
    assert not lab.nodes()["agent1"]["spec"].get("unschedulable")
    ada.end_job(job)
    lab.site(hosts=away)
    lab.control("stop", "agent1")
    eventually(lambda: "agent1" not in lab.ready_nodes(), 90)
    lab.site(hosts=away)
    lab.play("verify", hosts=away)
    lab.control("start", "agent1")
    lab.site()
    assert ada.sh("srun hostname") == "agent1"


def test_a_diagnosis_names_a_slurm_node_that_is_down(lab, ada):
    control = "exec -n slurm deployment/slurm-login-main -- scontrol update NodeName=agent1"
    assert "Nothing is wrong" in lab.play("diagnose", "--check")
    lab.kubectl(f"{control} State=DOWN Reason=planted")
    assert "agent1 is down (planted)" in lab.play("diagnose", "--check")
    lab.kubectl(f"{control} State=RESUME")
    eventually(lambda: ada.nodes() == {"agent1": "idle"})


def test_a_job_holds_up_the_replacement_of_its_pod_in_a_chart_upgrade(lab, ada):
    job, before, pods = ada.start_job(), releases(lab), lasting_pods(lab, COMPUTE)
    assert lab.play("sunk", "--check", variables=UPGRADE).changed
    assert f"{job} (ada)" in lab.play("sunk", ok=False, variables=UPGRADE | IMPATIENT)
    assert (lasting_pods(lab, COMPUTE), ada.nodes()) == (pods, {"agent1": "mixed"})

    waits_for(job, ada, lambda: lab.play("sunk", variables=UPGRADE), lambda: lasting_pods(lab, COMPUTE) == pods)
    assert releases(lab)["slurm"] == before["slurm"] + 1
    assert lasting_pods(lab, COMPUTE) != pods
    assert ada.nodes() == {"agent1": "idle"}
    assert ada.sh("srun hostname") == "agent1"


def test_a_job_is_cancelled_only_when_asked(lab, ada):
    job = ada.start_job()
    values = {"slurm": {"nodesetDefaults": {"metadata": {"labels": {"changed": "yes"}}}}}
    lab.play("sunk", variables={"sunk_chart_values": values, "sunk_kill_jobs": True, **IMPATIENT})
    assert ada.state_of(job).startswith("CANCELLED")
    assert ada.nodes() == {"agent1": "idle"}


def test_a_user_survives_a_restart_of_every_pod(lab, ada):
    ada.sh("echo kept > note")
    history = ada.sh("sacct -XnP -S now-1day -o jobid,account")
    lab.kubectl("delete pods --all -n slurm --timeout=120s")
    eventually(lambda: ada.attempt("srun --immediate=10 cat note").stdout == "kept\n", 180)
    eventually(lambda: ada.attempt("sacct -XnP -S now-1day -o jobid,account").stdout.startswith(history))
    assert ada.sh("sacctmgr -nP show user ada format=defaultaccount") == "users"


def test_a_user_comes_and_goes_and_the_home_stays(lab, ada):
    key = lab.scratch / "grace"
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
    users = [{"name": "ada", "ssh_keys": [f"{LAB_KEY}.pub"]}, {"name": "grace", "ssh_keys": [f"{key}.pub"]}]
    lab.play("sunk", variables={"sunk_users": users})
    grace, job = user(lab, "grace", key=key), ada.start_job()
    grace.sh("srun sh -c 'id -un > proof'")
    assert "Permission denied" in ada.attempt("cat /home/grace/proof").stderr
    assert user(lab, "grace").is_refused()

    lab.play("sunk", variables=IMPATIENT)
    ada.end_job(job)
    eventually(grace.is_refused)
    assert ada.sh("sacctmgr -nP show user grace") == ""
    assert lab.kubectl("exec -n slurm deployment/slurm-login-main -- cat /home/grace/proof") == "grace"


def test_only_the_named_workloads_get_the_toleration(lab, ada):
    lab.kubectl("label namespace default pod-security.kubernetes.io/enforce=baseline")
    own = {"key": "example.com/own", "operator": "Exists"}
    workloads = [deployment(name, "agent1") for name in ("shop", "blog")]
    for workload in workloads:
        workload["spec"]["template"]["spec"]["tolerations"] = [own]
    lab.apply(*workloads)
    assert "default/shop" in lab.play("sunk", variables={"sunk_patch_workloads": ["default/sh*"]})
    found = {item["metadata"]["name"]: item["spec"]["template"]["spec"] for item in lab.get("deployments")["items"]}
    assert found["shop"]["tolerations"] == [own, {"key": LOCK, "operator": "Exists", "effect": "NoExecute"}]
    assert found["blog"]["tolerations"] == [own]


def test_removal_keeps_the_homes_and_the_accounting(lab, ada):
    job = ada.start_job()
    assert "sunk_confirm" in lab.play("sunk_remove", ok=False)
    assert f"{job} (ada)" in lab.play("sunk_remove", "-e", "sunk_confirm=slurm", ok=False, variables=IMPATIENT)
    ada.end_job(job)

    lab.play("sunk_remove", "-e", "sunk_confirm=slurm")
    assert "slurm" not in releases(lab)
    eventually(lambda: not lasting_pods(lab, COMPUTE))
    lab.play("sunk")
    assert user(lab).sh("srun cat note") == "kept"
    assert user(lab).state_of(job) == "COMPLETED"


def test_removal_deletes_the_data_when_told_to(lab, ada):
    lab.play("sunk_remove", "-e", "sunk_confirm=slurm", "-e", "sunk_remove_data=true")
    eventually(lambda: not lab.get("persistentvolumes")["items"])
    assert [lab.sh(host, "ls /opt/local-path-provisioner") for host in ("server1", "agent1")] == ["", ""]
