"""Logging, loops, files and programs."""

from __future__ import annotations

import json
import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, TypeVar

Json = dict[str, Any]
T = TypeVar("T")

CODE = Path("/opt/lab/code/standin")
KUBERNETES = Path("/opt/lab/kubernetes")
TOOLS = Path("/opt/lab/tools")
UPSTREAM = Path("/opt/lab/upstream")
# Only `lab up --slurm`, or LAB_REAL, gives hosts this folder.
SLURM_ROOT = Path("/opt/lab/slurm")
PROGRAMS = Path("/usr/lib/lab/bin")


class Fatal(Exception):
    """Ends the program with a level=fatal line."""


def timestamp(seconds: float | None = None) -> str:
    return datetime.fromtimestamp(time.time() if seconds is None else seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def log(message: object, level: str = "info") -> None:
    sys.stderr.write(f'time="{timestamp()}" level={level} msg={json.dumps(str(message))}\n')
    sys.stderr.flush()


def spawn(action: Callable[..., object], *args: object) -> None:
    threading.Thread(target=action, args=args, daemon=True).start()


def forever(step: Callable[[], object], seconds: float, what: str) -> None:
    """Repeats a step, whatever it raises. An error that repeats is logged once."""
    last = ""
    while True:
        try:
            step()
            last = ""
        except Exception as error:
            if str(error) != last:
                log(f"{what}: {error}", "error")
            last = str(error)
        time.sleep(seconds)


def retry(step: Callable[[], T], what: str, seconds: float = 0.5) -> T:
    """Repeats a step until it raises no OSError. Like upstream, it has no time limit."""
    next_log = 0.0
    while True:
        try:
            return step()
        except OSError as error:
            if time.monotonic() >= next_log:
                log(f"{what}: {error}")
                next_log = time.monotonic() + 5
        time.sleep(seconds)


def write(path: Path, content: str | bytes, mode: int = 0o600) -> None:
    """Replaces a file atomically, and leaves an equal one untouched."""
    data = content.encode() if isinstance(content, str) else content
    if not (path.is_file() and not path.is_symlink() and path.read_bytes() == data):
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_name(f".{path.name}.partial")
        partial.touch(0o600)
        partial.write_bytes(data)
        partial.replace(path)
    path.chmod(mode)


def link(path: Path, target: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)
    path.symlink_to(target)


def run(*argv: str | os.PathLike[str], stdin: str = "") -> str:
    done = subprocess.run(argv, input=stdin, capture_output=True, text=True, check=False)
    if done.returncode:
        raise OSError((done.stderr.strip() or f"{argv[0]} exited with {done.returncode}").splitlines()[-1])
    return done.stdout


def merge(base: Json, override: Json) -> Json:
    """Merges as Helm does: maps recursively, lists replaced, null removes."""
    merged = dict(base)
    for key, value in override.items():
        if value is None:
            merged.pop(key, None)
        elif isinstance(value, dict) and isinstance(merged.get(key), dict):
            merged[key] = merge(merged[key], value)
        else:
            merged[key] = value
    return merged
