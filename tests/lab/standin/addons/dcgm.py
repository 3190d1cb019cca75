"""Stand-in for dcgm-exporter 4.8.2 and its default counters. It exits unless the nvidia runtime gave it GPUs."""

from __future__ import annotations

import json
import os
import socket
from pathlib import Path

from gpu.runtime import VISIBLE
from support import web
from support.runtime import Json

# In the pod: JSON that is laid over the first GPU's facts, such as another `name`, an `xid` or `remap_failed`.
CHANGES = Path("/run/lab-gpu-facts")


def _readings(gpu: Json) -> dict[str, float]:
    """Made-up values. A field that the card lacks has no series, and neither has the XID until there is one."""
    found: dict[str, float] = {"DEV_SM_CLOCK": 1600, "DEV_GPU_TEMP": 40, "DEV_GPU_UTIL": 25, "DEV_POWER_USAGE": 10.5}
    if gpu["memory"]:
        found |= {"DEV_FB_USED": 512, "DEV_FB_FREE": gpu["memory"] - 512}
    if "H100" in gpu["name"]:
        found |= {"PROF_PIPE_TENSOR_ACTIVE": 0.5, "PROF_PCIE_TX_BYTES": 1000, "PROF_PCIE_RX_BYTES": 2000}
        found["DEV_ROW_REMAP_FAILURE"] = int(gpu.get("remap_failed", 0))
    if "xid" in gpu:
        found["DEV_XID_ERRORS"] = gpu["xid"]
    return found


def _metrics() -> str:
    gpus = json.loads(Path(VISIBLE).read_text())
    if CHANGES.exists():
        gpus[0] |= json.loads(CHANGES.read_text())
    families: dict[str, str] = {}
    for index, gpu in enumerate(gpus):
        labels = {
            "gpu": index,
            "UUID": gpu["uuid"],
            "pci_bus_id": f"0000{gpu['address']}".upper(),
            "device": f"nvidia{index}",
            "modelName": gpu["name"],
            "Hostname": os.environ.get("NODE_NAME") or socket.gethostname(),
        }
        for field, value in _readings(gpu).items():
            own = {**labels, "err_code": value} if field == "DEV_XID_ERRORS" else labels
            name, pairs = f"DCGM_FI_{field}", ",".join(f'{key}="{text}"' for key, text in own.items())
            families[name] = families.get(name, f"# TYPE {name} gauge\n") + f"{name}{{{pairs}}} {value}\n"
    return "".join(families.values())


def main() -> str | None:
    if not Path(VISIBLE).exists():
        return "Error starting nv-hostengine: DCGM initialization error"
    web.serve(9400, lambda path, _: _metrics().encode() if path == "/metrics" else {"/health": b"OK"}.get(path))
    return None
