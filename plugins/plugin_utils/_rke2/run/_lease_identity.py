"""Who this run is in the Lease, and whether an earlier holder is certainly dead."""

from __future__ import annotations

import getpass
import hashlib
import os
import socket
from pathlib import Path


def _process_space() -> str:
    """Equal only for runs whose process ids mean the same."""
    try:
        space = Path("/proc/sys/kernel/random/boot_id").read_text() + os.readlink("/proc/self/ns/pid")
    except OSError:
        space = ""
    return hashlib.sha256(f"{socket.gethostname()}{space}".encode()).hexdigest()[:12]


def of(pid: int) -> str:
    try:
        user = getpass.getuser()
    except (KeyError, OSError):  # an execution environment's user has no name
        user = str(os.getuid())
    return f"{user}@{socket.gethostname()} {_process_space()} {pid}"


def is_dead(identity: str) -> bool:
    """A run that was killed on this same controller need not be waited for."""
    __, *rest = identity.split(" ")
    if len(rest) != 2 or rest[0] != _process_space() or not rest[1].isdigit():
        return False
    try:
        os.kill(int(rest[1]), 0)
    except ProcessLookupError:
        return True
    except PermissionError:
        pass
    return False
