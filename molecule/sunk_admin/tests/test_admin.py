"""One Slurm, from its install to the loss of every host. The tests are for the stand-ins, and for LAB_REAL."""

import os
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
import yaml
from lab_driver import LAB, STATE, eventually
from slurm_driver import User, lasting_pods, releases

HOSTS = ("server1", "agent1", "agent2")
COMPUTE = "-n slurm -l app.kubernetes.io/name=slurmd"
ada, bob = User("ada", "198.18.0.205"), User("bob", "198.18.0.205")


@pytest.fixture(scope="module")
def given(lab):
    """The inventory's variables. A test's edits stay for those that follow."""
    return yaml.safe_load((lab.scenario / "inventory.yml").read_text())["all"]["vars"]


def pod_on(lab, node):
    return lab.get(f"pods {COMPUTE} --field-selector spec.nodeName={node}")["items"][0]["metadata"]["name"]


def reason_of(node):
    return ada.sh(f"sinfo -hN -p all -n {node} -o %E")


def association(user, fields):
    return ada.sh(f"sacctmgr -nP show associations user={user} format={fields}").splitlines()


def host_key():
    scan = [LAB, "run", "ssh-keyscan", "-t", "ed25519", ada.address]
    return [line for line in subprocess.run(scan, capture_output=True, text=True).stdout.splitlines() if line[0] != "#"]


def test_the_install_says_what_it_opens_and_where_the_data_is(lab):
    lab.sh("agent2", "touch /etc/lab-gpu-numa")
    for host in HOSTS:
        lab.sh(host, "mkdir -p /srv/data; echo dataset > /srv/data/readme")
    run = lab.site()
    assert "Compute pods are privileged" in run
    assert "server1 holds slurm/slurm-nfs in /opt/local-path-provisioner/" in run
    assert "ssh ada@198.18.0.205" in run


def test_a_gpu_that_is_local_to_half_a_socket_is_usable():
    assert ada.sh("sinfo -hN -p gpu -o %G") == "gpu:gtx_1080:2(S:0-1)"


def test_a_job_over_its_users_gpu_limit_waits():
    job = bob.sh("sbatch --parsable --gres=gpu:2 --wrap true")
    eventually(lambda: bob.sh(f"squeue -h -j {job} -o '%T %r'") == "PENDING AssocGrpGRES")
    bob.sh(f"scancel {job}")
    assert bob.sh("srun --gres=gpu:1 printenv CUDA_VISIBLE_DEVICES") == "0"


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ("--account=nosuch", "Invalid account"),
        ("--account=physics", "Invalid account"),
        ("--qos=urgent", "Invalid qos"),
        ("--partition=reserved", "Invalid account"),
        ("--time=2:00:00", "time limit is invalid"),
    ],
)
def test_a_job_against_the_policy_is_refused(options, said):
    assert said in bob.attempt(f"sbatch {options} --wrap true").stderr


def test_the_account_tree_has_its_shares():
    shares = dict(
        line.strip().split("|")
        for line in ada.sh("sshare -nP -o account,normshares").splitlines()[1:]
        if line[0] == " "
    )
    assert float(shares["science"]) / float(shares["prod"]) == pytest.approx(1.5, 0.01)
    assert ada.sh("sacctmgr -nP show associations account=physics format=parentname").split() == ["science"]
    assert "PriorityWeightFairShare = 10000" in " ".join(ada.sh("scontrol show config").split())


def test_an_urgent_job_preempts_a_low_one():
    low = bob.start_job("--partition=cpu --exclusive")
    assert ada.sh("srun --partition=cpu --exclusive --qos=urgent --time=5 hostname") == "agent1"
    eventually(lambda: bob.state_of(low) == "PREEMPTED")


def test_a_job_reads_data_and_home_after_the_prolog():
    ada.sh("echo mine > note")
    said = ada.sh("srun sh -c 'cat /data/readme note /tmp/prolog-$SLURM_JOB_ID'")
    assert said.splitlines() == ["dataset", "mine", 'prolog for ada; it\'s "text"']


def test_people_have_their_groups_shell_and_sudo():
    assert "5000(ml)" in ada.sh("srun id")
    assert bob.sh("echo $SHELL") == "/bin/dash"
    assert ada.sh("sudo -n id -u") == "0"
    assert bob.attempt("sudo -n true").returncode


def test_nobody_can_replace_a_home_and_writes_are_synchronous(lab):
    assert "Permission denied" in bob.attempt("mv /home/ada /home/gone").stderr
    assert "Permission denied" in bob.attempt("mkdir /home/carol").stderr
    assert {"nosuid", "nodev"} <= {*ada.sh("findmnt -no OPTIONS /home").split(",")}
    assert ",sync," in lab.kubectl("logs -n slurm deployment/slurm-nfs")
    assert {volume["spec"]["persistentVolumeReclaimPolicy"] for volume in lab.get("pv")["items"]} == {"Retain"}


