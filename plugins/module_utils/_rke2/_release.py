"""Unpacking a verified RKE2 tarball."""

from __future__ import annotations

import fcntl
import os
import tarfile
from io import BytesIO

from .._base import _files, _paths, _process
from .._base._errors import KubemeshError
from . import _inputs

_BINARY = "bin/rke2"
CANDIDATE = "bin/.rke2-next"


def prefix() -> str:
    """Where RKE2 is, or where its own installer would put it."""
    if binary := _inputs.binary():
        return os.path.dirname(os.path.dirname(binary))
    usable = _files.is_writable(f"{_paths.PREFIX}/bin") and not os.path.ismount(_paths.PREFIX)
    return _paths.PREFIX if usable or not _files.is_writable(f"{_paths.OTHER_PREFIX}/bin") else _paths.OTHER_PREFIX


def install(archive: str, version: str) -> None:
    """Of two runs that join the same agent, the second waits, and finds the work done."""
    folder = os.open(os.path.dirname(archive), os.O_RDONLY)
    try:
        fcntl.flock(folder, fcntl.LOCK_EX)
        if os.path.exists(archive) or _inputs.installed_version() != version:
            _install(archive, version)
    finally:
        os.close(folder)


def _install(archive: str, version: str) -> None:
    """Replace each file in one step and the binary last, so that a host that reports `version` has all of it."""
    top = prefix()
    try:
        with tarfile.open(archive) as release:
            members = {os.path.normpath(member.name): member for member in release if member.isfile()}
            if _BINARY not in members or any(name.startswith(("/", "..")) for name in members):
                raise KubemeshError(f"{archive} is not an RKE2 release. Check rke2_download_url.")
            candidate = os.path.join(top, CANDIDATE)
            _unpack(release, members.pop(_BINARY), candidate)
            _check_version(candidate, version)
            for name, member in members.items():
                _unpack(release, member, _destination(top, name), top)
    except tarfile.TarError as error:
        raise KubemeshError(f"{archive} cannot be unpacked: {error}") from error
    _relabel([_destination(top, name) for name in members])
    _process.run(["systemctl", "daemon-reload"], timeout=120)
    os.replace(candidate, os.path.join(top, _BINARY))
    _relabel([os.path.join(top, _BINARY)])
    os.unlink(archive)


def _relabel(paths: list[str]) -> None:
    """SELinux labels a new file like its folder, and RKE2's policy goes by the file's own name."""
    if os.path.exists("/sys/fs/selinux/enforce"):
        _process.run(["restorecon", "-i", *paths])


def _destination(prefix: str, name: str) -> str:
    # systemd finds units under /usr/local, and under no other prefix.
    if name.endswith(".service") and prefix != _paths.PREFIX:
        return os.path.join("/etc/systemd/system", os.path.basename(name))
    return os.path.join(prefix, name)


def _unpack(release: tarfile.TarFile, member: tarfile.TarInfo, path: str, prefix: str = _paths.PREFIX) -> None:
    content = release.extractfile(member) or BytesIO()
    if prefix != _paths.PREFIX and path.endswith((".service", "rke2-uninstall.sh")):
        content = BytesIO(content.read().replace(_paths.PREFIX.encode(), prefix.encode()))
    _files.write(path, content, member.mode & 0o755)


def _check_version(candidate: str, version: str) -> None:
    done = _process.attempt([candidate, "--version"])
    if done.stdout.split()[2:3] != [version]:
        os.unlink(candidate)
        raise KubemeshError(
            f"the download for {version} is something else, or does not run here: {done.complaint}. "
            "Check rke2_download_url."
        )
