"""The steps of a restore on a server. From `begin` to `finish`, a marker keeps site.yml away."""

from __future__ import annotations

import contextlib
import glob
import os
import shutil
import tempfile
import time
from collections.abc import Iterator
from typing import IO, TypedDict

from .._base import _files, _paths, _process, _systemd, _wait
from .._base._errors import KubemeshError
from .._kube import _lease
from .._kube._kubectl import Kubectl
from .._rke2 import _backups, _inputs, _snapshots
from . import _removal, _snapshot_file, _uninstall
from ._s3 import Bucket

STAGED = f"{_paths.STATE_DIR}/snapshot-to-restore"
UNIT = "kubemesh-restore"
_DONE = "cluster membership has been reset"
# All that ties a server to its cluster. With it gone, every restore is one onto a blank server.
_STATE = ("agent/*.crt", "agent/*.key", "server/db/*", "server/tls", "server/cred", "server/*token")


def find(name: str, snapshot_dir: str) -> str | None:
    if os.path.isabs(name):
        return name if os.path.isfile(name) else None
    return next((found["location"] for found in _snapshots.on_host(snapshot_dir) if found["name"] == name), None)


@contextlib.contextmanager
def opened(source: str, s3: dict[str, str] | None) -> Iterator[IO[bytes]]:
    """`source` is a path or, with the settings of a bucket, a name in it."""
    with tempfile.TemporaryFile(dir=_snapshot_file.SCRATCH) if s3 else open(source, "rb") as stream:
        if s3:
            Bucket(s3).download(source, stream)
            stream.flush()
        yield stream


def stage(source: str, s3: dict[str, str] | None, digest: str) -> None:
    """Put the plain database where RKE2 will read it, and check that it is the one that the plan was made for."""
    os.makedirs(_paths.STATE_DIR, mode=0o700, exist_ok=True)
    with opened(source, s3) as stream, _snapshot_file.unpacked(stream) as plain:
        _files.write(STAGED, plain)
    with open(STAGED, "rb") as stream:
        if _snapshot_file.describe(stream)["digest"] != digest:
            raise KubemeshError(f"{source} has changed since it was checked. Nothing was stopped; run again.")
    if shutil.disk_usage(STAGED).free < 2 * os.path.getsize(STAGED):
        raise KubemeshError(f"{_paths.STATE_DIR} has no room for the restored data. Nothing was stopped; make room.")


def begin(data_dir: str) -> None:
    _backups.keep_token(data_dir)
    os.makedirs(_paths.STATE_DIR, mode=0o700, exist_ok=True)
    _files.write(_paths.RESTORING, _paths.HEADER)


def stop(data_dir: str, timeout: int) -> None:
    """The service stays disabled, so that no reboot brings an old member back or founds a cluster."""
    _process.attempt(["systemctl", "stop", UNIT], timeout)  # left by an interrupted run
    _uninstall.stop(timeout)
    _uninstall.kill_pods(data_dir, timeout)


def set_aside(data_dir: str, snapshot_dir: str) -> str | None:
    """Move the server's state, but not its snapshots, into a new folder, and return that."""
    snapshots = (_snapshots.folder(data_dir, snapshot_dir), _snapshots.folder(data_dir, ""))
    found = [path for pattern in _STATE for path in glob.glob(f"{glob.escape(data_dir)}/{pattern}")]
    moving = [path for path in found if not any(f"{folder}/".startswith(f"{path}/") for folder in snapshots)]
    if not moving:
        return None
    folder = f"{data_dir}/{_uninstall.SET_ASIDE}{time.strftime('%Y%m%dT%H%M%SZ', time.gmtime())}"
    os.makedirs(folder, mode=0o700, exist_ok=True)
    for path in moving:
        target = os.path.join(folder, os.path.relpath(path, data_dir))
        os.makedirs(os.path.dirname(target), exist_ok=True)
        if os.path.ismount(path):  # etcd on a disk of its own
            _empty_into(path, target)
        else:
            shutil.move(path, target)
    return folder


def _empty_into(mount: str, target: str) -> None:
    os.mkdir(target)
    for name in set(os.listdir(mount)) - {"lost+found"}:
        shutil.move(os.path.join(mount, name), target)


def load(data_dir: str, timeout: int) -> None:
    """Run RKE2's restore as a unit: it gets the service's proxy settings, outlives SSH, and leaves no process."""
    since = time.time()
    properties = ["Type=oneshot", f"TimeoutStartSec={timeout}", "Delegate=yes", "Environment=HOME=/root"]
    files = ("/etc/default/rke2-server", "/etc/sysconfig/rke2-server", _paths.ENVIRONMENT)
    properties += [f"EnvironmentFile=-{path}" for path in files]
    argv = ["systemd-run", f"--unit={UNIT}", "--collect", "--quiet", *(f"--property={item}" for item in properties)]
    argv += [_inputs.binary() or "rke2", "server", "--cluster-reset", f"--cluster-reset-restore-path={STAGED}"]
    done = _process.attempt([*argv, "--etcd-s3=false"], timeout + 120)
    _uninstall.kill_pods(data_dir, timeout)
    lines = _systemd.journal(UNIT, since, _inputs.secrets(_inputs.on_disk()))
    if done.rc and not any(_DONE in line for line in lines):
        log = "".join(f"\n    {line[:400]}" for line in lines[-10:] or [done.complaint])
        raise KubemeshError(
            f"RKE2 did not restore the snapshot within {timeout} s. The old data is in "
            f"{data_dir}/{_uninstall.SET_ASIDE}*. Mend the cause and run restore.yml again. The log:{log}"
        )


def admit(kubectl: Kubectl, nodes: list[str], replaced: list[str], timeout: int) -> None:
    """Drop what the snapshot remembers and would keep today's hosts out: node passwords, Nodes, and a run's Lease."""
    if _wait.retry(lambda: kubectl.get(_lease.PATH)):
        _wait.retry(lambda: kubectl.run("delete", "--raw", _lease.PATH))
    _removal.forget_passwords(kubectl, nodes)
    _removal.delete_nodes(kubectl, replaced, timeout)


def finish() -> None:
    for path in (STAGED, _paths.RESTORING):
        with contextlib.suppress(FileNotFoundError):
            os.unlink(path)


class Copy(TypedDict, total=False):
    """Empty where there is none."""

    source: str
    snapshot: _snapshot_file.Contents
    problem: str


def look(name: str, s3: dict[str, str] | None, snapshot_dir: str) -> Copy:
    """Find and check a snapshot. What is wrong with it is returned, since another server may have a good copy."""
    source = name if s3 else find(name, snapshot_dir)
    if source is None:
        return {}
    try:
        with opened(source, s3) as stream:
            return {"source": source, "snapshot": _snapshot_file.describe(stream)}
    except (KubemeshError, OSError) as error:
        return {"source": source, "problem": str(error)}
