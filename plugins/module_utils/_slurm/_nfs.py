"""NFS on a node. Ansible's own package modules need Python bindings that a minimal host lacks."""

from __future__ import annotations

import os
import re
import shutil
from collections.abc import Mapping

from .._base import _download, _files, _paths, _process
from .._base._errors import KubemeshError

_APT = ("apt-get", "--yes", "--option=DPkg::Lock::Timeout=300")
_INSTALL: dict[str, list[tuple[str, ...]]] = {
    "apt-get": [(*_APT, "update"), (*_APT, "install", "--no-install-recommends", "--no-remove", "nfs-common")],
    "dnf": [("dnf", "--assumeyes", "install", "nfs-utils")],
    "zypper": [("zypper", "--non-interactive", "install", "nfs-client")],
}


def client(environment: Mapping[str, str], timeout: int, check_mode: bool) -> bool:
    if shutil.which("mount.nfs", path="/sbin:/usr/sbin"):
        return False
    commands = next((commands for name, commands in _INSTALL.items() if shutil.which(name)), None)
    if commands is None:
        raise KubemeshError("this host has no mount.nfs, which /home needs. Install its NFS client.")
    variables = {**_download.proxy_variables(environment), "DEBIAN_FRONTEND": "noninteractive"}
    # A list that cannot be refreshed matters only if the install then fails.
    done = [_process.attempt(command, timeout, env=variables) for command in ([] if check_mode else commands)]
    if done and done[-1].rc:
        raise KubemeshError(f"cannot install {commands[-1][-1]}, which /home needs: {_cause(done[-1])}")
    return True


def _cause(failed: _process.Finished) -> str:
    if rivals := re.search(r"will be REMOVED:\n((?: .*\n)+)", failed.stdout):
        return f"apt would remove {', '.join(rivals[1].split())}. Resolve that conflict with apt, and run again."
    return _process.without_passwords(failed.complaint)


def server(check_mode: bool) -> bool:
    if "/nfsd.ko" not in (_files.read(f"/lib/modules/{os.uname().release}/modules.dep") or ""):
        return False
    text, loaded = f"{_paths.HEADER}nfsd\n", os.path.exists("/sys/module/nfsd")
    changed = not loaded or _files.read(_paths.NFSD_AT_BOOT) != text
    if changed and not check_mode:
        _process.run(["modprobe", "nfsd"])
        _files.write(_paths.NFSD_AT_BOOT, text, 0o644)
    return changed
