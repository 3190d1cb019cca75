"""Runs the jobs of `make test`: scenarios in two labs, and beside them what needs no lab.

Each lab takes the next scenario when it is free, so name the longest first. A job's output is printed when it ends.
"""

from __future__ import annotations

import argparse
import os
import shutil
import signal
import subprocess
import sys
import time
from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from threading import Lock

LOGS = Path(".lab/test-logs")
PRINTING = Lock()


@dataclass
class Job:
    name: str
    make_arguments: list[str]
    passed: bool = False
    seconds: float = 0

    @property
    def log(self) -> Path:
        return LOGS / f"{self.name}.log"

    @property
    def failed_tests(self) -> Path:
        """Written by conftest.py."""
        return LOGS.resolve() / f"{self.name}.failures"

    def __str__(self) -> str:
        minutes, seconds = divmod(round(self.seconds), 60)
        return f"{'passed' if self.passed else 'FAILED'}  {minutes:3}:{seconds:02}  {self.name}"


def scenario(name: str) -> Job:
    return Job(name, ["molecule", f"SCENARIO={name}"])


def lab_names(count: int) -> list[str]:
    if os.environ.get("LAB_RKE2") == "real":  # only the unnamed lab has a route out
        return [""]
    return [f"{os.environ.get('LAB_NAME') or 'test'}{number + 1}" for number in range(count)]


def say(text: str) -> None:
    with PRINTING:
        print(text, flush=True)


def run(job: Job, lab: str | None) -> None:
    """The worker that has no lab runs at a lower priority, because the tests in the labs have time limits."""
    say(f"==== started  {job.name}; its output is in {job.log}")
    argv = ["make", "--no-print-directory", "--old-file=lab-tools", *job.make_arguments]
    env = {**os.environ, "KUBEMESH_FAILURES": str(job.failed_tests), "LAB_NAME": lab or ""}
    start = time.monotonic()
    with job.log.open("w") as log:
        argv = ["nice", *argv] if lab is None else [*argv, f"LAB_NAME={lab}"]
        status = subprocess.call(argv, env=env, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
    if status == -signal.SIGINT:
        raise KeyboardInterrupt
    job.passed, job.seconds = status == 0, time.monotonic() - start
    say(f"==== output of {job.name}\n{job.log.read_text(errors='replace')}==== {job}")


def take(queue: deque[Job]) -> Iterator[Job]:
    with suppress(IndexError):
        while True:
            yield queue.popleft()


def work(lab: str | None, *queues: deque[Job]) -> None:
    for queue in queues:
        for job in take(queue):
            run(job, lab)


def run_all(in_labs: deque[Job], beside: deque[Job], labs: list[str]) -> None:
    with ThreadPoolExecutor(len(labs) + 1) as pool:
        workers = [pool.submit(work, None, beside), *(pool.submit(work, lab, in_labs, beside) for lab in labs)]
        try:
            for worker in as_completed(workers):
                worker.result()
        finally:
            in_labs.clear()
            beside.clear()


def summary(jobs: list[Job]) -> str:
    lines = ["", *map(str, jobs)]
    for job in (job for job in jobs if not job.passed):
        lines += ["", f"{job.name} failed. See {job.log}"]
        if job.failed_tests.exists():
            lines.append(job.failed_tests.read_text().rstrip())
    return "\n".join(lines)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--labs", type=int, choices=(1, 2), default=2)
    parser.add_argument("--scenarios", nargs="*", default=[], help="scenarios that need a lab")
    parser.add_argument("--hostless", nargs="*", default=[], help="scenarios that need none")
    parser.add_argument("--targets", nargs="*", default=[], help="other targets of the Makefile")
    args = parser.parse_args()
    in_labs = [scenario(name) for name in args.scenarios if name not in args.hostless]
    beside = [*(Job(name, [name]) for name in args.targets), *map(scenario, args.hostless)]
    labs = lab_names(args.labs)
    shutil.rmtree(LOGS, ignore_errors=True)
    LOGS.mkdir(parents=True)
    try:
        run_all(deque(in_labs), deque(beside), labs)
    except KeyboardInterrupt:
        for lab in labs:
            subprocess.call(["tests/lab/lab", "down"], env={**os.environ, "LAB_NAME": lab})
        return 130
    jobs = [*beside, *in_labs]
    say(summary(jobs))
    return 0 if all(job.passed for job in jobs) else 1


if __name__ == "__main__":
    sys.exit(main())
