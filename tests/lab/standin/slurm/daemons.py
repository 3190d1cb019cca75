"""The entry points of Slinky's images. Each starts Debian's daemons, and ends with the main one."""

from __future__ import annotations

import os
import re
import signal
import subprocess
import sys
from pathlib import Path

from support import web
from support.runtime import run, spawn, write

from . import container, metrics
from .config import METRICS_PORT
from .container import supervise

SSH_FILES = {
    "sshd_config": "/etc/ssh/sshd_config",
    "ssh_host_ed25519_key": "/etc/ssh/ssh_host_ed25519_key",
    "authorized_keys": "/root/.ssh/authorized_keys",
    "sssd.conf": "/etc/sssd/sssd.conf",
}


def _own_copy_of_configuration() -> None:
    for file in Path("/mnt/slurm").glob("[!.]*"):
        container.configure(file.name, file.read_bytes())


def _start_sshd_and_sssd() -> None:
    for name, path in SSH_FILES.items():
        if (file := Path("/mnt/ssh", name)).exists():
            write(Path(path), file.read_bytes())
    if not Path(SSH_FILES["ssh_host_ed25519_key"]).exists():
        run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", SSH_FILES["ssh_host_ed25519_key"])
    Path("/run/sshd").mkdir(0o755, exist_ok=True)
    spawn(supervise, "sssd", "--interactive")
    spawn(supervise, "/usr/sbin/sshd", "-D", "-e")


def _metrics(path: str, _: bytes) -> bytes | None:
    return metrics.page(path) if os.environ["METRICS"] == "True" else None


def _held_back() -> list[str]:
    """As upstream, the node has its host's size, and what exceeds the pod's limits is set aside."""
    host = {key: int(value) for key, value in re.findall(r"(\w+)=(\d+)", run("slurmd", "-C"))}
    cpus, memory = (int(os.environ.get(name, "0")) for name in ("POD_CPUS", "POD_MEMORY"))
    spare = {
        "CoreSpecCount": cpus and host["CPUs"] // host["ThreadsPerCore"] - cpus // host["ThreadsPerCore"],
        "MemSpecLimit": memory and host["RealMemory"] - memory,
    }
    return [f"{key}={value}" for key, value in spare.items() if value > 0]


def slurmctld() -> int:
    spawn(web.serve, METRICS_PORT, _metrics)
    if Path(os.environ["STATE"], "node_state").exists():
        # Debian's Slurm is older than reconfig_on_restart, by which the nodes get the new files.
        spawn(supervise, "scontrol", "reconfigure")
    # As upstream's supervisor, wait until slurmctld has saved its state. It gets the signal with the process group.
    signal.signal(signal.SIGTERM, lambda *_: None)
    return subprocess.call(["slurmctld", "-D"])


def slurmdbd() -> None:
    _own_copy_of_configuration()
    os.execvp("slurmdbd", ["slurmdbd", "-D"])


def slurmd() -> None:
    _own_copy_of_configuration()
    for folder in ("/var/spool/slurmd", "/run/slurm"):
        Path(folder).mkdir(exist_ok=True)
    if Path("/mnt/ssh").exists():
        _start_sshd_and_sssd()
    conf = " ".join([os.environ["NODE_CONF"], *_held_back()])
    supervise("slurmd", "-D", "-Z", "--conf-server", os.environ["CONF_SERVER"], "--conf", conf)


def login() -> None:
    _own_copy_of_configuration()
    Path("/run/slurm").mkdir(exist_ok=True)
    _start_sshd_and_sssd()
    supervise("sackd", "-D", "--conf-server", os.environ["CONF_SERVER"])


def main() -> int | None:
    return {"slurmctld": slurmctld, "slurmdbd": slurmdbd, "slurmd": slurmd, "login": login}[sys.argv[1]]()
