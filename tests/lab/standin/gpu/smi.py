"""Stand-in for nvidia-smi: `-L`, `--query-gpu` and MIG. Errors go to stdout, as upstream's do."""

from __future__ import annotations

import json
import sys
from pathlib import Path

from support.runtime import Json, write

from . import kernel

LIBRARY = Path("/usr/lib/nvidia/libnvidia-ml.version")
NOT_LOADED = "NVIDIA-SMI has failed because it couldn't communicate with the NVIDIA driver."


def failure() -> tuple[int, str] | None:
    loaded = kernel.loaded_version()
    if not loaded or not LIBRARY.exists():
        return 9, NOT_LOADED
    if (library := LIBRARY.read_text().strip()) != loaded:
        version = ".".join(library.split(".")[:2])
        return 18, f"Failed to initialize NVML: Driver/library version mismatch\nNVML library version: {version}"
    return None


def listing(gpus: list[Json]) -> str:
    lines = []
    for index, gpu in enumerate(gpus):
        lines.append(f"GPU {index}: {gpu['name']} (UUID: {gpu['uuid']})")
        for number, profile in enumerate(kernel.mig_devices().get(gpu["address"], [])):
            lines.append(f"  MIG {profile}     Device  {number}: (UUID: MIG-{gpu['uuid'][4:-1]}{number})")
    return "\n".join(lines)


def _mig(arguments: list[str]) -> tuple[int, str]:
    made, sizes = kernel.mig_devices(), kernel.model().get("profiles", {})
    match arguments:
        case ["-i", address, "-mig", "1"] if sizes:
            made.setdefault(address, [])
        case ["mig", "-i", address, "-dci" | "-dgi" as what] if address in made:
            if not made[address]:
                return 6, "No GPU instances found: Not Found"
            made[address] = [] if what == "-dgi" else made[address]
        case ["mig", "-i", address, "-cgi", listed, "-C"] if address in made:
            made[address] += listed.split(",")
            if sum(sizes.get(profile, 8) for profile in made[address]) > 7:
                return 2, f"Unable to create a GPU instance using profile {listed}: Insufficient Resources"
        case _:
            return 3, "Not Supported"
    write(kernel.MIG, json.dumps(made), 0o644)
    return 0, "All done."


def _cells(index: int, gpu: Json, unit: str) -> dict[str, str]:
    mig = "Enabled" if gpu["address"] in kernel.mig_devices() else "Disabled"
    fabric = ("In Progress", "[N/A]") if kernel.fabric_is_down() else ("Completed", "Success")
    return {
        "index": str(index),
        "name": gpu["name"],
        "uuid": gpu["uuid"],
        "pci.bus_id": f"0000{gpu['address']}".upper(),
        "pci.device_id": f"0x{gpu['device'][2:].upper()}10DE",
        "memory.total": f"{gpu['memory']}{unit}" if gpu["memory"] else "[N/A]",
        "compute_cap": gpu["capability"],
        "driver_version": str(kernel.loaded_version()),
        "mig.mode.current": mig if "profiles" in gpu else "[N/A]",
        **dict(zip(("fabric.state", "fabric.status"), fabric if "nvswitch" in gpu else ("[N/A]",) * 2, strict=True)),
        "persistence_mode": "Disabled",
    }


def main() -> int:
    kernel.load()  # The real one does so too, through nvidia-modprobe.
    if problem := failure():
        print(problem[1])
        return problem[0]
    if {"mig", "-mig"}.intersection(sys.argv):
        status, said = _mig(sys.argv[1:])
        print(said)
        return status
    options = {key: value for key, _, value in (argument.partition("=") for argument in sys.argv[1:])}
    if options.keys() <= {"-L"}:
        print(listing(kernel.gpus()))
        return 0
    if options.keys() != {"--query-gpu", "--format"}:
        print("Invalid combination of input arguments. Please run 'nvidia-smi -h' for help.")
        return 2
    fields, style = options["--query-gpu"].split(","), options["--format"].split(",")
    rows = [_cells(index, gpu, "" if "nounits" in style else " MiB") for index, gpu in enumerate(kernel.gpus())]
    if unknown := [field for field in fields if field not in rows[0]]:
        print(f'Field "{unknown[0]}" is not a valid field to query.')
        return 2
    if "noheader" not in style:
        print(", ".join(fields).replace("memory.total", "memory.total [MiB]"))
    for row in rows:
        print(", ".join(row[field] for field in fields))
    return 0
