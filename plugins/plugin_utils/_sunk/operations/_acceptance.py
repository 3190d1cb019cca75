"""sunk_acceptance.yml: real jobs as a real user, each with its result."""

from __future__ import annotations

import contextlib
import functools
import re
import secrets
import tempfile
from collections.abc import Iterator
from typing import Callable, NamedTuple

from ....module_utils._base import _process, _wait
from ....module_utils._base._errors import KubemeshError
from ....module_utils._kube._kubectl import is_ready
from ....module_utils._slurm import _login, _verify
from ....module_utils._slurm._diagnosis import explained
from ....module_utils._slurm._lock import TAINT
from ._site import Site

PASSED, FAILED, SKIPPED = "passed", "FAILED", "skipped"
_ARRAY = 4
_BATCH = """
cd "$1" || exit
shift
job=$(sbatch --parsable --wait "$@") || exit
echo "${job%%;*}"
# NFS may show another node's file only after a look at the folder.
for try in 1 2 3 4 5 6 7 8 9 10; do
  ls >/dev/null
  [ "$(cat slurm-${job%%;*}*.out 2>/dev/null | wc -l)" -lt "$LINES" ] || break
  sleep 1
done
cat slurm-${job%%;*}*.out
"""
_USE = 'for path; do mountpoint -q "$path" && ls "$path" >/dev/null || { echo "cannot read $path" >&2; exit 1; }; done'
_SURVIVORS = r"""grep -lsz "^SLURM_JOB_NAME=$1\$" /proc/[0-9]*/environ | wc -l"""


class Result(NamedTuple):
    test: str
    outcome: str
    detail: str


class _Skipped(Exception):
    """With the reason."""


def table(results: list[Result]) -> list[str]:
    rows = [Result("TEST", "RESULT", "DETAIL"), *results]
    width = max(len(row.test) for row in rows)
    return [f"{row.test:{width}}  {row.outcome:7}  {' '.join(row.detail.split())}".rstrip() for row in rows]


