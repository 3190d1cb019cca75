"""Our templates, run by Semaphore itself."""

import re
import subprocess

from lab_driver import LAB, STATE

LABELLED = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "beside", "namespace": "default"}}
VARIABLES = {
    "rke2_timeout": 150,
    "rke2_manifests": ["files/beside.yaml"],
    "flux_git_url": "https://git.example.com/fleet.git",
    "flux_registry": "198.18.0.2/fluxcd",
    "flux_wait": False,
    "sunk_monitoring": False,
    "sunk_users": [{"name": "ada", "ssh_keys": ["files/ada.pub"]}],
}


def hosts(*compute):
    # The key comes from Semaphore's own store.
    text = re.sub(r"(?m)^ansible_ssh_private_key_file=.*\n", "", (STATE / "hosts").read_text())
    return "\n".join([text, "[slurm_nodes]", *compute, ""])


def test_converge_brings_up_a_cluster_with_slurm_and_flux_from_files_beside_the_inventory(lab, semaphore):
    (lab.scratch / "password").write_text("the-vault")
    encrypt = [LAB, "run", "ansible-vault", "encrypt", f"--vault-password-file={lab.scratch}/password"]
    vault = subprocess.run(
        encrypt, input="rke2_token: MARKER-token\n", capture_output=True, text=True, check=True
    ).stdout
    files = {"files/beside.yaml": LABELLED, "files/ada.pub": (STATE / "id_ed25519.pub").read_text()}
    files.update({"group_vars/all/main.yml": VARIABLES, "group_vars/all/vault.yml": vault})
    semaphore.commit({**files, "hosts": re.sub(r"(?m)^agent2 .*\n", "", hosts("agent1"))})

    assert "MARKER" not in semaphore.run("Converge")

    assert lab.ready_nodes() == {"server1", "agent1"}
    assert lab.sh("server1", "cat /var/lib/rancher/rke2/server/token").endswith("MARKER-token")
    assert lab.get("configmap beside") and lab.get("gitrepository flux-system -n flux-system")
    assert not (STATE / "kubeconfig").exists()


def test_a_compute_node_is_added_under_a_limit(lab, semaphore):
    semaphore.commit({"hosts": hosts("agent1", "agent2")})
    semaphore.run("Converge", limit="agent2")
    assert len(lab.get("pods -n slurm -l app.kubernetes.io/name=slurmd")["items"]) == 2


def test_the_drift_check_passes_and_then_fails_on_a_change_to_a_node_to_slurm_and_to_flux(lab, semaphore):
    semaphore.run("Drift check", survey_rke2_fail_on_drift="true")
    lab.sh("agent1", "echo 'debug: true' >> /etc/rancher/rke2/config.yaml")
    lab.kubectl("delete networkpolicies --all -n slurm")
    lab.kubectl("delete deployment notification-controller -n flux-system")
    run = semaphore.run("Drift check", ok=False, survey_rke2_fail_on_drift="true")
    assert "differs from the inventory in: nodes, Slurm, Flux" in run
    assert "debug: true" in lab.sh("agent1", "cat /etc/rancher/rke2/config.yaml")


def test_a_job_of_slurms_reaches_the_cluster_and_keeps_no_backup_in_semaphores_folder(lab, semaphore, tmp_path):
    assert "mounted volume" in semaphore.run("Back Slurm up", ok=False)
    semaphore.commit({"group_vars/all/main.yml": {**VARIABLES, "sunk_backup_dir": str(tmp_path)}})
    semaphore.run("Back Slurm up")
    assert len(list(tmp_path.iterdir())) == 1
