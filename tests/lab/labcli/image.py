"""Builds the node image from Debian packages; no image registry is involved."""

from __future__ import annotations

import shlex
from pathlib import Path

from .layout import CACHE, CODE, content_key
from .machine import KEYRING, call, podman, say

HOST_PACKAGES = (
    "systemd,systemd-sysv,dbus,libpam-systemd,openssh-server,sudo,procps,kmod,iproute2,iptables,tar,gzip,curl,"
    "python3,python3-apt,gpg,ca-certificates,ufw,firewalld"
)
RUNTIME_PACKAGES = (
    "containerd,runc,containernetworking-plugins,etcd-server,etcd-client,busybox-static,"
    "libpython3.13,python3-yaml,python3-cryptography,docker-registry,zstd"
)
CUSTOMIZE = CODE / "node" / "customize-image.sh"


def name() -> str:
    return f"localhost/kubemesh-lab-node:{content_key(HOST_PACKAGES, RUNTIME_PACKAGES, CUSTOMIZE)}"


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


def ensure() -> None:
    if podman("images", "--quiet", name()):
        return
    archive = CACHE / f"node-{name().rpartition(':')[2]}.tar"
    if not archive.exists():
        say("building the node image (once)")
        partial = archive.with_suffix(".partial.tar")
        debootstrap(f"{HOST_PACKAGES},{RUNTIME_PACKAGES}", CUSTOMIZE, partial)
        partial.rename(archive)
    podman("import", archive, name())
