"""Renewing a node's leaf certificates. A marker file asks for it, so the request survives any interrupt."""

from __future__ import annotations

import os

from . import _files, _inputs, _paths, _process

MARKER = f"{_paths.STATE_DIR}/renew-certificates"


def requested() -> bool:
    return os.path.exists(MARKER)


def request() -> bool:
    if requested():
        return False
    os.makedirs(_paths.STATE_DIR, mode=0o700, exist_ok=True)
    _files.write(MARKER, _paths.HEADER)
    return True


def set_aside(service: str, data_dir: str) -> bool:
    """If asked for, stop the service and move the certificates away, so that its next start makes new ones.

    Only just before that start: etcd reads its certificates again for each new connection.
    """
    binary = _inputs.binary()
    if not (requested() and binary):
        return False
    _process.run(["systemctl", "stop", service], timeout=180)
    _process.run([binary, "certificate", "rotate", "--data-dir", data_dir], timeout=120)
    os.unlink(MARKER)
    return True
