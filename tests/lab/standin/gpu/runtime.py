"""Stand-in for nvidia-container-runtime: gives a new container the GPUs in NVIDIA_VISIBLE_DEVICES, then runs runc."""

from __future__ import annotations

import json
import os
import shlex
import stat
import sys
from pathlib import Path

from support.runtime import CODE, PROGRAMS, Json, run, write

from . import kernel, smi

# Stands for NVML inside a container, which under any other runtime has none.
VISIBLE = "/run/nvidia-visible-gpus.json"
# In a container: while it exists, nvidia-smi prints it and fails, as for a card that has fallen off the bus.
FAULT = "/run/lab-gpu-fault"
# On a host: while it exists, new containers see one socket with a NUMA node for each GPU, as on EPYC with NPS2.
SPLIT_SOCKET = Path("/etc/lab-gpu-numa")


def _smi(gpus: list[Json]) -> str:
    """A container's nvidia-smi. These cards count no ECC errors."""
    rows = shlex.quote("\n".join(f"{index}, [N/A]" for index in range(len(gpus))))
    return f"""#!/bin/sh
[ ! -e {FAULT} ] || {{ cat {FAULT}; exit 15; }}
case $1 in
  --query-gpu=index,ecc.errors.uncorrected.volatile.total) echo {rows} ;;
  *) echo {shlex.quote(smi.listing(gpus))} ;;
esac
"""


def _cpus_of(index: int, count: int) -> range:
    """Those that a GPU is local to."""
    cpus = os.cpu_count() or 1
    return range(index * (cpus // count), (index + 1) * (cpus // count)) if SPLIT_SOCKET.exists() else range(cpus)


def _inject(bundle: Path) -> str:
    spec = json.loads((bundle / "config.json").read_text())
    wanted = dict(entry.split("=", 1) for entry in spec["process"]["env"]).get("NVIDIA_VISIBLE_DEVICES")
    if not wanted:
        return ""
    if problem := smi.failure():
        return f"nvidia-container-cli: initialization error: nvml error: {problem[1].splitlines()[0]}"
    gpus = [gpu for gpu in kernel.gpus() if wanted == "all" or gpu["uuid"] in wanted.split(",")]
    files = {VISIBLE: json.dumps(gpus), "/bin/nvidia-smi": _smi(gpus)}
    if SPLIT_SOCKET.exists():
        layout = f"package:1 group:{len(gpus)} [numa] core:{len(_cpus_of(0, len(gpus)))} pu:1"
        spec["process"]["env"].append(f"HWLOC_SYNTHETIC={layout}")
    for destination, content in files.items():
        source = bundle / Path(destination).name
        write(source, content, 0o755)
        spec["mounts"].append({"destination": destination, "source": str(source), "options": ["bind", "ro", "exec"]})
    folder = str(kernel.MIG.parent)
    spec["mounts"].append({"destination": folder, "source": folder, "options": ["bind", "ro"]})
    hook = ["/usr/bin/python3", str(CODE / "launch.py"), "gpu.runtime", "--show", str(bundle)]
    spec.setdefault("hooks", {}).setdefault("createContainer", []).append({"path": hook[0], "args": hook})
    (bundle / "config.json").write_text(json.dumps(spec))
    return ""


def _show(bundle: Path) -> int:
    """What the driver shows of the GPUs, in the new container. The device files are copies of /dev/null."""
    root = bundle / "rootfs"
    for folder in ("proc/driver", "sys/bus/pci/drivers"):
        run("/usr/bin/mount", "-t", "tmpfs", "lab-gpu", root / folder)
    gpus = json.loads((bundle / Path(VISIBLE).name).read_text())
    for minor, gpu in enumerate(gpus):
        facts = f"Model: \t\t {gpu['name']}\nDevice Minor: \t {minor}\n"
        write(root / "proc/driver/nvidia/gpus" / gpu["address"] / "information", facts, 0o444)
        local = _cpus_of(minor, len(gpus))
        cpus = f"{local[0]}-{local[-1]}\n"
        write(root / "sys/bus/pci/drivers/nvidia" / gpu["address"] / "local_cpulist", cpus, 0o444)
        os.mknod(root / f"dev/nvidia{minor}", stat.S_IFCHR | 0o666, os.stat("/dev/null").st_rdev)
    return 0


def main() -> int:
    arguments = sys.argv[1:]
    if arguments[:1] == ["--show"]:
        return _show(Path(arguments[1]))
    if "create" in arguments and (error := _inject(Path(arguments[arguments.index("--bundle") + 1]))):
        with Path(arguments[arguments.index("--log") + 1]).open("a") as log:
            print(json.dumps({"level": "error", "msg": error}), file=log)
        return 1
    os.execv(PROGRAMS / "runc", ["runc", *arguments])
