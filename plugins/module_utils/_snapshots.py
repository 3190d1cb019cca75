"""etcd snapshots, through `rke2 etcd-snapshot` on a running server."""

from __future__ import annotations

import re

from . import _inputs, _process
from ._errors import KubemeshError

BEFORE_CHANGE = "kubemesh-before-change"


def _command(*args: str, timeout: int) -> _process.Finished:
    binary = _inputs.binary()
    if binary is None:
        raise KubemeshError("RKE2 is not installed on this host")
    return _process.run([binary, "etcd-snapshot", *args], timeout)


def save(name: str, timeout: int) -> str:
    """Take a snapshot and return its full name, which RKE2 only logs."""
    done = _command("save", "--name", name, timeout=timeout)
    saved = re.search(r"Snapshot (\S+) saved", done.stderr + done.stdout)
    if not saved:
        raise KubemeshError(f"RKE2 did not report a saved snapshot: {done.complaint}")
    return saved[1]


def prune(name: str, keep: int, timeout: int) -> None:
    _command("prune", "--name", name, "--snapshot-retention", str(keep), timeout=timeout)
