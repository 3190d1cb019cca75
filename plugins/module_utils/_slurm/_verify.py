"""The checks of a Slurm cluster, from its pods to a user's job."""

from __future__ import annotations

import re
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Callable

from .._base import _wait
from .._base._errors import KubemeshError
from .._kube import _rollout, _stuck
from .._kube._api import Reader, path_of, title
from .._kube._kubectl import is_ready
from . import _login, _workloads
from ._diagnosis import advice, explained
from ._record import User
from ._slurm import GPU_FAULT, OUR_REASON, Node, Slurm, gpus_in, role_of

# New users reach SUNK's pods with the directory's next sync, a minute away.
_JOB_PATIENCE = 120
_SRUN = ("srun", "--job-name=kubemesh-verify", "--nodes=1", "--time=2", "--immediate=30")
# What srun says of a job that the site's own rules keep from running.
_POLICY = re.compile(
    r"accounting/QOS policy|(Assoc|QOS)(Grp|Max)|Invalid qos|not permitted to use this partition"
    r"|Access/permission denied|User's group not permitted|Requested time limit is invalid"
)
_MOUNTED = 'for path; do mountpoint -q "$path" || { echo "$path is not mounted" >&2; exit 1; }; done'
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


class _Forbidden(Exception):
    """The site's limits do not allow a test job."""


def is_open(mode: str) -> bool:
    """Whether others can rename what is in a folder of this mode."""
    return int(mode, 8) & 0o1002 == 0o002


def is_policy(slurm: Slurm, complaint: str, user: str) -> bool:
    """Slurm says the same of a partition that is not for the user's account, and of a user whom it does not know."""
    if "Invalid account" in complaint:
        return bool(slurm.as_user(user, "sshare --noheader --Users").stdout.strip())
    return bool(_POLICY.search(complaint))


@dataclass
class Report:
    passed: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    # False when no job was asked for, or a group had no idle node to take one.
    jobs_ran: bool = False


