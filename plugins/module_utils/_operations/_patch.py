"""patch.yml on one host. A file marks a patch that has begun, until the node is back in service."""

from __future__ import annotations

import contextlib
import os
import tempfile
from collections.abc import Mapping
from typing import TypedDict

from .._base import _files, _paths
from .._base._errors import KubemeshError
from .._gpu import _facts as _gpu_facts
from .._gpu import _host as _gpu_host
from .._host import _machine, _reboot, _updates


class Pending(TypedDict):
    packages: list[str]
    driver: list[str]  # the GPU driver's, which are held
    reboot: list[str]  # the reasons
    begun: bool
    problem: str


class Patch:
    def __init__(self, packages: bool, driver: bool, environment: Mapping[str, str], timeout: int) -> None:
        self.packages, self.driver, self.environment, self.timeout = packages, driver, environment, timeout

    def _manager(self, scratch: str = "") -> _updates.Manager:
        system = _machine.os_release()
        return _updates.manager([system["id"], *system["like"].split()])(self.environment, self.timeout, scratch)

    def _driver(self) -> tuple[dict[str, bool], str]:
        """Its packages, with whether each is held, and its branch."""
        if not (self.driver and _gpu_facts.scan()):
            return {}, ""
        seen = _gpu_host.observe(True)
        branch = (seen["facts"]["driver_version"] or "").partition(".")[0]
        return seen["driver_packages"] if branch else {}, branch

    def pending(self, check_mode: bool) -> Pending:
        begun = any(map(os.path.exists, (_paths.PATCHING, _paths.REBOOT_ASKED)))
        found = Pending(packages=[], driver=[], reboot=reboot_reasons(), begun=begun, problem="")
        holds, branch = self._driver()
        with tempfile.TemporaryDirectory() as scratch:
            try:
                if self.packages or holds:
                    manager = self._manager(scratch if check_mode else "")
                    offered = manager.pending()
                    found["packages"] = offered if self.packages else []
                    found["driver"] = manager.pending_held(list(holds), branch) if holds else []
            except KubemeshError as error:
                found["problem"] = str(error)
        return found

    def download(self) -> None:
        self._manager().upgrade(download_only=True)

    def install(self) -> None:
        """The driver goes first, since the old one may not build for the new kernel."""
        holds, branch = self._driver()
        if holds:
            self._manager().upgrade_held(holds, branch)
        if self.packages:
            self._manager().upgrade()


def reboot_reasons() -> list[str]:
    gpus = _gpu_facts.scan() and _gpu_facts.collect()["state"] == "reboot_needed"
    return [*_reboot.reasons(), *["the GPU driver"] * bool(gpus)]


def require_gpu_module() -> None:
    """For the kernel that a reboot would start."""
    kernel = _reboot.new_kernel()
    if kernel and _gpu_facts.module_loaded(_gpu_facts.scan()):
        try:
            _gpu_host.build(check_mode=False, kernel=kernel)
        except KubemeshError as error:
            raise KubemeshError(
                f"it was not rebooted, since its GPUs would not work with the new kernel. {error} To update the driver "
                "too, run again with -e rke2_patch_gpu_driver=true."
            ) from None


def mark(begun: bool) -> None:
    if begun:
        _files.write(_paths.PATCHING, _paths.HEADER)
    else:
        with contextlib.suppress(FileNotFoundError):
            os.unlink(_paths.PATCHING)
