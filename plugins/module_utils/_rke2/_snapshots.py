"""etcd snapshots, through `rke2 etcd-snapshot` on a running server, and as files on any."""

from __future__ import annotations

import contextlib
import glob
import json
import os
import re
import tempfile
import time
from collections.abc import Iterator
from typing import TypedDict

from .._base import _files, _paths, _process, _systemd
from .._base._errors import KubemeshError
from . import _backups, _inputs

BEFORE_CHANGE = "kubemesh-before-change"
# Flags are spelt as in config.yaml, since RKE2 refuses two forms of one flag.
LOCAL_ONLY = "--etcd-s3=false"


class Snapshot(TypedDict):
    name: str
    location: str
    created: str


def _command(*args: str, timeout: int) -> _process.Finished:
    binary = _inputs.binary()
    if binary is None:
        raise KubemeshError("RKE2 is not installed on this host")
    argv, since = [binary, "etcd-snapshot", *args], time.time()
    done = _process.attempt(argv, timeout)
    # After a rotation the token file is ahead of the server, which takes the old token until it restarts.
    for retired in _backups.kept() if done.rc else []:
        if done.rc and re.search("(?i)unauthorized|not authorized", done.stderr):
            with _config_with({"etcd-token": retired}) as config:
                done = _process.attempt(argv, timeout, env={"RKE2_CONFIG_FILE": config})
    if done.rc:
        raise KubemeshError(f"rke2 etcd-snapshot {args[0]} failed: {_logged_cause(done, since) or done.complaint}")
    return done


def _logged_cause(done: _process.Finished, since: float) -> str | None:
    """The server tells the command only a number, and keeps the cause for its own log."""
    reference = re.search(r"etcd-snapshot error ID \d+", done.stderr)
    for __ in range(5) if reference else ():  # the journal may be a moment behind
        log = "\n".join(_systemd.journal("rke2-server", since, _inputs.secrets(_inputs.on_disk())))
        if reference and (cause := re.search(rf'{reference[0]}: (.*?)"?$', log, re.M)):
            return cause[1]
        time.sleep(0.4)
    return None


@contextlib.contextmanager
def _config_with(extra: dict[str, str]) -> Iterator[str]:
    """This host's configuration with one more drop-in, which keeps a secret out of argv."""
    with tempfile.TemporaryDirectory(dir="/run", prefix="kubemesh-") as folder:
        config = f"{folder}/config.yaml"
        _files.write(config, _files.read(_paths.CONFIG) or "")
        _files.write(f"{config}.d/zz-kubemesh.yaml", json.dumps(extra))
        for path in glob.glob(f"{_paths.DROP_IN_DIR}/*"):
            os.symlink(path, f"{config}.d/{os.path.basename(path)}")
        yield config


def save(name: str, timeout: int, s3: bool, from_secret: bool = False) -> str:
    """Take a snapshot and return its full name, which RKE2 only logs. `s3` follows the server's configuration."""
    options, deadline = _without_pruning(from_secret, timeout) if s3 else [LOCAL_ONLY], time.monotonic() + timeout
    while True:
        try:
            done = _command("save", "--name", name, *options, timeout=timeout)
            break
        except KubemeshError as error:
            # A scheduled snapshot is under way.
            if "already in progress" not in str(error) or time.monotonic() > deadline:
                raise
        time.sleep(3)
    saved = re.search(r"Snapshot (\S+) saved", done.stderr + done.stdout)
    if not saved:
        raise KubemeshError(f"RKE2 did not report a saved snapshot: {done.complaint}")
    return saved[1]


def _without_pruning(from_secret: bool, timeout: int) -> list[str]:
    """After an upload, newer releases keep only five of all snapshots whose names begin alike.

    With a Secret, that decides the number, and some releases would ignore the whole Secret beside this flag.
    """
    if from_secret or "s3-retention" not in _command("save", "--help", timeout=timeout).stdout:
        return []
    return ["--etcd-s3-retention=0"]


def prune(name: str, keep: int, timeout: int) -> None:
    """Local only, so that a broken S3 setting does not block the roll that mends it."""
    _command("prune", LOCAL_ONLY, "--name", name, "--etcd-snapshot-retention", str(keep), timeout=timeout)


def delete(names: list[str], timeout: int, s3: bool) -> None:
    if names:
        _command("delete", *([] if s3 else [LOCAL_ONLY]), *names, timeout=timeout)


def folder(data_dir: str, configured: str) -> str:
    """RKE2's server works in its own folder, so that is where a relative etcd-snapshot-dir starts."""
    return os.path.normpath(os.path.join(data_dir, "server", configured or "db/snapshots"))


def make_folder(path: str | None) -> None:
    """RKE2 creates only its default folder. Without the one in the config, every snapshot fails."""
    if path and not os.path.lexists(path):
        os.makedirs(path, mode=0o700)


def in_folder(path: str) -> list[Snapshot]:
    return [
        {
            "name": os.path.basename(file),
            "location": file,
            "created": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(os.path.getmtime(file))),
        }
        for file in sorted(glob.glob(f"{glob.escape(path)}/*"))
        if os.path.isfile(file) and not file.endswith(".part")
    ]


def on_host(snapshot_dir: str) -> list[Snapshot]:
    """RKE2's own, and those that a reset has kept."""
    return in_folder(snapshot_dir) + in_folder(_backups.SNAPSHOTS)


def in_s3(timeout: int) -> list[Snapshot]:
    items = json.loads(_command("ls", "--output", "json", timeout=timeout).stdout).get("items") or []
    return [
        {
            "name": item["spec"]["snapshotName"],
            "location": item["spec"]["location"],
            "created": item["status"].get("creationTime") or "",
        }
        for item in items
        if item["spec"]["location"].startswith("s3://")
    ]


def surplus(local: list[str], remote: list[str], series: str, keep: int) -> tuple[list[str], list[str]]:
    """The names to delete here and in S3, so that each place keeps the newest of `<series>-<time>`.

    RKE2's own pruning goes by prefix, and would take `daily-offsite` for `daily`.
    """

    def oldest(names: list[str]) -> list[str]:
        matches = filter(None, (re.fullmatch(rf"{re.escape(series)}-(\d+)(\.zip)?", name) for name in names))
        return [match[0] for match in sorted(matches, key=lambda match: int(match[1]))][:-keep]

    here = oldest(local)
    # Deleting in S3 takes the local file of that name with it.
    return here, [name for name in oldest(remote) if name in here or name not in local]
