"""The checks of a Slurm cluster, from its pods to a user's job."""

from __future__ import annotations

import re
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Callable, TypedDict

from .._base import _wait
from .._base._data import Object
from .._base._errors import KubemeshError
from .._base._process import Finished
from .._kube import _stuck
from .._kube._api import Api, path_of, title
from . import _drain, _workloads
from ._diagnosis import advice, explained
from ._slurm import Node, Slurm, gpus_in, is_ready, role_of

# New users reach SUNK's pods with the directory's next sync, a minute away.
_JOB_PATIENCE = 120
_SRUN = ("srun", "--job-name=kubemesh-verify", "--nodes=1", "--time=2", "--immediate=30")
# Written on the login pod and read by the job, then the other way round.
_SHARE = """
file=$(mktemp "$HOME/.kubemesh-verify.XXXXXX") || exit
trap 'rm -f "$file" "$file.back"' EXIT
echo "$file" >"$file"
"$@" cp "$file" "$file.back" || exit
for try in 1 2 3 4 5 6 7 8 9 10; do
  ls "$HOME" >/dev/null
  [ "$(cat "$file.back" 2>/dev/null)" = "$file" ] && exit
  sleep 1
done
echo "the login pod does not see what the job wrote" >&2
exit 1
"""


@dataclass
class Report:
    passed: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    # False when no job was asked for, or a group had no idle node to take one.
    jobs_ran: bool = False


class Verifier:
    def __init__(self, api: Api, timeout: int) -> None:
        self.api, self.slurm, self.report = api, Slurm.require(api), Report()
        self.record, self.deadline = self.slurm.record, time.monotonic() + timeout
        self.absent: set[str] = set()
        self.idle: set[str] = set()
        self.watch = _stuck.Watch()

    def run(self, jobs: bool, user: str | None) -> Report:
        user = user or next(iter(self.record["users"]), "root")
        if self._check("pods", self._pods) and self._check("sinfo", self._nodes):
            if self._check("user", lambda: self._user(user), _JOB_PATIENCE) and jobs:
                self._jobs(user)
            if self.record["metrics"]:
                self._check("metrics", self._metrics)
        return self.report

    def _check(self, name: str, look: Callable[[], Iterator[str]], patience: float = float("inf")) -> bool:
        try:
            timeout = min(patience, self.deadline - time.monotonic())
            problems = _wait.until_clear(lambda: list(look()), timeout, give_up=lambda: bool(self.watch.causes))
        except KubemeshError as error:
            problems = [str(error)]
        self.report.problems += [explained(f"{name}: {problem}") for problem in problems[:8]]
        self.report.passed += [] if problems else [name]
        return not problems

    def _note(self, text: str) -> None:
        self.report.notes += [] if text in self.report.notes else [text]

    def _pods(self) -> Iterator[str]:
        self.absent = _workloads.absent_nodes(self.api)
        workloads = _workloads.listed(self.api, self.slurm.namespace)
        workloads += _workloads.node_sets(self.api, self.slurm.namespace)
        for release in self.record["releases"].values():
            if release["verify"]:
                workloads += _workloads.of_release(self.api, release["namespace"], release["name"])
        late = [item for item in workloads if not _workloads.rolled_out(item, len(self.absent))]
        pods = self.slurm.pods("login", "compute")
        unready = [pod for item in late for pod in _workloads.unready_pods(self.api, item)]
        if self.watch.finds({title(pod): pod for pod in unready + pods}.values()):
            yield from self.watch.causes
            return
        yield from (_workloads.why_not_rolled_out(self.api, item) for item in late)
        if not any(role_of(pod) == "login" for pod in pods):
            yield f"there is no login pod in {self.slurm.namespace}. Check the operator's log"
        compute = {pod["spec"].get("nodeName"): pod for pod in pods if role_of(pod) == "compute"}
        for name in (name for group in self.record["groups"].values() for name in group["nodes"]):
            pod = compute.get(name) or compute.get(None)
            if name in self.absent:
                self._note(f"{name} is not Ready, and was left out.")
            elif pod is None:
                yield f"{name} has no compute pod. Check the operator's log"
            elif not is_ready(pod):
                yield _workloads.why_not_ready(self.api, pod)

    def _nodes(self) -> Iterator[str]:
        known, usable = self.slurm.nodes(), 0
        names = {pod["spec"].get("nodeName"): self.slurm.node_name(pod) for pod in self.slurm.pods("compute")}
        self.idle = set()
        for name, group in self.record["groups"].items():
            for host in sorted(set(group["nodes"]) - self.absent):
                node = known.get(names.get(host, ""))
                if node is None:
                    yield f"the compute pod on {host} has not registered with Slurm"
                elif _is_in_maintenance(node):
                    self._note(f"{node.name} is drained ({node.reason}), and was left so.")
                elif not node.usable:
                    yield f"{node.name} is {node.state} ({node.reason})"
                elif gpus_in(node.gres) != group["gpus"]:
                    yield f"{node.name} has Gres {node.gres}, and its group a gres/gpu count of {group['gpus']}"
                else:
                    usable += 1
                    self.idle |= {name} if node.state == "idle" else set()
        if not usable:
            yield "no node can take a job"

    def _as_user(self, user: str, script: str, *args: str) -> Finished:
        argv = ("runuser", "-u", user, "--", "sh", "-c", f"cd || exit\n{script}", "sh", *args)
        return self.slurm.attempt(*argv, roles=["login"], timeout=180)

    def _user(self, user: str) -> Iterator[str]:
        done = self._as_user(user, 'test -w . || { echo "cannot write to $HOME" >&2; exit 1; }')
        if done.rc:
            yield f"{user}: {done.complaint}"

    def _jobs(self, user: str) -> None:
        for name, group in self.record["groups"].items():
            if name in self.idle:
                self._jobs_in(name, group["gpus"], user)
            else:
                self._note(f"No node of {name} is idle, so it got no test job.")
        self.report.jobs_ran = bool(self.idle)

    def _jobs_in(self, group: str, gpus: int, user: str) -> None:
        srun = (*_SRUN, f"--partition={group}")
        uid = self._as_user(user, "id -u").stdout.strip()

        def job(script: str, argv: tuple[str, ...], wanted: str, right: Callable[[str], bool]) -> Iterator[str]:
            done = self._as_user(user, script, *argv)
            if done.rc or not right(done.stdout):
                yield done.complaint if done.rc else f"expected {wanted}, and got: {done.stdout.strip()}"

        def lists_gpus(text: str) -> bool:
            return len(re.findall(r"^GPU \d+", text, re.M)) >= gpus

        def check(name: str, *how: object) -> bool:
            return self._check(f"{name} in {group}", lambda: job(*how), _JOB_PATIENCE)  # type: ignore[arg-type]

        if check(f"srun as {user}", '"$@"', (*srun, "id", "-u"), f"uid {uid}", lambda text: text.strip() == uid):
            check("shared /home", _SHARE, srun, "", lambda __: True)
            if gpus:
                check("GPU job", '"$@"', (*srun, f"--gres=gpu:{gpus}", "nvidia-smi", "-L"), f"{gpus} GPUs", lists_gpus)

    def _metrics(self) -> Iterator[str]:
        for probe in self.record["metrics"]:
            pods = self.api.items(f"/api/v1/namespaces/{probe['namespace']}/pods?labelSelector={probe['selector']}")
            pod = next(filter(is_ready, pods), None)
            if pod is None:
                yield f"no Ready pod in {probe['namespace']} has the label {probe['selector']}"
                continue
            text = self.api.text(f"{path_of(pod)}:{probe['port']}/proxy{probe['path']}") or ""
            if not re.search(rf"^{re.escape(probe['metric'])}(\{{.*\}})? [-+\d.]", text, re.M):
                yield f"{title(pod)} serves no metric {probe['metric']} at {probe['path']}"


