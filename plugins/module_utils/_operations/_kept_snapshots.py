"""Moving a server's snapshots out of all that a reset deletes."""

from __future__ import annotations

import errno
import filecmp
import itertools
import os
import re
import shutil

from .._base import _files, _paths
from .._rke2 import _backups, _snapshots

_NAME = re.compile(r".+-\d{10}(\.zip)?")


def move_to_safety(data_dir: str, snapshot_dir: str) -> None:
    """The token is kept even with no snapshot here, since those in S3 need it too."""
    _backups.keep_token(data_dir)
    for path in _endangered(data_dir, snapshot_dir):
        _backups.make_folder(_backups.SNAPSHOTS)
        _move(path)


def _endangered(data_dir: str, snapshot_dir: str) -> list[str]:
    """Those of today's folder, and any that an earlier etcd-snapshot-dir has left among the server's data."""
    doomed = (data_dir, _paths.DEFAULT_DATA_DIR, _paths.CONFIG_DIR, _paths.STATE_DIR, "/var/lib/kubelet")
    roots = tuple(f"{form(root)}/" for root in doomed for form in (os.path.normpath, os.path.realpath))
    found = [
        snapshot["location"]
        for folder in (_snapshots.folder(data_dir, snapshot_dir), _snapshots.folder(data_dir, ""))
        if f"{folder}/".startswith(roots) or f"{os.path.realpath(folder)}/".startswith(roots)
        for snapshot in _snapshots.in_folder(folder)
    ]
    for folder, below, names in os.walk(f"{data_dir}/server"):
        below[:] = [name for name in below if name != ".metadata"]  # which has small files of the same names
        found += [os.path.join(folder, name) for name in names if _NAME.fullmatch(name)]
    return sorted({os.path.realpath(path) for path in found})


def _move(path: str) -> None:
    """Never over another snapshot of that name."""
    first = f"{_backups.SNAPSHOTS}/{os.path.basename(path)}"
    names = itertools.chain([first], (f"{first}.{number}" for number in itertools.count(1)))
    target = next(name for name in names if not os.path.exists(name) or filecmp.cmp(path, name, shallow=False))
    try:
        os.replace(path, target)
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        with open(path, "rb") as stream:
            _files.write(target, stream)
        shutil.copystat(path, target)
        os.unlink(path)
