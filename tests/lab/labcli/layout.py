"""Names, addresses and folders of the lab."""

from __future__ import annotations

import hashlib
import json
import os
from dataclasses import dataclass
from pathlib import Path

CODE = Path(__file__).resolve().parents[1]
REPO = CODE.parents[1]
VENV = REPO / ".venv"
STATE = REPO / ".lab"
MIRROR_FILES = STATE / "mirror"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "kubemesh-lab"
# Not under STATE, because a socket's path may have only 108 bytes.
SSH_SOCKETS = Path("/run/kubemesh-lab")

LABEL = "io.kubemesh.lab"
NETWORK, SUBNET = "kubemesh-lab", "198.18.0"
SECOND_NETWORK, SECOND_SUBNET = "kubemesh-lab2", "198.18.1"
MIRROR, MIRROR_ADDRESS = "kubemesh-mirror", f"{SUBNET}.2"
CHART_PORT = 8080
CHARTS_URL = f"http://{MIRROR_ADDRESS}:{CHART_PORT}"
CLUSTER_RANGES = {"cluster-cidr": "198.19.0.0/17", "service-cidr": "198.19.128.0/20", "cluster-dns": "198.19.128.10"}
USER = "lab"

# What the stand-in for RKE2 plays, and what differs between the releases.
RELEASES_FILE = CODE / "releases.json"
RELEASES = json.loads(RELEASES_FILE.read_text())
STABLE = "v1.35.7+rke2r1"


class LabError(Exception):
    """A problem that is shown to the user without a traceback."""


@dataclass(frozen=True)
class Host:
    name: str
    hostname: str
    number: int
    gpu: bool = False
    slurm: bool = False
    rpm: bool = False
    second_nic: bool = False

    @property
    def container(self) -> str:
        return f"kubemesh-{self.name}"

    @property
    def address(self) -> str:
        return f"{SUBNET}.{self.number}"


def real_rke2() -> bool:
    return os.environ.get("LAB_RKE2") == "real"


def content_key(*parts: str | Path) -> str:
    """A cache key that depends on what files hold, not on where the clone lies."""
    digest = hashlib.sha256()
    for part in parts:
        digest.update(part.read_bytes() if isinstance(part, Path) else part.encode())
    return digest.hexdigest()[:12]