def with_causes(api: Api, failure: str) -> str:
    """A command in Slurm's pods fails for a reason that is usually another pod's."""
    verifier = Verifier(api, 0)
    verifier._check("pods", verifier._pods)
    return "\n- ".join([explained(failure), *verifier.report.problems])


def _is_in_maintenance(node: Node) -> bool:
    """Drained by somebody's choice, and not by a failure or by software that is to undo it."""
    passing = node.reason.startswith((_drain.PREFIX, "slurm-operator: Pod"))
    return node.drained and not passing and not advice(node.reason)


class Login(TypedDict, total=False):
    """Empty where there is no way in."""

    service: str
    namespace: str
    host: str
    port: int
    forward: bool


def login_address(api: Api, slurm: Slurm) -> Login:
    """Where SSH is served. Without an outside address, `service` is what to forward a port to."""
    pods = [pod["metadata"].get("labels", {}).items() for pod in slurm.pods("login")]
    for service in api.items(f"/api/v1/namespaces/{slurm.namespace}/services"):
        spec = service["spec"]
        port = next((port for port in spec.get("ports", []) if port["port"] == 22), None)
        if port and spec.get("selector") and any(spec["selector"].items() <= labels for labels in pods):
            found: Login = {"service": service["metadata"]["name"], "namespace": slurm.namespace}
            for ingress in service["status"].get("loadBalancer", {}).get("ingress", []):
                return {**found, "host": ingress.get("ip") or ingress["hostname"], "port": 22}
            if "nodePort" in port:
                return {**found, "host": _node_address(api, slurm, spec), "port": port["nodePort"]}
            return {**found, "host": "localhost", "port": 2222, "forward": True}
    return {}


def _node_address(api: Api, slurm: Slurm, service: Object) -> str:
    local = service.get("externalTrafficPolicy") == "Local"
    hosting = {pod["spec"].get("nodeName") for pod in slurm.pods("login")}
    nodes = [node for node in api.items("/api/v1/nodes") if not local or node["metadata"]["name"] in hosting]
    addresses = {each["type"]: each["address"] for each in max(nodes, key=is_ready)["status"]["addresses"]}
    return str(addresses.get("ExternalIP") or addresses["InternalIP"])
