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
# The profiles of each GPU that is in MIG mode. As on Hopper, a reboot loses the mode too.
MIG = Path("/run/lab/mig/devices.json")
FABRIC_UP = Path("/run/nvidia-fabricmanager/up")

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
    "hgx": {
        "name": "NVIDIA H100 80GB HBM3",
        "device": "0x2330",
        "addresses": ["0000:18:00.0", "0000:2a:00.0"],
        "others": {"0000:05:00.0": ("0x22a3", "0x068000")},
        "memory": 81559,
        "capability": "9.0",
        "flavour": "open",
        "branches": (525, 999),
        "nvswitch": True,
        # The slices of seven that each takes
        "profiles": {"1g.10gb": 1, "2g.20gb": 2, "3g.40gb": 3, "4g.40gb": 4, "7g.80gb": 7},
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


def mig_devices() -> dict[str, list[str]]:
    return dict(json.loads(MIG.read_text())) if MIG.exists() else {}


def fabric_is_down() -> bool:
    return bool(model().get("nvswitch")) and not FABRIC_UP.exists()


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
    if not MODEL.exists():
        write(MODEL, name, 0o644)
    MIG.parent.mkdir(parents=True)
    link(Path("/usr/local/sbin/modprobe"), CODE / "gpu/bin/modprobe")
    for folder in (DEVICES, BANNER.parents[1]):
        run("mount", "-t", "tmpfs", "-o", "mode=0755", "lab-gpu", folder)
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
    for kernel in MODULES.parent.iterdir():
        if not (kernel / "build").exists():
            print(f"Module build for kernel {kernel.name} was skipped since its headers do not seem to be installed.")
            continue
        write(kernel / f"updates/dkms/{name}.ko", json.dumps({"flavour": flavour, "version": version}), 0o644)
        write(kernel / "modules.dep", f"updates/dkms/{name}.ko:\n", 0o644)


def main() -> int:
    verb, *arguments = sys.argv[1:]
    if verb == "boot":
        boot(*arguments)
    elif verb == "build":
        build(*arguments)
    elif verb == "fabric":
        if arguments[0] != loaded_version() or not model().get("nvswitch"):
            sys.exit(f"fabric manager {arguments[0]} finds no NVSwitch under a driver of its own version")
        write(FABRIC_UP, "", 0o644)
    elif complaint := load():
        print(f"modprobe: {complaint}", file=sys.stderr)
        return 1
    return 0
