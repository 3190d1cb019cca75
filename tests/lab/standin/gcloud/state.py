"""The project, kept as one JSON file in gcloud's configuration folder. Tests edit it to arrange a fault."""

from __future__ import annotations

import contextlib
import fcntl
import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Json = dict[str, Any]

PROJECT, REGION, ZONE = "lab-project", "us-central1", "us-central1-a"


def bare_project() -> Json:
    limits = {"CPUS": 24, "N2_CPUS": 24, "A2_CPUS": 0, "SSD_TOTAL_GB": 500, "IN_USE_ADDRESSES": 8}
    limits |= {"NVIDIA_L4_GPUS": 1, "NVIDIA_T4_GPUS": 1, "NVIDIA_A100_GPUS": 0}
    return {
        # The user's own defaults, which point elsewhere.
        "config": {"core": {"account": "operator@example.com", "project": "another-project"}, "container": {}},
        "billing": True,
        "apis": ["serviceusage.googleapis.com"],
        # A new project may have a GPU in a region, and none in all regions together.
        "limits": limits | {"CPUS_ALL_REGIONS": 32, "GPUS_ALL_REGIONS": 0},
        **{
            kind: [] for kind in ("clusters", "operations", "accounts", "bindings", "dashboards", "filestores", "disks")
        },
        # Instance groups by name: the nodes wanted and running.
        "groups": {},
        # Where every cluster's API server is.
        "endpoint": {"server": "https://198.18.2.1:16443", "certificate-authority-data": ""},
        # Faults: permissions that the account lacks, operation types that do not end, machine types that the zone has
        # run out of, and by command the errors that its next calls get.
        "denied": [],
        "held": [],
        "sold_out": [],
        "errors": {},
        # Every call, with whether its command is one that changes something.
        "calls": [],
    }


@contextlib.contextmanager
def opened(folder: str | Path = "") -> Iterator[Json]:
    """Locked, and saved at the end."""
    path = Path(folder or os.environ["CLOUDSDK_CONFIG"], "stand-in.json")
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a+") as stream:
        fcntl.flock(stream, fcntl.LOCK_EX)
        stream.seek(0)
        before = stream.read()
        state = json.loads(before) if before else bare_project()
        yield state
        if (after := json.dumps(state)) != before:
            stream.truncate(0)
            stream.write(after)
