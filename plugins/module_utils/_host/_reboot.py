"""Why a host should reboot. Every reason is read from the host, and is gone after a reboot."""

from __future__ import annotations

import glob
import os
import re
import time

from .._base import _files, _paths

_KERNELS = ("/boot/vmlinuz-*", "/boot/Image-*")
# What every process holds on to. Only some systems leave a flag when these change.
_CORE = {
    "a new C library": ("/lib/*-linux-gnu/libc.so.6", "/lib64/libc.so.6"),
    "a new systemd": ("/lib/systemd/systemd", "/usr/lib/systemd/systemd"),
}
_FLAGS = {
    "the system asks for one": ("/run/reboot-required", "/run/reboot-needed"),
    "rke2_patch_reboot is always": (_paths.REBOOT_ASKED,),
}


def booted() -> float:
    """When the first process started, which also holds for a host that is a container."""
    ticks = int((_files.read("/proc/1/stat") or "").rpartition(")")[2].split()[19])
    return time.time() - time.clock_gettime(time.CLOCK_BOOTTIME) + ticks / os.sysconf("SC_CLK_TCK")


def _changed(patterns: tuple[str, ...]) -> list[str]:
    """Since the boot. Packages carry their files' mtime along, and cannot so with the ctime."""
    since = booted()
    return [
        path for each in patterns for path in glob.glob(each) if os.path.exists(path) and os.stat(path).st_ctime > since
    ]


def new_kernel() -> str:
    """The newest that was installed since the boot; empty for none."""
    releases = [path.partition("-")[2] for path in _changed(_KERNELS) if "rescue" not in path]
    return max(releases, key=lambda release: list(map(int, re.findall(r"\d+", release))), default="")


def reasons() -> list[str]:
    found = [f"the kernel {kernel}"] if (kernel := new_kernel()) else []
    found += [reason for reason, patterns in _CORE.items() if _changed(patterns)]
    return found + [reason for reason, paths in _FLAGS.items() if any(map(os.path.exists, paths))]


def ask() -> None:
    _files.write(_paths.REBOOT_ASKED, _paths.HEADER)
