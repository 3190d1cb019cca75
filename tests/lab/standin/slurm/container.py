"""What Slurm's containers do under either operator."""

from __future__ import annotations

import os
from pathlib import Path

from support.runtime import retry, run, write

SLURM_UID = 401


def configure(name: str, content: str | bytes, mode: int = 0o600) -> None:
    """Slurm refuses a key or a slurmdbd.conf that is not its user's alone."""
    write(Path("/etc/slurm", name), content, mode)
    os.chown(Path("/etc/slurm", name), SLURM_UID, SLURM_UID)


def supervise(*command: str) -> None:
    """Upstream's supervisors restart a daemon, where the kubelet would restart the whole container."""
    retry(lambda: run("sh", "-c", 'exec "$@" 2>/proc/1/fd/2', "-", *command), command[0], 1)
