"""Keeps a named lab's networks apart from every other lab's, so that all have the same addresses.

Podman runs in an empty network namespace, which then holds the lab's bridges and firewall rules. It also gets its own
folder of networks, because it refuses two networks with one subnet in a folder.
"""

from __future__ import annotations

import shutil

from .layout import NAME, NAMESPACE, NETWORK_CONFIGS, NFS_SOCKETS, SSH_SOCKETS
from .machine import call


def create() -> None:
    if NAME:
        NETWORK_CONFIGS.mkdir(mode=0o700, exist_ok=True)
        call("ip", "netns", "add", NAMESPACE.name)


def remove() -> None:
    if not NAME:
        return
    if NAMESPACE.exists():
        call("ip", "netns", "delete", NAMESPACE.name)
    for folder in (NETWORK_CONFIGS, NFS_SOCKETS, SSH_SOCKETS):
        shutil.rmtree(folder, ignore_errors=True)
