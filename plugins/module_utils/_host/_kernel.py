"""Kernel modules and sysctls, now and at boot."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from pathlib import Path

from .._base import _files, _paths, _process
from .._base._errors import KubemeshError


def load(modules: Iterable[str], at_boot: str) -> None:
    for name in modules:
        _process.run(["modprobe", "--", name], timeout=120)
    if at_boot:
        _files.write(_paths.MODULES_LOAD, at_boot, 0o644)


def add_sysctls(values: Mapping[str, int]) -> None:
    """For names that our file does not have yet."""
    for name, value in values.items():
        try:
            Path("/proc/sys", *name.split(".")).write_text(f"{value}\n")
        except OSError as error:
            raise KubemeshError(f"the sysctl {name} cannot be set to {value}: {error.strerror}") from None
    if values:
        lines = (_files.read(_paths.SYSCTL_FILE) or "").splitlines() + [f"{name}={n}" for name, n in values.items()]
        _files.write(_paths.SYSCTL_FILE, "".join(f"{line}\n" for line in lines), 0o644)
