"""Running a program with a time limit."""

from __future__ import annotations

import os
import re
import subprocess
from collections.abc import Mapping, Sequence
from typing import NamedTuple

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
    argv: Sequence[str], timeout: float = 30, stdin: str = "", env: Mapping[str, str] | None = None
) -> Finished:
    """Run a program. One that is missing or hangs gives the shell's statuses, 127 and 124."""
    try:
        done = subprocess.run(  # pylint: disable=ansible-bad-function  # run_command has no time limit
            argv,
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=timeout,
            env={**os.environ, "LC_ALL": "C", **(env or {})},
            check=False,
        )
    except subprocess.TimeoutExpired:
        return Finished(124, "", f"{os.path.basename(argv[0])} gave no answer within {timeout:.0f} s")
    except OSError as error:
        return Finished(127, "", f"cannot run {argv[0]}: {error.strerror}")
    return Finished(done.returncode, done.stdout, done.stderr)


def run(argv: Sequence[str], timeout: float = 30, stdin: str = "", env: Mapping[str, str] | None = None) -> Finished:
    """Run a program that has to succeed."""
    done = attempt(argv, timeout, stdin, env)
    if done.rc:
        raise KubemeshError(f"{os.path.basename(argv[0])} failed: {done.complaint}")
    return done
