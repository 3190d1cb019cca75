"""Stand-in for the cards and the kernel: sysfs entries, nouveau, and loading the nvidia module."""

from __future__ import annotations

import json
import os
import socket
import sys
import uuid
from pathlib import Path

from support.runtime import CODE, Json, link, run, write

DEVICES = Path("/sys/bus/pci/devices")
BANNER = Path("/proc/driver/nvidia/version")
MODULES = Path("/lib/modules") / os.uname().release
MODEL = Path("/etc/lab-gpu-model")
# While this file exists, the host boots as one whose distribution ships nouveau.
HAS_NOUVEAU = Path("/etc/lab-gpu-nouveau")

MODELS: dict[str, Json] = {
    "gb10": {
        "name": "NVIDIA GB10",
        "device": "0x2e12",
        "addresses": ["000f:01:00.0"],
        "others": {"0000:00:00.0": ("0x22ce", "0x060400")},
        "memory": None,
        "capability": "12.1",
        "flavour": "open",
        "branches": (580, 999),
    },
    "gtx1080": {
        "name": "NVIDIA GeForce GTX 1080",
        "device": "0x1b80",
        "addresses": ["0000:0a:00.0", "0000:0b:00.0"],
        "others": {"0000:0a:00.1": ("0x10f0", "0x040300"), "0000:0b:00.1": ("0x10f0", "0x040300")},
        "memory": 8192,
        "capability": "6.1",
        "flavour": "proprietary",
        "branches": (0, 580),
    },
}


def model() -> Json:
    return MODELS[MODEL.read_text().strip()]


def gpus() -> list[Json]:
    host = socket.gethostname()
    return [
        model() | {"address": address, "uuid": f"GPU-{uuid.uuid5(uuid.NAMESPACE_DNS, host + address)}"}
        for address in model()["addresses"]
    ]


def loaded_version() -> str | None:
    return BANNER.read_text().split("  ")[1] if BANNER.exists() else None


def _bind(driver: str) -> None:
    for address in model()["addresses"]:
        link(DEVICES / address / "driver", Path("../../../bus/pci/drivers") / driver)


def load() -> str:
    """Returns the kernel's complaint, or nothing."""
    files = list(MODULES.glob("updates/dkms/nvidia*.ko"))
    if loaded_version():
        return ""
    if not files:
        return f"FATAL: Module nvidia not found in directory {MODULES}"
    module, card = json.loads(files[0].read_text()), model()
    first, last = card["branches"]
    taken = (DEVICES / card["addresses"][0] / "driver").is_symlink()
    if taken or module["flavour"] != card["flavour"] or not first <= int(module["version"][:3]) <= last:
        return "ERROR: could not insert 'nvidia': No such device"
    kind = "Open Kernel Module for x86_64" if module["flavour"] == "open" else "x86_64 Kernel Module"
    write(BANNER, f"NVRM version: NVIDIA UNIX {kind}  {module['version']}  Release Build\n", 0o444)
    _bind("nvidia")
    return ""


def boot(name: str) -> None:
    write(MODEL, name, 0o644)
    link(Path("/usr/local/sbin/modprobe"), CODE / "gpu/bin/modprobe")
    for folder in (DEVICES, BANNER.parents[1]):
        run("mount", "-t", "tmpfs", "-o", "mode=0755", "lab-gpu", folder)
    # A container shares its machine's boot id, by which Ansible tells that a host has rebooted.
    write(Path("/run/lab/boot_id"), f"{uuid.uuid4()}\n", 0o444)
    run("mount", "--bind", "/run/lab/boot_id", "/proc/sys/kernel/random/boot_id")
    # containerd's shims ignore SIGTERM, so a reboot would wait 90 s for them.
    write(Path("/etc/systemd/system.conf.d/lab-gpu.conf"), "[Manager]\nDefaultTimeoutStopSec=5s\n", 0o644)
    card = model()
    functions = dict.fromkeys(card["addresses"], (card["device"], "0x030000")) | card["others"]
    for address, (device, pci_class) in functions.items():
        for file, value in (("vendor", "0x10de"), ("device", device), ("class", pci_class)):
            write(DEVICES / address / file, f"{value}\n", 0o444)
    blacklisted = any("blacklist nouveau" in file.read_text() for file in Path("/etc/modprobe.d").glob("*.conf"))
    if HAS_NOUVEAU.exists() and not blacklisted:
        _bind("nouveau")
    load()


def build(name: str, flavour: str, version: str) -> None:
    """What DKMS does. Like DKMS, it skips a kernel that has no headers, and succeeds."""
    if not (MODULES / "build").exists():
        print("Module build for the running kernel was skipped since its headers do not seem to be installed.")
        return
    write(MODULES / f"updates/dkms/{name}.ko", json.dumps({"flavour": flavour, "version": version}), 0o644)
    write(MODULES / "modules.dep", f"updates/dkms/{name}.ko:\n", 0o644)


def main() -> int:
    verb, *arguments = sys.argv[1:]
    if verb == "boot":
        boot(*arguments)
    elif verb == "build":
        build(*arguments)
    elif complaint := load():
        print(f"modprobe: {complaint}", file=sys.stderr)
        return 1
    return 0
