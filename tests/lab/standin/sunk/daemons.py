"""Debian's Slurm with munge, and users from nsscache's files."""

from __future__ import annotations

import os
import socket
import sys
from pathlib import Path

from slurm import container
from support.runtime import forever, link, retry, run, spawn, write

MAPS = ("passwd", "group", "shadow")
HOOK = """#!/usr/lib/lab/bin/python3
import glob, subprocess, urllib.request
urllib.request.urlopen("http://{syncer}:8080/{hook}/{pod}")
for script in sorted(glob.glob("/etc/slurm/{scripts}.d/*.sh")):
    subprocess.run(script, check=True)
"""
# A line of the cache is  name:['key', 'key']
KEYS = r"""#!/bin/sh
grep "^$1:" /etc/nsscache/sshkey.cache | cut -d: -f2- | tr -d "[]'" | sed 's/, /\n/g'
"""


def _copy_configuration() -> None:
    for file in (*Path("/mnt/slurm").glob("*.conf"), *Path("/mnt/etc").glob("*.conf")):
        container.configure(file.name, file.read_text(), 0o644)


def join() -> None:
    """What every container that talks to Slurm needs."""
    _copy_configuration()
    spawn(forever, _copy_configuration, 2, "Reading slurm.conf")
    write(Path("/etc/nsswitch.conf"), "".join(f"{name}: files cache\n" for name in MAPS) + "hosts: files dns\n", 0o644)
    for name in MAPS:
        link(Path(f"/etc/{name}.cache"), Path(f"/etc/nsscache/{name}.cache"))
    write(Path("/etc/munge/munge.key"), Path("/mnt/munge/munge.key").read_bytes())
    Path("/run/munge").mkdir(0o755, exist_ok=True)
    run("munged", "--force")


def slurmctld() -> None:
    join()
    conf = Path("/etc/slurm/slurm.conf")
    loaded = conf.read_text()

    def follow() -> None:
        nonlocal loaded
        if (current := conf.read_text()) != loaded:
            run("scontrol", "reconfigure")
            loaded = current

    spawn(forever, follow, 2, "Reconfiguring")
    container.supervise("slurmctld", "-D")


def slurmdbd() -> None:
    join()
    settings = {
        "DbdHost": socket.gethostname(),
        "SlurmUser": "slurm",
        "StorageType": "accounting_storage/mysql",
        "StorageHost": os.environ["DATABASE"],
        "StorageUser": "moco-writable",
        "StoragePass": os.environ["PASSWORD"],
    }
    container.configure("slurmdbd.conf", "".join(f"{key}={value}\n" for key, value in settings.items()))
    # MariaDB's client refuses a self-signed certificate once, in the start that creates the database.
    os.execvp("sh", ["sh", "-c", "slurmdbd -D || exec slurmdbd -D"])


def slurmd() -> None:
    try:
        run("unshare", "--mount", "true")
    except OSError:
        sys.exit("slurmd: error: cgroup mountpoint does not align with the current namespace")
    join()
    for hook, scripts in {"lock": "prolog", "unlock": "epilog"}.items():
        text = HOOK.format(syncer=os.environ["SYNCER"], hook=hook, pod=socket.gethostname(), scripts=scripts)
        container.configure(hook, text, 0o755)
    Path("/var/spool/slurmd").mkdir(exist_ok=True)
    hardware = [
        item for item in run("slurmd", "-C").split() if item.startswith(("CPUs", "Sockets", "Cores", "Threads"))
    ]
    retry(lambda: run("scontrol", "ping"), "Waiting for slurmctld", 1)
    container.supervise("slurmd", "-D", "-Z", "--conf", " ".join([*hardware, os.environ["NODE_CONF"]]))


def sshd() -> None:
    join()
    key = Path("/mnt/own/ssh_host_ed25519_key")
    if not key.exists():
        run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key)
    write(Path("/usr/local/bin/cached-keys"), KEYS, 0o755)
    Path("/run/sshd").mkdir(0o755, exist_ok=True)
    options = ("-oAuthorizedKeysCommand=/usr/local/bin/cached-keys", "-oAuthorizedKeysCommandUser=root")
    container.supervise("/usr/sbin/sshd", "-D", "-e", "-h", str(key), *options)
