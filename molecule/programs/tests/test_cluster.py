"""Three servers, a floating address, a GPU agent and Slurm, through restarts, a power cut and a restore."""

import json

from lab_driver import DATA, eventually, the_kubeconfig_works
from slurm_driver import User, in_pod, releases

SERVERS = ("server1", "server2", "server3")
VIP = "198.18.0.100"
ada = User("ada", "198.18.0.200")


def holders(lab, *servers):
    return [name for name in servers if f" {VIP}/32" in lab.sh(name, "ip -brief address")]


def a_job_runs():
    eventually(lambda: ada.attempt("sinfo -h -p all -o %T").stdout == "idle\n", 420)
    # A controller that has restarted shows its nodes as it saved them, before it can reach them.
    eventually(lambda: ada.attempt("timeout 20 srun --immediate=10 true").returncode == 0, 180)
    job = ada.sh("sbatch --parsable --gres=gpu:1 --wrap 'id -un; nvidia-smi -L'")
    try:
        eventually(lambda: ada.attempt(f"sacct -XnP -j {job} -o state").stdout == "COMPLETED\n", 180)
    finally:
        print(ada.attempt(f"exec 2>&1; scontrol show job {job}; sacct -X; sinfo -R; sdiag | head -20").stdout)
    user, card = ada.sh(f"cat slurm-{job}.out").splitlines()
    return user == "ada" and "GB10" in card


def test_one_run_brings_it_all_up_and_a_user_runs_a_job(lab):
    lab.site()
    assert lab.ready_nodes() == {*SERVERS, "agent1"}
    assert a_job_runs()


def test_the_controllers_state_is_whole_and_closed_to_other_accounts(lab):
    """Without these files, Slurm 26.05 does not start after a power cut."""
    saved = in_pod(lab, "slurmctld", "ls /var/spool/slurmctld/slurm").split()
    assert {"assoc_usage", "resv_state", "trigger_state", "fed_mgr_state", "job_state", "node_state"} <= set(saved)
    assert in_pod(lab, "slurmctld", "stat -c %U:%a /var/spool/slurmctld/slurm") == "slurm:700"
    assert "WORLD WRITABLE" not in lab.kubectl("logs -n slurm slurm-controller-0 --all-containers")


def test_a_second_run_after_every_server_has_restarted_changes_nothing(lab):
    for name in SERVERS:
        lab.sh(name, "systemctl restart rke2-server")
    # At each start, RKE2 places the charts that are not in use too, and removes them once it is up.
    eventually(lambda: not any(path.endswith("/rke2-traefik.yaml") for path in lab.disk_state(*SERVERS)))
    files, running = lab.disk_state(*SERVERS), (lab.started(*SERVERS, "agent1"), releases(lab))
    assert lab.site().changed == set()
    assert lab.disk_state(*SERVERS) == files
    assert (lab.started(*SERVERS, "agent1"), releases(lab)) == running


def test_a_new_directory_password_reaches_the_compute_pods(lab):
    patch = json.dumps({"stringData": {"bind-password": "another-password"}})
    lab.kubectl(f"patch secret -n slurm slurm-directory-client -p '{patch}'")
    lab.play("sunk")
    assert "another-password" in in_pod(lab, "slurmd", "cat /etc/sssd/sssd.conf")
    assert a_job_runs()


def test_a_new_config_file_reaches_the_compute_pods(lab):
    values = {"slurm": {"configFiles": {"mpi.conf": "# from the inventory"}}}
    lab.play("sunk", variables={"sunk_chart_values": values})
    cached = "sh -c 'cat /var/spool/slurmd/conf-cache/mpi.conf || true'"
    eventually(lambda: "from the inventory" in in_pod(lab, "slurmd", cached))
    lab.play("sunk")


def test_the_address_moves_when_its_holder_is_powered_off(lab):
    (holder,) = holders(lab, *SERVERS)
    others = [name for name in SERVERS if name != holder]
    lab.control("stop", holder)
    eventually(the_kubeconfig_works, 120)
    (successor,) = holders(lab, *others)
    assert lab.get("lease -n kube-system kubemesh-api-vip", successor)["spec"]["holderIdentity"] == successor

    lab.control("start", holder)
    lab.site()
    assert len(holders(lab, *SERVERS)) == 1
    assert a_job_runs()


def test_a_snapshot_restores_and_slurm_goes_on(lab):
    lab.kubectl("create configmap earlier")
    lab.play("snapshot", variables={"rke2_snapshot_name": "good", "rke2_snapshot_server": "server1"})
    lab.kubectl("delete configmap earlier")
    name = lab.sh("server1", f"cd {DATA}/server/db/snapshots; ls good-*")

    lab.play("restore", variables={"rke2_confirm": "kubemesh", "rke2_restore_snapshot": name})
    assert lab.kubectl("get configmap earlier -o name") == "configmap/earlier"
    assert lab.etcd_members() == list(SERVERS)
    assert the_kubeconfig_works()
    assert len(holders(lab, *SERVERS)) == 1
    assert a_job_runs()
    assert lab.site().changed == set()
