"""Names, addresses and folders of the lab."""

from __future__ import annotations

import hashlib
import json
import os
import re
from dataclasses import dataclass
from pathlib import Path

CODE = Path(__file__).resolve().parents[1]
REPO = CODE.parents[1]
VENV = REPO / ".venv"
# Labs with different names share only the cache. The unnamed lab's name is empty.
NAME = os.environ.get("LAB_NAME", "")
PREFIX = f"kubemesh-{NAME}" if NAME else "kubemesh"
STATE = REPO / ".lab" / NAME
MIRROR_FILES = STATE / "mirror"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "kubemesh-lab"
# Not under STATE, because a socket's path may have only 108 bytes.
SSH_SOCKETS = Path(f"/run/{PREFIX}-lab")
NFS_SOCKETS = Path(f"/run/{PREFIX}-lab-nfs")
# What lets a named lab have the same addresses as the others; see namespace.py.
NAMESPACE = Path(f"/run/netns/{PREFIX}-lab")
NETWORK_CONFIGS = Path(f"/run/{PREFIX}-lab-networks")

LABEL = f"io.kubemesh.lab.{NAME}" if NAME else "io.kubemesh.lab"
NETWORK, SUBNET = f"{PREFIX}-lab", "198.18.0"
SECOND_NETWORK, SECOND_SUBNET = f"{PREFIX}-lab2", "198.18.1"
MIRROR, MIRROR_ADDRESS = f"{PREFIX}-mirror", f"{SUBNET}.2"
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
        return f"{PREFIX}-{self.name}"

    @property
    def address(self) -> str:
        return f"{SUBNET}.{self.number}"


def check_name() -> None:
    if not re.fullmatch(r"[a-z0-9]{0,16}", NAME):
        raise LabError(f"LAB_NAME is {NAME!r}. Use at most 16 lower-case letters and digits")
    if NAME in ("hosts", "kubeconfig", "mirror"):
        raise LabError(f"LAB_NAME is {NAME}, but .lab/{NAME} belongs to the unnamed lab. Choose another name")


def real_rke2() -> bool:
    return os.environ.get("LAB_RKE2") == "real"


def content_key(*parts: str | Path) -> str:
    """A cache key that depends on what files hold, not on where the clone lies."""
    digest = hashlib.sha256()
    for part in parts:
        digest.update(part.read_bytes() if isinstance(part, Path) else part.encode())
    return digest.hexdigest()[:12]
