"""What `--slurm` adds: Debian's Slurm, MariaDB and OpenLDAP for pods."""

from __future__ import annotations

import tempfile
from pathlib import Path

from .image import debootstrap
from .layout import CACHE, CHARTS_URL, CODE, SSH_SOCKETS, Host, content_key
from .machine import say

PACKAGES = (
    "slurmctld,slurmd,slurmdbd,sackd,slurm-client,slurm-wlm-mysql-plugin,slurm-wlm-jwt-plugin,mariadb-server,"
    "slapd,ldap-utils,sssd-ldap,libnss-sss,libpam-sss,nsscache,libnss-cache,openssh-server,procps,tini,"
    "python3,python3-yaml,python3-cryptography"
)
CUSTOMIZE = CODE / "node" / "customize-slurm.sh"
ROOT = CACHE / f"slurm-{content_key(PACKAGES, CUSTOMIZE)}"
NFS_SOCKETS = SSH_SOCKETS.with_name(f"{SSH_SOCKETS.name}-nfs")
VARIABLES = {"sunk_chart_mirror": CHARTS_URL}


def ensure() -> None:
    if ROOT.is_dir():
        return
    say("building the Slurm image (once)")
    with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
        debootstrap(PACKAGES, CUSTOMIZE, Path(scratch, "root"))
        Path(scratch, "root").rename(ROOT)


def run_options(host: Host) -> list[str]:
    if not host.slurm:
        return []
    NFS_SOCKETS.mkdir(mode=0o700, exist_ok=True)
    # An overlay cannot be exported, so local-path's folder needs a volume.
    volumes = (f"{ROOT}:/opt/lab/slurm:ro", f"{NFS_SOCKETS}:/opt/lab/nfs", "/opt/local-path-provisioner")
    return [f"--volume={volume}" for volume in volumes]
