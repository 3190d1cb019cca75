"""What `--slurm` adds: Debian's Slurm and OpenLDAP, and conda-forge's MySQL, for pods."""

from __future__ import annotations

import tempfile
from pathlib import Path

from . import binaries
from .image import debootstrap
from .layout import CACHE, CHARTS_URL, CODE, NFS_SOCKETS, Host, content_key
from .machine import call, say

PACKAGES = (
    "slurmctld,slurmd,slurmdbd,sackd,slurm-client,slurm-wlm-mysql-plugin,slurm-wlm-jwt-plugin,sudo,"
    "slapd,ldap-utils,sssd-ldap,libnss-sss,libpam-sss,nsscache,libnss-cache,openssh-server,procps,tini,"
    "python3,python3-yaml,python3-cryptography"
)
CUSTOMIZE = CODE / "node" / "customize-slurm.sh"
ROOT = CACHE / f"slurm-{content_key(PACKAGES, CUSTOMIZE)}"
# The lab's pods get no cgroups of their own.
VARIABLES = {"sunk_chart_mirror": CHARTS_URL, "sunk_cgroups": "false"}


def _ensure_mysql() -> None:
    """With an empty data folder to copy, since making one takes longer than the rest of a start."""
    if binaries.MYSQL.is_dir():
        return
    say("fetching MySQL (once)")
    with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
        prefix = Path(scratch, "prefix")
        binaries.install(binaries.MYSQL_PACKAGES, prefix, Path(scratch, "cache"), with_libraries=True)
        small = ("--innodb-redo-log-capacity=8M", "--innodb-use-native-aio=0", f"--basedir={prefix}")
        call(
            prefix / "bin/mysqld",
            "--no-defaults",
            "--initialize-insecure",
            "--user=root",
            *small,
            f"--datadir={prefix}/blank",
        )
        call("chmod", "-R", "a+rX", prefix)
        prefix.rename(binaries.MYSQL)


def ensure() -> None:
    _ensure_mysql()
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
    volumes = (
        f"{ROOT}:/opt/lab/slurm:ro",
        f"{binaries.MYSQL}:/opt/lab/mysql:ro",
        f"{NFS_SOCKETS}:/opt/lab/nfs",
        "/opt/local-path-provisioner",
    )
    return [f"--volume={volume}" for volume in volumes]