class Verifier:
    """`strict` also fails for hardware that is out of service, which must not hold up a change."""

    def __init__(self, api: Reader, timeout: int, strict: bool = False) -> None:
        self.strict = strict
        self.api, self.slurm, self.report = api, Slurm.require(api), Report()
        self.record, self.deadline = self.slurm.record, time.monotonic() + timeout
        self.absent: set[str] = set()
        self.idle: set[str] = set()
        self.out_of_service: list[str] = []
        self.watch = _stuck.Watch()

    def run(self, jobs: bool, user: str | None) -> Report:
        user = user or chosen_user(self.record["users"])
        if self._check("pods", self._pods) and self._check("sinfo", self._nodes):
            if self._check("user", lambda: self._user(user), _JOB_PATIENCE) and jobs:
                self._jobs(user)
            self._check("login", self._login, _JOB_PATIENCE)
            if self.record["metrics"]:
                self._check("metrics", self._metrics)
        self.report.problems += self.out_of_service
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
        self.absent = _rollout.absent_nodes(self.api)
        workloads = _rollout.listed(self.api, self.slurm.namespace)
        workloads += _workloads.node_sets(self.api, self.slurm.namespace)
        for release in self.record["releases"].values():
            if release["verify"]:
                workloads += _rollout.of_release(self.api, release["namespace"], release["name"])
        late = [item for item in workloads if not _rollout.rolled_out(item, len(self.absent))]
        pods = self.slurm.pods("login", "compute")
        unready = [pod for item in late for pod in _rollout.unready_pods(self.api, item)]
        if self.watch.finds({title(pod): pod for pod in unready + pods}.values()):
            yield from self.watch.causes
            return
        yield from (_rollout.why_not_rolled_out(self.api, item) for item in late)
        if not any(role_of(pod) == "login" for pod in pods):
            yield f"there is no login pod in {self.slurm.namespace}. Check the operator's log"
        for ready in filter(is_ready, pods):
            if lacking := ", ".join(self.slurm.lacks(ready)):
                yield f"the pod {title(ready)} lacks {lacking}. Check sunk_chart_values, and run playbooks/sunk.yml"
        compute = {pod["spec"].get("nodeName"): pod for pod in pods if role_of(pod) == "compute"}
        for name in (name for group in self.record["groups"].values() for name in group["nodes"]):
            pod = compute.get(name) or compute.get(None)
            if name in self.absent:
                self._note(f"{name} is not Ready or is in maintenance, and was left out.")
            elif pod is None:
                yield f"{name} has no compute pod. Check the operator's log"
            elif not is_ready(pod):
                yield _rollout.why_not_ready(self.api, pod)

    def _nodes(self) -> Iterator[str]:
        known, usable = self.slurm.nodes(), dict.fromkeys(self.record["groups"], 0)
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
                    usable[name] += 1
                    self.idle |= {name} if node.state == "idle" else set()
        away = _rollout.in_maintenance(self.api)
        usable = {name: count for name, count in usable.items() if set(self.record["groups"][name]["nodes"]) - away}
        if self.strict:
            self.out_of_service = [f"no node of {name} can take a job" for name, count in usable.items() if not count]
            failed = [node for node in known.values() if node.drained and node.reason.startswith(GPU_FAULT)]
            self.out_of_service += [
                f"{node.name} is drained ({node.reason}). Once it is repaired, run: "
                f"scontrol update NodeName={node.name} State=RESUME"
                for node in failed
            ]
        elif usable and not any(usable.values()) and not any(map(_is_in_maintenance, known.values())):
            yield "no node can take a job"

    def _user(self, user: str) -> Iterator[str]:
        done = self.slurm.as_user(user, 'test -w . || { echo "cannot write to $HOME" >&2; exit 1; }')
        if done.rc:
            yield f"{user}: {done.complaint}"

    def _login(self) -> Iterator[str]:
        """What would keep people out, or let them at each other's files."""
        users = self.record["users"].values()
        shells, sudoers = (
            {user["shell"] for user in users if "shell" in user},
            [u["name"] for u in users if u.get("sudo")],
        )
        script = 'stat -c %a /home; for shell; do [ -x "$shell" ] || echo "$shell"; done'
        mode, *lacking = self.slurm.run("sh", "-c", script, "sh", *shells, roles=["login"]).split()
        if is_open(mode):
            yield f"/home has the mode {mode}, so any user can replace another's home. Run `chmod +t` on its server"
        for shell in lacking:
            yield f"the login image has no {shell}. Choose another shell in sunk_users, or an image that has it"
        if sudoers and (done := self.slurm.as_user(sudoers[0], "sudo -n true")).rc:
            yield f"{sudoers[0]} cannot use sudo: {done.complaint}"
        address = self.record.get("login_address")
        if address and (has := _login.login_address(self.api, self.slurm).get("host")) != address:
            yield f"SSH is at {has}, and sunk_login_address is {address}. Check that it is free in the pool"

    def _jobs(self, user: str) -> None:
        for name, group in self.record["groups"].items():
            if name in self.idle:
                self._jobs_in(name, group["gpus"], user)
            else:
                self._note(f"No node of {name} is idle, so it got no test job.")
        self.report.jobs_ran = bool(self.idle)

    def _jobs_in(self, group: str, gpus: int, user: str) -> None:
        srun = (*_SRUN, f"--partition={group}")

        def job(script: str, argv: tuple[str, ...], wanted: str, right: Callable[[str], bool]) -> Iterator[str]:
            done = self.slurm.as_user(user, script, *argv)
            if done.rc and is_policy(self.slurm, done.complaint, user):
                raise _Forbidden
            if done.rc or not right(done.stdout):
                yield done.complaint if done.rc else f"expected {wanted}, and got: {done.stdout.strip()}"

        def lists_gpus(text: str) -> bool:
            return len(re.findall(r"^GPU \d+", text, re.M)) >= gpus

        def check(name: str, *how: object) -> bool:
            try:
                return self._check(f"{name} in {group}", lambda: job(*how), _JOB_PATIENCE)  # type: ignore[arg-type]
            except _Forbidden:
                self._note(f"The limits on {user} do not allow this test in {group}: {name}.")
                return False

        if check(f"srun as {user}", '"$@"', (*srun, "id", "-un"), user, lambda text: text.strip() == user):
            check("shared /home", _SHARE, srun, "", lambda __: True)
            if mounts := self.record.get("mounts"):
                check("mounts", '"$@"', (*srun, "sh", "-c", _MOUNTED, "sh", *mounts), "", lambda __: True)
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


def with_causes(api: Reader, failure: str) -> str:
    """A command in Slurm's pods fails for a reason that is usually another pod's."""
    verifier = Verifier(api, 0)
    verifier._check("pods", verifier._pods)
    # A NodeSet that is only waiting for its pods to be replaced is no cause.
    causes = [
        problem
        for problem in verifier.report.problems
        if not re.fullmatch(r"pods: NodeSet \S+ is not ready\.", problem)
    ]
    return "\n- ".join([explained(failure), *causes])


def _is_in_maintenance(node: Node) -> bool:
    """Drained by somebody's choice, and not by a failure or by software that is to undo it."""
    passing = node.reason.startswith((OUR_REASON, "slurm-operator: Pod"))
    return node.drained and not passing and (node.reason.startswith(GPU_FAULT) or not advice(node.reason))


def chosen_user(users: Mapping[str, User]) -> str:
    """The first whom no limit of their own holds back."""
    return min(users, key=lambda name: ("max_gpus" in users[name], "qos" in users[name], name), default="root")
