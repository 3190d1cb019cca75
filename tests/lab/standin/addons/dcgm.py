"""Stand-in for dcgm-exporter. Like the real one, it exits unless the nvidia runtime gave it GPUs."""

from __future__ import annotations

import json
import socket
from pathlib import Path

from gpu.runtime import VISIBLE
from support import web

READINGS = {"GPU_TEMP": 40, "GPU_UTIL": 0, "POWER_USAGE": 10, "FB_USED": 0}


def main() -> str | None:
    if not Path(VISIBLE).exists():
        return "Error starting nv-hostengine: DCGM initialization error"
    lines = [
        f'DCGM_FI_DEV_{field}{{gpu="{index}",UUID="{gpu["uuid"]}",modelName="{gpu["name"]}",'
        f'Hostname="{socket.gethostname()}"}} {value}\n'
        for field, value in READINGS.items()
        for index, gpu in enumerate(json.loads(Path(VISIBLE).read_text()))
    ]
    pages = {"/metrics": "".join(lines).encode(), "/health": b"OK"}
    web.serve(9400, lambda path, _: pages.get(path))
    return None
