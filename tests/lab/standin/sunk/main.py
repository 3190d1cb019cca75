"""The entry point of SUNK's images. The first argument is the part to be."""

from __future__ import annotations

import signal
import sys
from collections.abc import Callable

from . import daemons, jobs, operator, syncer

PARTS: dict[str, Callable[..., object]] = {
    "operator": operator.serve,
    "syncer": syncer.serve,
    "secrets": jobs.make_secrets,
    "nsscache": jobs.sync_users,
    "slurmctld": daemons.slurmctld,
    "slurmdbd": daemons.slurmdbd,
    "slurmd": daemons.slurmd,
    "sshd": daemons.sshd,
    "idle": signal.pause,
}


def main() -> None:
    PARTS[sys.argv[1]](*sys.argv[2:])
