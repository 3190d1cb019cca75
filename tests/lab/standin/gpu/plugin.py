"""Stand-in for NVIDIA's device plugin and its config manager. It talks to the real kubelet."""

from __future__ import annotations

import contextlib
import json
import os
import socket
import sys
import time
from pathlib import Path

import yaml

from support.kube import NODES, Kube
from support.runtime import Json, log, retry, spawn

from . import grpc, kernel
from .grpc import field, fields
from .runtime import VISIBLE

FOLDER = Path("/var/lib/kubelet/device-plugins")
SOCKET = FOLDER / "nvidia-gpu.sock"
CONFIGS = Path("/available-configs")
RESOURCE = "nvidia.com/gpu"
NO_MEMORY_FIXED_IN = [0, 17, 4]


def _replicas(kube: Kube) -> int:
    if not CONFIGS.exists():
        return 1
    node = retry(lambda: kube.get(f"{NODES}/{os.environ['NODE_NAME']}"), "reading the node")
    name = node["metadata"]["labels"].get("nvidia.com/device-plugin.config") or os.environ["DEFAULT_CONFIG"]
    if not (CONFIGS / name).exists():
        sys.exit(f"specified config {name} does not exist")
    config = yaml.safe_load((CONFIGS / name).read_text())
    if config.get("version") != "v1":
        sys.exit(f"unable to load config: unknown version: {config.get('version')}")
    shared = config.get("sharing", {}).get("timeSlicing", {}).get("resources", [])
    if any(entry["replicas"] < 2 for entry in shared):
        sys.exit("unable to load config: number of replicas must be >= 2")
    return next((int(entry["replicas"]) for entry in shared if entry["name"] == RESOURCE), 1)


def _allocation(request: bytes) -> bytes:
    uuids = sorted({device.decode().partition("::")[0] for device in fields(request)})
    return field(1, field(1, "NVIDIA_VISIBLE_DEVICES") + field(2, ",".join(uuids)))


def _serve(gpus: list[Json], kube: Kube) -> None:
    """Serves until the config changes, or until a restarted kubelet deletes the socket."""
    replicas = _replicas(kube)
    # MIG devices count as with the strategy `single`. Like upstream, it looks for them only here.
    counts = {gpu["uuid"]: replicas * len(kernel.mig_devices().get(gpu["address"], [""])) for gpu in gpus}
    ids = [uuid + (f"::{n}" if count > 1 else "") for uuid, count in counts.items() for n in range(count)]
    connections = []

    def handle(method: str, request: bytes) -> tuple[bytes, bool]:
        if method == "ListAndWatch":
            return b"".join(field(1, field(1, name) + field(2, "Healthy")) for name in ids), False
        containers = fields(request) if method == "Allocate" else ()
        return b"".join(field(1, _allocation(container)) for container in containers), True

    def accept() -> None:
        with contextlib.suppress(OSError):
            while True:
                connections.append(listener.accept()[0])
                spawn(grpc.serve, connections[-1], handle)

    SOCKET.unlink(missing_ok=True)
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(SOCKET))
        listener.listen()
        spawn(accept)
        try:
            request = field(1, "v1beta1") + field(2, SOCKET.name) + field(3, RESOURCE)
            grpc.call(FOLDER / "kubelet.sock", "v1beta1.Registration/Register", request)
            log(f"Registered device plugin for '{RESOURCE}' with Kubelet")
            while SOCKET.exists() and _replicas(kube) == replicas:
                time.sleep(2)
        finally:
            for connection in (listener, *connections):
                with contextlib.suppress(OSError):
                    connection.shutdown(socket.SHUT_RDWR)


def main() -> int:
    if not Path(VISIBLE).exists():
        sys.exit("Incompatible strategy detected auto. If this is a GPU node, did you configure the Container Toolkit?")
    gpus = json.loads(Path(VISIBLE).read_text())
    if [int(part) for part in sys.argv[1].split(".")] < NO_MEMORY_FIXED_IN and not all(gpu["memory"] for gpu in gpus):
        sys.exit("error getting device memory: Not Supported")
    kube = Kube.in_pod()
    while True:
        retry(lambda: _serve(gpus, kube), "serving", 1)
        time.sleep(1)
