"""Validating and planning for many generated hosts, with no network at all."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]


def inventory(count):
    lines = [f"node{n} ansible_host=198.18.{n // 250}.{n % 250 + 1}" for n in range(count)]
    variables = ["ansible_connection=generated", "ansible_python_interpreter=/usr/bin/python3"]
    variables += ["rke2_version=v1.34.3+rke2r1", "rke2_kubeconfig_path=", "cilium_l2_pools=198.18.200.0/28"]
    return "\n".join(["[rke2_servers]", *lines[:3], "[rke2_agents]", *lines[3:], "[all:vars]", *variables, ""])


def memory(pid):
    """The bytes that a process and its descendants hold together, with shared pages counted once."""
    try:
        own = int(Path(f"/proc/{pid}/smaps_rollup").read_text().split("\nPss:")[1].split()[0]) * 1024
        children = [
            child for task in Path(f"/proc/{pid}/task").iterdir() for child in (task / "children").read_text().split()
        ]
    except (OSError, IndexError):
        return 0
    return own + sum(map(memory, children))


def once(count):
    """The seconds and the peak memory of one run."""
    with tempfile.TemporaryDirectory() as folder, open(f"{folder}/output", "w+") as output:
        Path(folder, "hosts").write_text(inventory(count))
        argv = ["unshare", "--net", Path(sys.executable).with_name("ansible-playbook"), HERE / "generated/plan.yml"]
        env = {**os.environ, "PYTHONPATH": f"{ROOT}/tests/unit"}
        began, peak = time.monotonic(), 0
        with subprocess.Popen(
            [*argv, "-i", f"{folder}/hosts"], cwd=ROOT, env=env, stdin=subprocess.DEVNULL, stdout=output, stderr=output
        ) as run:
            while run.poll() is None:
                peak = max(peak, memory(run.pid))
                time.sleep(0.2)
        seconds = time.monotonic() - began
        output.seek(0)
        text = output.read()
    assert run.returncode == 0 and "join as agent" in text, text[-3000:]
    return seconds, peak


def measure(runs):
    small, large = ([once(count) for _ in range(runs)] for count in (100, 1000))
    hundred, thousand = (median(seconds for seconds, _ in results) for results in (small, large))
    detail = f"{thousand:.1f} s against {hundred:.1f} s"
    yield "Validate and plan, 1,000 hosts against 100", thousand / hundred, 12, detail
    yield "Peak memory for 1,000 hosts, in GB", max(peak for _, peak in large) / 1e9, 1, ""