class Suite:
    def __init__(self, site: Site, user: str, key_file: str) -> None:
        self.site, self.slurm, self.user, self.key_file = site, site.slurm, user, key_file
        self.name, self.timeout = f"kubemesh-acceptance-{secrets.token_hex(3)}", site.settings["sunk_timeout"]
        nodes = self.slurm.nodes()
        self.usable = {name for name, node in nodes.items() if node.usable}
        hosts = {pod["spec"].get("nodeName"): self.slurm.node_name(pod) for pod in self.slurm.pods("compute")}
        # By group. A busy node is left to its job.
        self.idle = {
            name: [
                hosts[host]
                for host in group["nodes"]
                if hosts.get(host) in nodes and nodes[hosts[host]].state == "idle"
            ]
            for name, group in self.slurm.record["groups"].items()
        }
        self.gpus = {name: group["gpus"] for name, group in self.slurm.record["groups"].items() if group["gpus"]}
        self.batch_job = ""

    def run(self) -> list[Result]:
        self._script('mkdir "$1"', self.name)
        try:
            results = [self._result(name, test) for name, test in self._tests()]
            return [*results, self._result("leftovers", self._leftovers)]
        finally:
            with contextlib.suppress(KubemeshError):
                self._script('scancel --name="$1"; rm -rf "$1"', self.name)

    def _tests(self) -> Iterator[tuple[str, Callable[[], str]]]:
        yield "SSH login", self._ssh
        yield "batch job", self._batch
        yield "accounting", self._accounting
        yield "job array", self._array
        yield "several nodes", self._several_nodes
        yield "mounts", self._mounts
        yield from ((f"GPUs of {group}", functools.partial(self._gpus, group)) for group in self.gpus)
        yield from [] if self.gpus else [("GPUs", functools.partial(self._gpus, ""))]
        yield "pyxis", self._pyxis
        yield "NCCL", self._nccl

    def _result(self, name: str, test: Callable[[], str]) -> Result:
        try:
            return Result(name, PASSED, test())
        except _Skipped as reason:
            return Result(name, SKIPPED, str(reason))
        except KubemeshError as error:
            if _verify.is_policy(self.slurm, str(error), self.user):
                return Result(name, SKIPPED, f"the limits on {self.user} do not allow it. Set sunk_acceptance_user.")
            return Result(name, FAILED, explained(str(error)))

    def _script(self, script: str, *args: str) -> str:
        done = self.slurm.as_user(self.user, script, *args, timeout=self.timeout)
        if done.rc:
            raise KubemeshError(done.complaint)
        return done.stdout

    def _on(self, group: str | None = None, nodes: int = 1) -> list[str]:
        """The options for a job on idle nodes of a group, or of any."""
        names = self.idle[group] if group else [name for own in self.idle.values() for name in own]
        if len(names) < nodes:
            raise _Skipped(
                f"it needs {nodes} idle node{'s' * (nodes > 1)}, and {group or 'the cluster'} has {len(names)}"
            )
        partition = group or next((name for name, own in self.idle.items() if len(own) >= nodes), "all")
        return [f"--job-name={self.name}", f"--partition={partition}", f"--nodes={nodes}", "--time=10"]

    def _srun(self, *argv: str) -> str:
        return self._script('cd "$1" && shift && srun --immediate=60 "$@"', self.name, *argv)

    def _sbatch(self, lines: int, *argv: str) -> list[str]:
        return self._script(f"LINES={lines}{_BATCH}", self.name, *self._on(), *argv).splitlines()

    def _ssh(self) -> str:
        login = _login.login_address(self.site.api, self.slurm)
        if not login or login.get("forward"):
            raise _Skipped("SSH has no address outside the cluster")
        if not self.key_file:
            raise _Skipped(f"this machine has no SSH key of {self.user}")
        # The user's own known_hosts is left alone.
        with tempfile.NamedTemporaryFile() as known:
            options = (
                "BatchMode=yes",
                "ConnectTimeout=15",
                "StrictHostKeyChecking=accept-new",
                f"UserKnownHostsFile={known.name}",
                "LogLevel=ERROR",
            )
            argv = ["ssh", "-i", self.key_file, "-p", str(login["port"]), *(f"-o{each}" for each in options)]
            said = _process.run([*argv, "-l", self.user, "--", login["host"], "id -un && sinfo --noheader"], 60).stdout
        _expect(self.user in said.split(), f"the user {self.user}", said)
        return f"{self.user}@{login['host']}, port {login['port']}"

    def _batch(self) -> str:
        job, *said = self._sbatch(1, "--wrap=id -un")
        _expect(said == [self.user], self.user, " ".join(said))
        self.batch_job = job
        return f"job {job} wrote its output to /home"

    def _accounting(self) -> str:
        if not self.batch_job:
            raise _Skipped("the batch job did not run")
        query = (
            "sacct",
            "--allocations",
            "--noheader",
            "--parsable2",
            f"--jobs={self.batch_job}",
            "--format=state,account",
        )
        said = _wait.poll(lambda: self._script('"$@"', *query).strip(), lambda text: text.startswith("COMPLETED"), 60)
        _expect(said.startswith("COMPLETED"), "COMPLETED", said)
        return f"job {self.batch_job} is in the account {said.partition('|')[2]}"

    def _array(self) -> str:
        __, *said = self._sbatch(_ARRAY, f"--array=1-{_ARRAY}", "--wrap=echo $SLURM_ARRAY_TASK_ID")
        _expect(sorted(said) == [str(task + 1) for task in range(_ARRAY)], f"{_ARRAY} tasks", " ".join(said))
        return f"{_ARRAY} tasks"

    def _several_nodes(self) -> str:
        count = max(2, min(8, sum(map(len, self.idle.values()))))
        names = sorted(set(self._srun(*self._on(nodes=count), "--ntasks-per-node=1", "hostname").split()))
        _expect(len(names) == count, f"{count} hosts", " ".join(names))
        return ", ".join(names)

    def _mounts(self) -> str:
        if not (paths := self.slurm.record.get("mounts")):
            raise _Skipped("sunk_mounts is empty")
        self._srun(*self._on(), "sh", "-c", _USE, "sh", *paths)
        return ", ".join(paths)

    def _gpus(self, group: str) -> str:
        if not group:
            raise _Skipped("no group has GPUs")
        said = self._srun(
            *self._on(group), f"--gres=gpu:{self.gpus[group]}", "sh", "-c", "echo $CUDA_VISIBLE_DEVICES; nvidia-smi -L"
        )
        given, listed = len(said.split()[0].split(",")), len(re.findall(r"^GPU \d+", said, re.M))
        _expect(given == self.gpus[group] <= listed, f"{self.gpus[group]} GPUs", said)
        return f"a job got all {given} of a node"

    def _pyxis(self) -> str:
        settings = self.site.settings
        if not settings["sunk_pyxis"]:
            raise _Skipped("sunk_pyxis is false")
        image = settings["sunk_acceptance_image"] or settings["sunk_images"]["busybox"]
        said = self._srun(*self._on(), _container(image), "sh", "-c", "command -v srun || echo contained")
        _expect("contained" in said.split() or bool(settings["sunk_acceptance_image"]), "a job inside the image", said)
        return image

    def _nccl(self) -> str:
        group = max(self.gpus, key=lambda name: self.gpus[name] * min(2, len(self.idle[name])), default="")
        nodes, image = min(2, len(self.idle[group])) if group else 0, self.site.settings["sunk_acceptance_nccl_image"]
        if not group or nodes * self.gpus[group] < 2:
            raise _Skipped("it needs two idle GPUs in one group")
        if image and not self.site.settings["sunk_pyxis"]:
            raise _Skipped("sunk_acceptance_nccl_image needs sunk_pyxis")
        if not image and not self._srun(*self._on(group), "sh", "-c", "command -v all_reduce_perf || true").strip():
            raise _Skipped("the compute image has no all_reduce_perf. Set sunk_acceptance_nccl_image.")
        shape = (f"--gres=gpu:{self.gpus[group]}", "--ntasks-per-node=1", *["--mpi=pmix"] * (nodes > 1))
        test = ("all_reduce_perf", "-b", "8M", "-e", "512M", "-f", "4", "-g", str(self.gpus[group]))
        said = self._srun(*self._on(group, nodes), *shape, *([_container(image)] if image else []), *test)
        return (
            f"{nccl_bandwidth(said, nodes * self.gpus[group])} GB/s on average, over {nodes} x {self.gpus[group]} GPUs"
        )

    def _left(self) -> list[str]:
        found = [
            f"job {job} is still queued"
            for job in self._script('squeue --noheader --name="$1" --format=%i', self.name).split()
        ]
        nodes = self.slurm.nodes()
        found += [
            f"{name} is now {nodes[name].state} ({nodes[name].reason})"
            for name in sorted(self.usable & nodes.keys())
            if not nodes[name].usable
        ]
        used = {name for own in self.idle.values() for name in own}
        for pod in (pod for pod in self.slurm.pods("compute") if self.slurm.node_name(pod) in used and is_ready(pod)):
            name = self.slurm.node_name(pod)
            if self.slurm.execute(pod, "sh", "-c", _SURVIVORS, "sh", self.name).stdout.strip() not in ("0", ""):
                found.append(f"a job's process still runs on {name}")
            taints = (self.site.api.get(f"/api/v1/nodes/{pod['spec']['nodeName']}") or {"spec": {}})["spec"].get(
                "taints", []
            )
            if name in nodes and nodes[name].state == "idle" and any(taint["key"] == TAINT["key"] for taint in taints):
                found.append(f"{name} is idle and still locked")
        return found

    def _leftovers(self) -> str:
        if left := _wait.until_clear(self._left, min(120, self.timeout)):
            raise KubemeshError("; ".join(left))
        return "no job or process is left, and no node is drained or locked"


def _expect(holds: bool, wanted: str, got: str) -> None:
    if not holds:
        raise KubemeshError(f"expected {wanted}, and got: {got.strip()[-300:] or 'nothing'}")


def _container(image: str) -> str:
    """enroot puts `#` after a registry, and knows Docker Hub only as its default."""
    first, __, rest = image.removeprefix("docker.io/").partition("/")
    is_registry = rest and "#" not in image and re.search(r"[.:]", first)
    return f"--container-image={f'{first}#{rest}' if is_registry else image.removeprefix('docker.io/')}"


def nccl_bandwidth(output: str, gpus: int) -> str:
    """From all_reduce_perf. One that was built without MPI runs on each node alone, and then shows too few ranks."""
    ranks, speed = set(re.findall(r"#\s+Rank\s+(\d+) ", output)), re.search(r"Avg bus bandwidth\s*:\s*([\d.]+)", output)
    _expect(len(ranks) == gpus, f"{gpus} ranks", f"{len(ranks)}. The program needs MPI.")
    _expect(bool(speed and re.search(r"Out of bounds values\s*:\s*0 OK", output)), "no wrong value", output)
    return speed[1] if speed else ""
