"""What diagnose.yml reads on one host, beyond the plan's observation."""

from __future__ import annotations

import os
import re
from typing import TypedDict

from .._base import _files, _process, _systemd
from .._host import _network
from .._rke2 import _etcd
from .._rke2._kubelet_log import KubeletLog

_LOG_BYTES = 1 << 18
_COMMANDS = {
    "kernel.log": ("journalctl", "--dmesg", "--since=-24h", "--priority=warning", "--lines=500", "--no-pager"),
    "failed-units.txt": ("systemctl", "--failed", "--no-pager"),
    # Local ones only, since a lost NFS server would hang it.
    "disks.txt": ("df", "--local", "--human-readable", "--exclude-type=overlay", "--exclude-type=tmpfs"),
    "addresses.txt": ("ip", "-brief", "address"),
    "routes.txt": ("ip", "route"),
    "time.txt": ("timedatectl", "show"),
    "gpus.txt": ("nvidia-smi", "-L"),
}


class Disk(TypedDict):
    path: str
    free: int
    size: int
    free_inodes: float  # as a share


class Evidence(TypedDict):
    """Its files may hold secrets."""

    files: dict[str, str]
    disks: list[Disk]
    free_memory: float  # as a share
    kubelet: str  # its last words, if it does not answer
    blocked: list[str]  # the servers' ports that this host cannot reach
    etcd: str


def gather(role: str, data_dir: str, source: str, targets: list[_network.Probe]) -> Evidence:
    files = {name: _process.attempt(argv, 20).stdout for name, argv in _COMMANDS.items()}
    files[f"rke2-{role}.log"] = "\n".join(_systemd.journal(f"rke2-{role}", 0, lines=1000, output="short-iso"))
    for log in ("agent/logs/kubelet.log", "agent/containerd/containerd.log"):
        # The first line may be cut, and half a secret would not be recognised.
        files[os.path.basename(log)] = "\n".join(_files.tail(f"{data_dir}/{log}", _LOG_BYTES)[1:])
    memory = dict(re.findall(r"^(\w+):\s+(\d+)", _files.read("/proc/meminfo") or "", re.M))
    answers = 10250 in _network.listening_ports()
    return Evidence(
        files={name: text for name, text in files.items() if text},
        disks=_disks([data_dir, f"{data_dir}/server/db", "/var/lib/kubelet", "/var/log", "/"]),
        free_memory=int(memory["MemAvailable"]) / int(memory["MemTotal"]),
        kubelet="" if answers else next(iter(KubeletLog(data_dir).last_failure()), "Its log is empty."),
        blocked=_network.blocked_paths(source, targets) if source else [],
        etcd=_etcd.complaint() if role == "server" else "",
    )


def _disks(paths: list[str]) -> list[Disk]:
    """Each file system once, under the first of its paths."""
    found: dict[int, Disk] = {}
    for path in filter(os.path.exists, paths):
        usage = os.statvfs(path)
        inodes = usage.f_favail / usage.f_files if usage.f_files else 1
        free, size = usage.f_bavail * usage.f_frsize, usage.f_blocks * usage.f_frsize
        found.setdefault(os.stat(path).st_dev, Disk(path=path, free=free, size=size, free_inodes=inodes))
    return list(found.values())
