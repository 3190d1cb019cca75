"""Validating and planning for many generated hosts, with no network at all."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

ROOT = Path(__file__).resolve().parents[2]
# The last commit that resolved each host's settings in a task of its own.
YARDSTICK = "2f2dc5c"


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


def once(count, playbook, expected, tree=ROOT):
    """The seconds and the peak memory of one run."""
    with tempfile.TemporaryDirectory() as folder, open(f"{folder}/output", "w+") as output:
        Path(folder, "hosts").write_text(inventory(count))
        argv = ["unshare", "--net", Path(sys.executable).with_name("ansible-playbook"), playbook, f"-i{folder}/hosts"]
        env = {**os.environ, "PYTHONPATH": f"{tree}/tests/unit"}
        env["ANSIBLE_CONNECTION_PLUGINS"] = f"{tree}/tests/bench/generated/connection_plugins"
        began, peak = time.monotonic(), 0
        with subprocess.Popen(argv, cwd=tree, env=env, stdin=subprocess.DEVNULL, stdout=output, stderr=output) as run:
            while run.poll() is None:
                peak = max(peak, memory(run.pid))
                time.sleep(0.2)
        seconds = time.monotonic() - began
        output.seek(0)
        text = output.read()
    assert run.returncode == 0 and expected in text, text[-3000:]
    return seconds, peak


def measure(runs):
    plan = ("tests/bench/generated/plan.yml", "join as agent")
    with tempfile.TemporaryDirectory() as yardstick:
        subprocess.run(["sh", "-ec", f'git archive {YARDSTICK} | tar x -C "$0"', yardstick], cwd=ROOT, check=True)
        kinds = {
            "hundred": (100, *plan),
            "thousand": (1000, *plan),
            "yardstick": (1000, *plan, yardstick),
            "validate": (1000, "playbooks/validate.yml", "The inventory is valid"),
            "debug": (1000, "tests/bench/generated/debug.yml", "Hello"),
        }
        rounds = [{kind: once(*run) for kind, run in kinds.items()} for _ in range(runs)]
    took = {kind: median(results[kind][0] for results in rounds) for kind in kinds}

    def ratio(kind, other, target):
        return took[kind] / took[other], target, f"{took[kind]:.1f} s against {took[other]:.1f} s"

    yield "validate.yml for 1,000 hosts, against one debug", *ratio("validate", "debug", 0.5)
    yield f"Validate and plan, 1,000 hosts, against {YARDSTICK}", *ratio("thousand", "yardstick", 0.25)
    yield "Validate and plan, 1,000 hosts against 100", *ratio("thousand", "hundred", 12)
    yield "Peak memory for 1,000 hosts, in GB", max(results["thousand"][1] for results in rounds) / 1e9, 1, ""
