import pytest
import updates
from lab_driver import eventually

OLD, NEW = "595.91.07", "595.99.01"
DAEMONS = "nvidia-fabricmanager nvidia-persistenced"
SPLIT = {"nvidia_gpu_mig_strategy": "single", "nvidia_gpu_mig_layout": ["3g.40gb", "3g.40gb"]}


@pytest.fixture(scope="module", autouse=True)
def _hgx(lab):
    lab.sh("agent1", "echo hgx > /etc/lab-gpu-model")
    lab.reboot("agent1")


def offered(lab):
    return int(lab.nodes()["agent1"]["status"]["allocatable"]["nvidia.com/gpu"])


def test_fabric_manager_comes_at_the_driver_s_version_and_runs(lab):
    lab.site()
    assert lab.sh("agent1", f"systemctl is-active {DAEMONS}").split() == ["active"] * 2
    assert updates.version(lab, "agent1", "nvidia-fabricmanager") == f"{OLD}-1"
    assert "nvidia-fabricmanager" in lab.sh("agent1", "apt-mark showhold")
    assert offered(lab) == 2
    assert not lab.site().changed


def test_cards_that_are_listed_while_the_fabric_is_down_fail_verification_and_a_run_mends_it(lab):
    lab.sh("agent1", "systemctl stop nvidia-fabricmanager; nvidia-smi -L")
    run = lab.play("verify", ok=False)
    assert run.failed == {"agent1"}
    assert 'is "In Progress"' in run
    before = lab.started("agent1")
    assert "start nvidia-fabricmanager" in lab.site()
    assert lab.started("agent1") == before


def test_cuda_that_cannot_start_fails_verification(lab):
    lab.sh("agent1", "mv /usr/lib/libcuda.so.1 /root")
    assert "CUDA does not start: libcuda.so.1" in lab.play("verify", ok=False)
    lab.sh("agent1", "mv /root/libcuda.so.1 /usr/lib")


def test_a_mig_layout_is_made_in_a_drain_and_outlasts_a_reboot(lab):
    run = lab.site(variables=SPLIT)
    assert run.output.index("Drain the node]") < run.output.index("Create the MIG devices")
    assert offered(lab) == 4
    lab.reboot("agent1")
    eventually(lambda: lab.host("agent1").service("rke2-agent").is_running)
    assert lab.sh("agent1", "nvidia-smi -L").count("MIG 3g.40gb") == 4
    assert lab.sh("agent1", f"systemctl is-active {DAEMONS}").split() == ["active"] * 2
    assert not lab.site(variables=SPLIT).changed


def test_a_layout_that_does_not_fit_is_named(lab):
    run = lab.site(variables={**SPLIT, "nvidia_gpu_mig_layout": ["4g.40gb", "4g.40gb"]}, ok=False)
    assert "Insufficient Resources" in run
    lab.site(variables=SPLIT)
    assert (offered(lab), lab.nodes()["agent1"]["spec"].get("unschedulable")) == (4, None)


def test_a_kernel_for_which_the_driver_has_no_module_is_not_booted(lab):
    updates.offer_again(lab, "agent1", OLD, NEW)
    updates.offer_kernel(lab, "agent1", "99.1", headers=True)
    before = lab.boot_ids("agent1")
    assert "its GPUs would not work with the new kernel" in lab.play("patch", variables=SPLIT, ok=False)
    assert lab.boot_ids("agent1") == before
    assert updates.version(lab, "agent1", "libnvidia-ml1") == f"{OLD}-1"


def test_the_driver_and_the_kernel_move_together(lab):
    before = lab.boot_ids("agent1")
    lab.play("patch", variables={**SPLIT, "rke2_patch_gpu_driver": True})
    assert lab.boot_ids("agent1") != before
    assert NEW in lab.sh("agent1", "cat /proc/driver/nvidia/version")
    assert updates.version(lab, "agent1", "nvidia-fabricmanager") == f"{NEW}-1"
    assert "libnvidia-ml1" in lab.sh("agent1", "apt-mark showhold")
    assert (offered(lab), lab.nodes()["agent1"]["spec"].get("unschedulable")) == (4, None)
