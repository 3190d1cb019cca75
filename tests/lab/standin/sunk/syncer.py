"""Metrics, and the lock: a job's prolog taints its node and waits for the evictions, and the epilog lifts the taint."""

from __future__ import annotations

import time
from collections.abc import Iterator

from slurm.workers import tolerates
from support import web
from support.kube import NODES, SERVICE_ACCOUNT, Kube
from support.runtime import Json, retry, run

from . import daemons

LOCK = {"key": "sunk.coreweave.com/lock", "value": "true", "effect": "NoExecute"}
WAIT_SECONDS = 120
# What each family of metrics counts, among the lines of a command. The real syncer has many more.
METRICS = {
    "nodes": (("sinfo", "-hN", "-o%N %t"), ("idle", "alloc", "mix", "drain", "down")),
    "queue": (("squeue", "-h", "-o%i %T"), ("running", "pending")),
}


def _metrics() -> Iterator[str]:
    for family, (command, states) in METRICS.items():
        found = [line.split()[1] for line in set(run(*command).lower().splitlines())]
        yield from (f"slurm_{family}_{state} {sum(each.startswith(state) for each in found)}\n" for state in states)


def _set_lock(kube: Kube, name: str, *lock: Json) -> None:
    node = kube.get(f"{NODES}/{name}")
    taints = [taint for taint in node["spec"].get("taints", []) if taint["key"] != LOCK["key"]]
    version = {"resourceVersion": node["metadata"]["resourceVersion"]}
    kube.patch(f"{NODES}/{name}", {"metadata": version, "spec": {"taints": [*taints, *lock]}})


def _is_cleared(kube: Kube, node: str) -> bool:
    pods = kube.items(f"/api/v1/pods?fieldSelector=spec.nodeName={node},status.phase=Running")
    return all(any(tolerates(one, LOCK) for one in pod["spec"].get("tolerations", [])) for pod in pods)


def _hook(kube: Kube, hook: str, pod: str) -> bool:
    namespace = (SERVICE_ACCOUNT / "namespace").read_text()
    node = kube.get(f"/api/v1/namespaces/{namespace}/pods/{pod}")["spec"]["nodeName"]
    if hook == "unlock":
        if not run("squeue", "--noheader", "--states=RUNNING", f"--nodelist={pod}"):
            retry(lambda: _set_lock(kube, node), "Unlocking")
        return True
    retry(lambda: _set_lock(kube, node, LOCK), "Locking")
    deadline = time.monotonic() + WAIT_SECONDS
    while not (cleared := _is_cleared(kube, node)) and time.monotonic() < deadline:
        time.sleep(1)
    return cleared


def serve() -> None:
    daemons.join()
    kube = Kube.in_pod()

    def answer(path: str, _: bytes) -> bytes | None:
        if path == "/metrics":
            return "".join(_metrics()).encode()
        return b"" if _hook(kube, *path.split("/")[1:]) else None

    web.serve(8080, answer)
