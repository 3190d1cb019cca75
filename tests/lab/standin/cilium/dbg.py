"""`cilium-dbg status`. A test's /run/cilium/lab-status.json on the host is merged over the answer."""

from __future__ import annotations

import json
import sys
from pathlib import Path

from support.runtime import merge

STATUS = Path("/tmp/status.json")
OVERRIDE = Path("/run/cilium/lab-status.json")


def main() -> int | str:
    if sys.argv[1:2] != ["status"]:
        return "cilium-dbg stand-in: only `status` exists"
    try:
        status = merge(json.loads(STATUS.read_text()), json.loads(OVERRIDE.read_text()) if OVERRIDE.exists() else {})
    except (OSError, ValueError):
        return "dial unix /var/run/cilium/cilium.sock: connect: no such file or directory\nIs the agent running?"
    if any(argument.endswith("json") for argument in sys.argv):
        print(json.dumps(status, indent=2))
    else:
        print(f"KubeProxyReplacement: {status['kube-proxy-replacement']['mode']}\nCilium: {status['cilium']['state']}")
    return 0