def test_policy_changes_under_a_running_job_with_no_drain_and_what_was_made_by_hand_stays(lab, given):
    ada.sh("sacctmgr -i add account guests; sacctmgr -i modify user bob set MaxJobs=7; sacctmgr -i add qos own")
    job, pods = ada.start_job(), lasting_pods(lab, COMPUTE)
    given["sunk_partitions"][0]["max_time"] = "2:00:00"
    given["sunk_users"][1]["account"] = "physics"
    given["sunk_accounts"].pop()
    del given["sunk_qos"][1]["max_time"]

    plan = lab.play("sunk", "--check", "--diff", variables=given)
    for line in ("-      MaxTime: 01:00:00", "+      MaxTime: 02:00:00", "move bob from the account prod to physics"):
        assert line in plan
    assert ("- drain " in plan, "replace the compute pods" in plan) == (False, False)

    lab.play("sunk", variables={**given, "sunk_drain_timeout": 0})
    assert bob.sh("srun --time=90 printenv SLURM_JOB_ACCOUNT") == "physics"
    assert (ada.state_of(job), lasting_pods(lab, COMPUTE)) == ("RUNNING", pods)
    assert "kubemesh" not in ada.sh("sacctmgr -nP show events format=reason")
    assert association("bob", "account,grptres,maxjobs") == ["physics|gres/gpu=1|7"]
    assert ada.sh("sacctmgr -nP show accounts format=account").split() == ["guests", "physics", "root", "science"]
    assert set(ada.sh("sacctmgr -nP show qos format=name,maxwall").split()) == {"normal|", "low|", "urgent|", "own|"}
    ada.end_job(job)
    assert lab.play("sunk", variables=given).changed == set()


def test_a_setting_on_which_the_controller_stops_is_named_and_rolled_back(lab, given):
    job = ada.start_job()
    bad = {"slurm": {"controller": {"extraConfMap": {"FromTheFuture": "1"}}}}
    run = lab.play("sunk", variables={**given, "sunk_chart_values": bad}, ok=False)
    assert "unrecognized key: FromTheFuture" in run
    assert "The earlier settings are back, and the controller runs." in run
    ada.end_job(job)


def test_each_node_gets_its_new_pod_as_it_falls_idle_and_an_administrators_drain_stays(lab, given):
    job, busy, idle = ada.start_job("--partition=cpu"), pod_on(lab, "agent1"), pod_on(lab, "agent2")
    scratch = {"slurmd": {"volumeMounts": [{"name": "scratch", "mountPath": "/scratch"}]}}
    scratch["podSpec"] = {"volumes": [{"name": "scratch", "emptyDir": {}}]}
    given["sunk_chart_values"] = {"slurm": {"nodesetDefaults": scratch}}
    given["sunk_node_groups"][1]["memory"] = "4Gi"
    ada.sh("scontrol update NodeName=agent1 State=DRAIN Reason='bad DIMM, slot 3'")
    with ThreadPoolExecutor() as pool:
        running = pool.submit(lab.play, "sunk", variables=given)
        try:
            on_the_new_pod = "srun --immediate=5 --partition=gpu --mem=100 sh -c 'ls -d /scratch; cat note'"
            eventually(
                lambda: running.done() or ada.attempt(on_the_new_pod).stdout.split() == ["/scratch", "mine"], 500
            )
            assert not running.done(), running.result()
            assert (pod_on(lab, "agent1"), pod_on(lab, "agent2") != idle) == (busy, True)
        finally:
            ada.end_job(job)
        running.result()
    assert pod_on(lab, "agent1") != busy
    assert (ada.nodes()["agent1"], reason_of("agent1")) == ("drained", "bad DIMM, slot 3")
    assert "No reservations" in ada.sh("scontrol show reservations")
    assert "node configuration is not available" in ada.attempt("srun --partition=gpu --mem=5G true").stderr
    ada.sh("scontrol update NodeName=agent1 State=RESUME")


def test_the_acceptance_suite_passes_and_says_what_it_skips(lab, given):
    eventually(lambda: set(ada.nodes().values()) == {"idle"})
    lines = [line.split() for line in lab.play("sunk_acceptance", variables=given).output.splitlines()]
    outcomes = {
        " ".join(words[: words.index(outcome)]): outcome
        for words in lines
        for outcome in {"passed", "skipped"} & {*words}
    }
    tests = ("SSH login", "batch job", "accounting", "job array", "several nodes", "mounts", "GPUs of gpu", "leftovers")
    assert outcomes == {**dict.fromkeys(tests, "passed"), "pyxis": "skipped", "NCCL": "skipped"}
    assert "kubemesh" not in ada.sh("ls -a")


