"""site.yml in the lab: on three servers and three agents, and then on thirty agents."""

import contextlib
import io
import json
import shutil
import time
from collections import Counter
from pathlib import Path
from statistics import median

from lab_driver import Lab

HERE = Path(__file__).resolve().parent
SERVERS = [f"server{n}" for n in range(1, 4)]
AGENTS = [f"agent{n}" for n in range(1, 31)]


class Bench:
    def __init__(self, lab, agents):
        self.lab, self.agents = lab, AGENTS[:agents]
        self.hosts = SERVERS + self.agents
        self.inventory = lab.inventory_with(rke2_servers=SERVERS, rke2_agents=self.agents)

    def play(self, playbook="site.yml", *args):
        with contextlib.redirect_stdout(output := io.StringIO()):
            try:
                return self.lab.play(playbook, *args, inventory=self.inventory)
            except AssertionError as error:
                raise SystemExit(output.getvalue()) from error

    def seconds(self, playbook="site.yml"):
        began = time.monotonic()
        assert not self.play(playbook).changed
        return time.monotonic() - began

    def requests(self):
        """Those of one run that changes nothing. The stand-ins' own have another user agent."""

        def logged():
            logs = (self.lab.sh(name, f"cat {self.lab.data}/server/logs/audit*.log") for name in SERVERS)
            agents = (json.loads(line).get("userAgent", "") for log in logs for line in log.splitlines())
            return sum(agent.startswith(("kubemesh", "kubectl")) for agent in agents)

        before = logged()
        self.seconds()
        return logged() - before


def settle():
    """Wait, for two minutes at most, until the new nodes' start no longer keeps every core busy."""

    def ticks():
        counts = list(map(int, Path("/proc/stat").read_text().split()[1:9]))
        return counts[3], sum(counts)

    for _ in range(24):
        before = ticks()
        time.sleep(5)
        idle, total = (now - then for now, then in zip(ticks(), before))
        if idle > total / 3:
            return


def _measure(lab, runs):
    small = Bench(lab, 3)
    first = small.play("site.yml", "-vvv").executions
    yield "Module executions for a new agent", max(first[name] for name in small.agents), 6, ""
    again = small.play("site.yml", "-vvv").executions
    yield "Module executions per agent, no change", max(again[name] for name in small.agents), 1, ""
    yield "Module executions on three servers, no change", sum(again[name] for name in SERVERS), 3 + 1, ""
    pairs = [(small.seconds(), small.seconds(HERE / "pings.yml")) for _ in range(runs)]
    site, pings = map(median, zip(*pairs))
    yield "No-change run at 3 + 3, against ten pings", site / pings, 0.39, f"{site:.1f} s against {pings:.1f} s"
    few = small.requests()

    large = Bench(lab, 30)
    large.play()
    settle()
    larger = median(large.seconds() for _ in range(runs))
    yield "Time per host at 3 + 30, against 3 + 3", (larger / 33) / (site / 6), 1, f"{larger:.1f} s in all"
    many = large.requests()
    yield "API requests per node at 3 + 30, against 3 + 3", (many / 33) / (few / 6), 1, f"{many} against {few} in all"
    log = lab.sh("mirror", "cat /run/mirror.log").splitlines()
    downloads = Counter(line.split()[0] for line in log if ".tar.gz" in line)
    assert len(downloads) == len(large.hosts), downloads
    yield "Release downloads per host", max(downloads.values()), 1, ""


def measure(runs):
    lab = Lab(HERE)
    # All hosts share this machine's cores, so SSH needs patience, and a connection must outlast a long run.
    lab.env.update(ANSIBLE_TIMEOUT="120", ANSIBLE_SSH_ARGS="-C -o ControlMaster=auto -o ControlPersist=10m")
    lab.control("up", f"--servers={len(SERVERS)}", f"--agents={len(AGENTS)}")
    try:
        yield from _measure(lab, runs)
    finally:
        lab.control("down")
        shutil.rmtree(lab.scratch)
