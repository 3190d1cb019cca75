"""A host's package updates, with apt, dnf or zypper. RKE2's own packages and held ones stay as they are."""

from __future__ import annotations

import os
import re
import shutil
from collections.abc import Collection, Mapping
from xml.etree import ElementTree

from .._base import _download, _process, _wait
from .._base._errors import KubemeshError

_LOCKED = re.compile(r"(?i)could not get lock|lock\b.* (was|is) locked")
_RKE2 = ("rke2-server", "rke2-agent", "rke2-common")


class Manager:
    """With a `scratch` folder, it keeps the repositories' lists there, and so writes nothing on the host."""

    def __init__(self, environment: Mapping[str, str], timeout: int, scratch: str = "") -> None:
        self.timeout, self.scratch = timeout, scratch
        # Ubuntu's needrestart would restart RKE2 on its own.
        quiet = {"DEBIAN_FRONTEND": "noninteractive", "NEEDRESTART_SUSPEND": "1", "ZYPP_LOCK_TIMEOUT": str(timeout)}
        self.environment = {**_download.proxy_variables(environment), **quiet}

    def run(self, *argv: str, good: Collection[int] = (0,)) -> str:
        done = _wait.poll(
            lambda: _process.attempt(argv, self.timeout, env=self.environment),
            lambda done: done.rc in good or not _LOCKED.search(done.stderr),
            self.timeout,
        )
        if done.rc not in good:
            raise KubemeshError(f"{argv[0]} failed: {_process.without_passwords(done.complaint)}")
        return done.stdout

    def pending(self) -> list[str]:
        """From lists that it fetches first."""
        raise NotImplementedError

    def upgrade(self, download_only: bool = False) -> None:
        raise NotImplementedError

    def pending_held(self, _names: list[str], _branch: str) -> list[str]:
        """Those of a held GPU driver's packages that have an update in its branch."""
        return []

    def upgrade_held(self, _holds: Mapping[str, bool], _branch: str) -> None:
        """Those that were held are held again."""


class Apt(Manager):
    def _get(self, *args: str) -> str:
        options = ["Dpkg::Options::=--force-confdef", "Dpkg::Options::=--force-confold", "APT::Update::Error-Mode=any"]
        if self.scratch:
            os.makedirs(f"{self.scratch}/partial", exist_ok=True)
            options += [f"Dir::State::lists={self.scratch}", "Dir::Cache::pkgcache=", "Dir::Cache::srcpkgcache="]
        return self.run("apt-get", "--yes", *(f"--option={option}" for option in options), *args)

    def _would_install(self, *args: str) -> list[str]:
        return sorted(re.findall(r"^Inst (\S+)", self._get("--simulate", *args), re.M))

    def pending(self) -> list[str]:
        self._get("update")
        return self._would_install("upgrade", "--with-new-pkgs")

    def upgrade(self, download_only: bool = False) -> None:
        """A new kernel is a new package. Nothing is removed."""
        if not download_only:
            self.run("dpkg", "--force-confdef", "--force-confold", "--configure", "--pending")
        self._get("upgrade", "--with-new-pkgs", *["--download-only"] * download_only)

    # The branch is in a package's name, or is pinned.
    _HELD = ("install", "--only-upgrade", "--no-remove", "--no-install-recommends", "--allow-change-held-packages")

    def pending_held(self, names: list[str], _branch: str) -> list[str]:
        return self._would_install(*self._HELD, *names)

    def upgrade_held(self, holds: Mapping[str, bool], _branch: str) -> None:
        self._get(*self._HELD, *holds)
        if held := [name for name in holds if holds[name]]:
            self.run("apt-mark", "hold", *held)


class Dnf(Manager):
    def _dnf(self, *args: str, good: Collection[int] = (0,)) -> str:
        folders = [f"--setopt={name}={self.scratch}" for name in ("cachedir", "logdir", "persistdir") if self.scratch]
        return self.run("dnf", "--assumeyes", f"--exclude={','.join(_RKE2)}", *folders, *args, good=good)

    def _updates(self, *args: str) -> list[str]:
        listed = self._dnf("--quiet", "check-update", *args, good=(0, 100)).partition("Obsoleting Packages")[0]
        # A long name has the rest of its row on the next line.
        return sorted(set(re.findall(r"^(\S+)\.\w+\s+\d\S*-\S+\s+\S+\s*?$", listed, re.M)))

    def pending(self) -> list[str]:
        return self._updates("--refresh")

    def upgrade(self, download_only: bool = False) -> None:
        self._dnf("upgrade", *["--downloadonly"] * download_only)

    def pending_held(self, names: list[str], branch: str) -> list[str]:
        return self._updates("--disableplugin=versionlock", *(f"{name}-{branch}.*" for name in names))

    def upgrade_held(self, holds: Mapping[str, bool], branch: str) -> None:
        names = self.pending_held(list(holds), branch)
        if names:
            self._dnf("--disableplugin=versionlock", "upgrade", *(f"{name}-{branch}.*" for name in names))
        if held := [name for name in holds if holds[name]]:
            self._dnf("versionlock", "delete", *held)
            self._dnf("versionlock", "add", *held)


class Zypper(Manager):
    def _zypper(self, *args: str) -> str:
        cache = [f"--cache-dir={self.scratch}"] if self.scratch else []
        # These ask for a reboot, or for a restart of zypper itself, with the work done.
        return self.run("zypper", "--non-interactive", *cache, *args, good=(0, 102, 103))

    def pending(self) -> list[str]:
        self._zypper("refresh")
        listed = ElementTree.fromstring(self._zypper("--xmlout", "list-updates"))
        return sorted({update.attrib["name"] for update in listed.iter("update")} - set(_RKE2))

    def upgrade(self, download_only: bool = False) -> None:
        if names := self.pending():
            self._zypper("update", *["--download-only"] * download_only, *names)


def manager(family: Collection[str]) -> type[Manager]:
    """`family` has the ids from os-release."""
    if os.path.exists("/usr/sbin/transactional-update"):
        raise KubemeshError("it takes packages only through transactional-update")
    if {"debian", "ubuntu"}.intersection(family):
        return Apt
    for program, kind in (("zypper", Zypper), ("dnf", Dnf)):
        if shutil.which(program):
            return kind
    raise KubemeshError("it has none of apt, dnf and zypper")
