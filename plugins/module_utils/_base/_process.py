"""Running a program with a time limit."""

from __future__ import annotations

import contextlib
import os
import re
import subprocess
import threading
from collections.abc import Iterator, Mapping, Sequence
from typing import Callable, NamedTuple

from ._errors import KubemeshError


class Finished(NamedTuple):
    rc: int
    stdout: str
    stderr: str

    @property
    def complaint(self) -> str:
        """The end of what the program said, for an error message."""
        lines = (self.stderr.strip() or self.stdout.strip() or f"exit status {self.rc}").splitlines()
        return "\n".join(lines[-10:])


def without_passwords(text: str) -> str:
    """With the credentials in any URL blanked."""
    return re.sub(r"(?<=://)[^/\s]+@", "<secret>@", text)


def attempt(
    argv: Sequence[str],
    timeout: float = 30,
    stdin: str = "",
    env: Mapping[str, str] | None = None,
    give_up: Callable[[], bool] | None = None,
) -> Finished:
    """Run a program. One that is missing or hangs gives the shell's statuses, 127 and 124.

    `give_up` is asked every few seconds. Once it says so, the program is asked to end.
    """
    pipe, environment = subprocess.PIPE, {**os.environ, "LC_ALL": "C", **(env or {})}
    try:
        process = subprocess.Popen(  # pylint: disable=ansible-bad-function  # run_command has no time limit
            argv, stdin=pipe, stdout=pipe, stderr=pipe, encoding="utf-8", errors="replace", env=environment
        )
    except OSError as error:
        return Finished(127, "", f"cannot run {argv[0]}: {error.strerror}")
    with process, _ended_when(give_up, process):
        try:
            stdout, stderr = process.communicate(stdin, timeout)
        except subprocess.TimeoutExpired:
            return Finished(124, "", f"{os.path.basename(argv[0])} gave no answer within {timeout:.0f} s")
        finally:
            process.kill()
    return Finished(process.returncode, stdout, stderr)


@contextlib.contextmanager
def _ended_when(give_up: Callable[[], bool] | None, process: subprocess.Popen[str]) -> Iterator[None]:
    over = threading.Event()

    def watch() -> None:
        while give_up and not over.wait(2):
            with contextlib.suppress(KubemeshError):
                if give_up():
                    return process.terminate()

    if give_up:
        threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        over.set()


def run(argv: Sequence[str], timeout: float = 30, stdin: str = "", env: Mapping[str, str] | None = None) -> Finished:
    """Run a program that has to succeed."""
    done = attempt(argv, timeout, stdin, env)
    if done.rc:
        raise KubemeshError(f"{os.path.basename(argv[0])} failed: {done.complaint}")
    return done
