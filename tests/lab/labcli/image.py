"""Builds the node image from Debian packages; no image registry is involved."""

from __future__ import annotations

import shlex
from pathlib import Path

from .layout import CACHE, CODE, content_key
from .machine import KEYRING, call, podman, say

HOST_PACKAGES = (
    "systemd,systemd-sysv,dbus,libpam-systemd,openssh-server,sudo,procps,kmod,iproute2,iptables,tar,gzip,curl,"
    "python3,python3-apt,gpg,ca-certificates,ufw,firewalld,nftables"
)
RUNTIME_PACKAGES = (
    "containerd,runc,containernetworking-plugins,etcd-server,etcd-client,busybox-static,"
    "libpython3.13,python3-yaml,python3-cryptography,docker-registry,zstd"
)
RPM_PACKAGES = "rpm,dnf,createrepo-c,gpg-agent"
CUSTOMIZE = CODE / "node" / "customize-image.sh"


def _packages(rpm: bool) -> str:
    return ",".join([HOST_PACKAGES, RUNTIME_PACKAGES, *[RPM_PACKAGES] * rpm])


def name(rpm: bool = False) -> str:
    return f"localhost/kubemesh-lab-node:{content_key(_packages(rpm), CUSTOMIZE)}"


def debootstrap(packages: str, customize: Path, target: Path) -> None:
    call(
        "mmdebstrap",
        "--variant=minbase",
        f"--keyring={KEYRING}",
        f"--include={packages}",
        "--dpkgopt=force-unsafe-io",
        "--dpkgopt=path-exclude=/usr/share/doc/*",
        "--dpkgopt=path-exclude=/usr/share/locale/*",
        f'--customize-hook=chroot "$1" sh -eu < {shlex.quote(str(customize))}',
        "trixie",
        target,
    )


def ensure(rpm: bool = False) -> None:
    if podman("images", "--quiet", name(rpm)):
        return
    archive = CACHE / f"node-{name(rpm).rpartition(':')[2]}.tar"
    if not archive.exists():
        say("building the node image (once)")
        partial = archive.with_suffix(".partial.tar")
        debootstrap(_packages(rpm), CUSTOMIZE, partial)
        partial.rename(archive)
    podman("import", archive, name(rpm))
