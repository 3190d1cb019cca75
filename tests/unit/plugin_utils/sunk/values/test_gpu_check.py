"""The script that drains a node for its GPUs, run by a real shell."""

import subprocess

import pytest

from ansible_collections.kubemesh.cluster.plugins.plugin_utils._sunk.values import _gpu_check

LOST = "Unable to determine the device handle for GPU0000:0A:00.0: Unknown Error"


def check(folder, said, status=0, state="idle", **env):
    """Its exit status, and the reason with which it drained the node."""
    (folder := folder / "a driver/bin").mkdir(parents=True)
    programs = {
        "nvidia-smi": f"printf '{said}\\n'; exit {status}",
        "sinfo": f"echo '{state} gpu:a100:2(S:0-1)'",
        "scontrol": 'echo "$@"',
        "check": _gpu_check.script(str(folder.parent)),
    }
    for name, text in programs.items():
        (folder / name).write_text(f"#!/bin/sh\n{text}\n")
        (folder / name).chmod(0o755)
    done = subprocess.run([folder / "check"], env={"SLURMD_NODENAME": "g1", **env}, capture_output=True, text=True)
    return done.returncode, done.stdout.removeprefix("update NodeName=g1 State=DRAIN Reason=").strip()


@pytest.mark.parametrize(
    ("said", "status", "reason"),
    [
        (r"0, 0\n1, 0", 0, ""),
        (r"0, [N/A]\n1, [N/A]", 0, ""),
        ("0, 0", 0, "GPU check: only 1 of 2 GPUs answer"),
        (r"0, 0\n1, 12", 0, "GPU check: GPU 1 has 12 uncorrected ECC errors"),
        (r"0, [GPU requires reset]\n1, 0", 0, "GPU check: GPU 0: GPU requires reset"),
        (LOST, 15, f"GPU check: {LOST}"),
        ("", 124, "GPU check: nvidia-smi hangs"),
    ],
)
def test_a_fault_drains_the_node_with_its_reason(tmp_path, said, status, reason):
    assert check(tmp_path, said, status) == (0, reason)


def test_an_administrators_reason_stays(tmp_path):
    assert check(tmp_path, LOST, 15, "drained") == (0, "")


def test_as_a_prolog_it_keeps_a_gpu_job_off_the_node_and_lets_another_start(tmp_path):
    assert check(tmp_path / "gpu", LOST, 15, SLURM_JOB_ID="7", SLURM_JOB_GPUS="0") == (1, f"GPU check: {LOST}")
    assert check(tmp_path / "cpu", LOST, 15, SLURM_JOB_ID="8") == (0, "")
