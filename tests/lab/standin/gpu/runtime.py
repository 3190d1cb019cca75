"""Stand-in for nvidia-container-runtime: gives a new container the GPUs in NVIDIA_VISIBLE_DEVICES, then runs runc."""

from __future__ import annotations

import json
import os
import shlex
import sys
from pathlib import Path

from support.runtime import PROGRAMS, write

from . import kernel, smi

# Stands for NVML inside a container, which under any other runtime has none.
VISIBLE = "/run/nvidia-visible-gpus.json"


def _inject(bundle: Path) -> str:
    spec = json.loads((bundle / "config.json").read_text())
    wanted = dict(entry.split("=", 1) for entry in spec["process"]["env"]).get("NVIDIA_VISIBLE_DEVICES")
    if not wanted:
        return ""
    if problem := smi.failure():
        return f"nvidia-container-cli: initialization error: nvml error: {problem[1].splitlines()[0]}"
    gpus = [gpu for gpu in kernel.gpus() if wanted == "all" or gpu["uuid"] in wanted.split(",")]
    files = {VISIBLE: json.dumps(gpus), "/bin/nvidia-smi": f"#!/bin/sh\necho {shlex.quote(smi.listing(gpus))}\n"}
    for destination, content in files.items():
        source = bundle / Path(destination).name
        write(source, content, 0o755)
        spec["mounts"].append({"destination": destination, "source": str(source), "options": ["bind", "ro", "exec"]})
    (bundle / "config.json").write_text(json.dumps(spec))
    return ""


def main() -> int:
    arguments = sys.argv[1:]
    if "create" in arguments and (error := _inject(Path(arguments[arguments.index("--bundle") + 1]))):
        with Path(arguments[arguments.index("--log") + 1]).open("a") as log:
            print(json.dumps({"level": "error", "msg": error}), file=log)
        return 1
    os.execv(PROGRAMS / "runc", ["runc", *arguments])
