"""A Slurm that we installed: our record of it, its pods, and what its commands say."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable
from typing import NamedTuple

from .._base import _paths
from .._base._data import Object
from .._base._errors import KubemeshError
from .._base._process import Finished
from .._kube._api import Reader
from .._kube._kubectl import is_ready
from ._record import Record

FORMAT = 1
RECORD = "/api/v1/namespaces/kube-system/configmaps/kubemesh-slurm"
GROUP_LABEL = "kubemesh.cluster/slurm-group"
# How the reasons start with which we, the GPU check and Slinky's operator drain a node.
OUR_REASON, GPU_FAULT, OPERATORS_REASON = "kubemesh:", "GPU check:", "slurm-operator:"
_ACTIVE = "CONFIGURING,RUNNING,SUSPENDED,STOPPED,COMPLETING"


class Node(NamedTuple):
    name: str
    state: str
    gres: str
    features: tuple[str, ...]
    reason: str

    @property
    def usable(self) -> bool:
        """`*` marks a node that does not respond."""
        return "*" not in self.state and self.state.startswith(("idle", "mix", "alloc", "comp", "plan", "res"))

    @property
    def drained(self) -> bool:
        return self.state.startswith("drain")

    @property
    def drained_by_others(self) -> bool:
        return self.drained and not self.reason.startswith((OUR_REASON, OPERATORS_REASON))


class Job(NamedTuple):
    user: str
    nodes: str  # as Slurm writes a list of them


def gpus_in(gres: str) -> int:
    """From such as `gpu:a100:8(S:0-1)`. Without a count, a Gres is one."""
    counts = re.findall(r"(?:^|,)gpu(?::[^:,(]+?)??(?::(\d+))?(?=[(,]|$)", gres)
    return sum(int(count or 1) for count in counts)


def record_in(config_map: Object | None) -> Record:
    record: Record = json.loads(config_map["data"]["record"]) if config_map else {}
    if record.get("format", FORMAT) > FORMAT:
        raise KubemeshError("this Slurm was set up by a newer release of the collection. Upgrade the collection.")
    return record


def record_object(record: Record) -> Object:
    return {
        "apiVersion": "v1",
        "kind": "ConfigMap",
        "metadata": {"name": "kubemesh-slurm", "namespace": "kube-system", "labels": dict(_paths.OWNER_LABEL)},
        "data": {"record": json.dumps({**record, "format": FORMAT}, sort_keys=True)},
    }


def role_of(pod: Object) -> str:
    """`compute`, `login`, `controller` or nothing, under either backend's labels."""
    labels = pod["metadata"].get("labels", {})
    name = labels.get("app.kubernetes.io/name")
    if name == "slurmd" or labels.get("sunk.coreweave.com/role") == "compute":
        return "compute"
    if labels.get("app.kubernetes.io/component") == "login" or pod["metadata"]["name"] == "slurm-login-0":
        return "login"
    # SUNK documents its controller's name, and no label.
    return "controller" if name == "slurmctld" or pod["metadata"]["name"].startswith("slurm-controller-") else ""


def container_of(pod: Object) -> Object:
    """The one with Slurm's commands."""
    containers = pod["spec"]["containers"]
    own = (each for each in containers if each["name"] in ("sshd", "login", "slurmctld", "slurmd"))
    found: Object = next(own, containers[0])
    return found


def claims_of(pod: Object) -> dict[str, str]:
    """Where that container mounts each claim."""
    claims = {
        each["name"]: each.get("persistentVolumeClaim", {}).get("claimName") for each in pod["spec"].get("volumes", [])
    }
    return {
        claims[at["name"]]: at["mountPath"]
        for at in container_of(pod).get("volumeMounts", [])
        if claims.get(at["name"])
    }


class Slurm:
    def __init__(self, api: Reader, record: Record) -> None:
        self.api, self.record = api, record
        self.namespace: str = record["namespace"]

    @classmethod
    def find(cls, api: Reader) -> Slurm | None:
        record = record_in(api.get(RECORD))
        return cls(api, record) if record.get("namespace") and not record.get("removed") else None

    @classmethod
    def require(cls, api: Reader) -> Slurm:
        found = cls.find(api)
        if found is None:
            raise KubemeshError("this cluster has no Slurm that the role sunk installed. Run playbooks/sunk.yml.")
        return found

    def pods(self, *roles: str) -> list[Object]:
        """Those that have not ended, in the order of the roles."""
        pods = self.api.items(f"/api/v1/namespaces/{self.namespace}/pods")
        alive = [pod for pod in pods if pod["status"].get("phase") not in ("Succeeded", "Failed")]
        return [pod for role in roles for pod in alive if role_of(pod) == role]

    def node_name(self, pod: Object) -> str:
        """What Slurm calls a compute pod."""
        return str(pod["spec"].get("hostname") or pod["metadata"]["name"])

    def execute(self, pod: Object, *argv: str, timeout: float = 60) -> Finished:
        return self.api.execute(pod, container_of(pod)["name"], argv, timeout)

    def lacks(self, pod: Object) -> list[str]:
        """The shared folders that a login or compute pod does not mount as the record has them."""
        mounted = {at["mountPath"] for at in container_of(pod).get("volumeMounts", [])}
        claim = self.record.get("home_claim")
        home = ["/home"] if claim and claim not in claims_of(pod) else []
        return home + [path for path in self.record.get("mounts", []) if path not in mounted]

    def ready_pod(self, *roles: str) -> Object:
        """The newest, since it outlasts a roll."""
        for role in roles:
            if ready := list(filter(is_ready, self.pods(role))):
                return max(ready, key=lambda pod: pod["metadata"].get("creationTimestamp", ""))
        raise KubemeshError(f"no {' or '.join(roles)} pod is Ready in {self.namespace}")

    def attempt(self, *argv: str, roles: Iterable[str] = ("login", "controller"), timeout: float = 60) -> Finished:
        return self.execute(self.ready_pod(*roles), *argv, timeout=timeout)

    def as_user(self, user: str, script: str, *args: str, timeout: float = 180) -> Finished:
        """In the login pod, and in the user's home."""
        argv = ("runuser", "-u", user, "--", "sh", "-c", f"cd || exit\n{script}", "sh", *args)
        return self.attempt(*argv, roles=["login"], timeout=timeout)

    def run(self, *argv: str, roles: Iterable[str] = ("login", "controller"), timeout: float = 60) -> str:
        done = self.attempt(*argv, roles=roles, timeout=timeout)
        if done.rc:
            raise KubemeshError(f"{argv[0]}: {done.complaint}")
        return done.stdout

    def nodes(self) -> dict[str, Node]:
        # Chosen fields, since the layout of --json changes with each release of Slurm.
        listed = self.run("sinfo", "--all", "--Node", "--noheader", "--format=%N|%T|%G|%f|%E")
        rows = [row for row in (line.split("|", 4) for line in listed.splitlines()) if len(row) == 5]
        return {row[0]: Node(row[0], row[1], row[2], tuple(row[3].split(",")), row[4]) for row in rows}

    def jobs(self, nodes: Iterable[str]) -> dict[str, Job]:
        """Those that hold one of these nodes, by id."""
        where = f"--nodelist={','.join(nodes)}"
        listed = self.run("squeue", "--all", "--noheader", f"--states={_ACTIVE}", where, "--format=%A|%u|%N")
        return {row[0]: Job(*row[1:]) for row in (line.split("|") for line in listed.splitlines()) if len(row) == 3}
