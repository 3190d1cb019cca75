"""Pods' NFS mounts on a host whose kubelet is stopped.

RKE2's script kills all containers and then unmounts, which hangs for good when the NFS server was one of them.
"""

from __future__ import annotations

import contextlib
import glob
import os
import re
import signal

from .._base import _files, _process, _wait

_OF_POD = re.compile(r"/var/lib/kubelet/pods/([\w-]+)/")
# For what the pods have written to reach the server.
_FLUSH = 30


def mounts(table: str) -> list[str]:
    """From the text of /proc/self/mounts."""
    rows = [line.split() for line in table.splitlines()]
    own = [(row[1], row[2]) for row in rows if row[1].startswith("/var/lib/kubelet/")]
    return sorted((at for at, kind in own if kind in ("nfs", "nfs4") or "/kubernetes.io~nfs/" in at), reverse=True)


def _processes(pods: set[str]) -> list[int]:
    found = []
    for path in glob.glob("/proc/[0-9]*/cgroup"):
        with contextlib.suppress(OSError):  # it has ended
            groups = (_files.read(path) or "").replace("_", "-")  # as systemd writes a uid
            found += [int(path.split("/")[2])] if any(f"pod{uid}" in groups for uid in pods) else []
    return found


def release(timeout: int) -> bool:
    """Ends the pods that have one, and unmounts without asking the server."""
    found = mounts(_files.read("/proc/self/mounts") or "")
    pods = {match[1] for at in found if (match := _OF_POD.match(at))}

    def kill() -> list[int]:
        for process in (alive := _processes(pods)):
            with contextlib.suppress(ProcessLookupError):
                os.kill(process, signal.SIGKILL)
        return alive

    if pods:
        _wait.poll(kill, lambda alive: not alive, min(_FLUSH, timeout), 0.2)
    for at in found:
        _process.attempt(["umount", "--force", "--lazy", "--no-canonicalize", "--internal-only", at], timeout)
    return bool(found)
