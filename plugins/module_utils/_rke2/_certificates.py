"""Renewing a node's leaf certificates. A marker file asks for it, so the request survives any interrupt."""

from __future__ import annotations

import os

from .._base import _files, _paths, _process
from . import _inputs

MARKER = f"{_paths.STATE_DIR}/renew-certificates"


def requested() -> bool:
    return os.path.exists(MARKER)


def request() -> bool:
    if requested():
        return False
    os.makedirs(_paths.STATE_DIR, mode=0o700, exist_ok=True)
    _files.write(MARKER, _paths.HEADER)
    return True


def set_aside(role: str, data_dir: str) -> tuple[bool, str]:
    """If asked for, stop the service so that its next start makes new certificates.

    Only just before that start: etcd reads its certificates again for each new connection. Returns whether it was
    asked for, and why it failed if it did. The service is to be started either way.
    """
    binary = _inputs.binary()
    if not (requested() and binary):
        return False, ""
    _process.run(["systemctl", "stop", f"rke2-{role}"], timeout=180)
    failure = ""
    # An agent gets new ones at every start. The command would fail on one that has RKE2's SELinux policy, whose
    # package makes a server folder.
    if role == "server":
        done = _process.attempt([binary, "certificate", "rotate", "--data-dir", data_dir], timeout=120)
        failure = f"rke2 certificate rotate failed ({done.complaint})" if done.rc else ""
    os.unlink(MARKER)
    return True, failure