def test_a_failed_gpu_drains_its_node_with_the_reason_and_fails_verify_yml(lab, given):
    lost = "Unable to determine the device handle for GPU0000:0A:00.0: Unknown Error"
    inside = f"exec -i -n slurm {pod_on(lab, 'agent2')} -c slurmd --"
    lab.kubectl(f"{inside} tee /run/lab-gpu-fault", stdin=f"{lost}\n")
    eventually(lambda: ada.nodes()["agent2"] == "drained", 150)
    assert reason_of("agent2") == f"GPU check: {lost}"
    run = lab.play("verify", variables={**given, "rke2_kubeconfig_path": ""}, ok=False)
    assert (run.summary[2], run.summary[-2]) == ("Nodes: Checked.", "Slurm: FAILED, with the error above.")
    assert f"agent2 is drained (GPU check: {lost})" in run
    lab.kubectl(f"{inside} rm /run/lab-gpu-fault")
    ada.sh("scontrol update NodeName=agent2 State=RESUME")


def test_home_moves_to_another_volume_with_its_files(lab, given):
    ada.sh("mkdir -p 'a b'; ln -s ../note 'a b/link'; chgrp ml 'a b'; chmod 2750 'a b'")
    listing, before = "find . ! -name .bash_history -printf '%p %m %U %G %l\\n' | sort", releases(lab)
    files = ada.sh(listing)
    given["sunk_home_size"] = "50Gi"
    assert "sunk_home_move=copy" in lab.play("sunk", variables=given, ok=False)
    assert releases(lab) == before

    assert "The old /home stays in the claim slurm-nfs." in lab.play(
        "sunk", variables={**given, "sunk_home_move": "copy"}
    )
    assert [line for line in ada.sh(listing).splitlines() if line in files] == files.splitlines()
    assert ada.sh("srun sh -c 'cat a\\ b/link; echo moved > marker'") == "mine"
    assert lab.sh("server1", "cat /opt/local-path-provisioner/*_slurm-nfs-2/ada/marker") == "moved"
    assert lab.sh("server1", "cat /opt/local-path-provisioner/*_slurm-nfs/ada/note") == "mine"
    assert "slurm-nfs" not in {item["metadata"]["name"] for item in lab.get("deployments -n slurm")["items"]}


def test_a_backup_on_a_mount_is_private_and_a_damaged_one_is_refused(lab, given):
    there = {
        **given,
        "sunk_backup_mount": "/data/backups",
        "sunk_control_selector": {"kubernetes.io/hostname": "server1"},
    }
    lab.play("sunk_backup", variables=there)
    assert lab.sh("server1", "stat -c '%U %a' /srv/data/backups/*") == "root 700"
    lab.sh("server1", "cd /srv/data/backups/*/; tar -tzf home.tar.gz ./ada/note; truncate --size=-9 home.tar.gz")
    restore = {**there, "sunk_restore_backup": "latest", "sunk_confirm": "slurm"}
    assert "home.tar.gz is damaged" in lab.play("sunk_restore", variables=restore, ok=False)
    assert "slurm" in releases(lab)


def test_after_a_backup_and_a_wipe_of_every_host_a_restore_brings_jobs_and_files_back(lab, given):
    (folder := lab.scratch / "my backups").mkdir()
    given["sunk_backup_dir"] = str(folder)
    digest = ada.sh("head -c 20M /dev/urandom | tee big | sha256sum")
    held = ada.sh("sbatch --parsable --hold --wrap 'echo released'")
    history, key = ada.sh("sacct --allusers -XnP -S now-1day -o jobid,user,account,jobname"), host_key()
    lab.play("sunk_backup", variables=given)
    assert {os.stat(path).st_mode & 0o077 for path in folder.rglob("*")} == {0}

    for host in HOSTS:
        lab.control("wipe", host)
    (STATE / "kubeconfig").unlink()
    lab.site(variables=given)
    assert ada.attempt("cat note").returncode
    assert host_key() != key
    ada.sh("echo newer > unsaved")
    restore = {**given, "sunk_restore_backup": "latest"}
    assert "-e sunk_confirm=slurm" in lab.play("sunk_restore", variables=restore, ok=False)
    lab.play("sunk_restore", variables={**restore, "sunk_confirm": "slurm"})

    assert ada.sh("sacct --allusers -XnP -S now-1day -o jobid,user,account,jobname").startswith(history)
    assert (ada.sh("sha256sum < big"), ada.sh("srun cat note"), host_key()) == (digest, "mine", key)
    assert association("bob", "account,maxjobs") == ["physics|7"]
    assert ada.sh("sudo -n sh -c 'cat /home/.before-restore-*/ada/unsaved'") == "newer"
    ada.sh(f"scontrol release {held}")
    eventually(lambda: ada.state_of(held) == "COMPLETED", 180)
