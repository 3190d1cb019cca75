"""The files that RKE2 reads at start, and which of them the running process has read.

A pending restart is the difference between the two, so it is found on the host and survives any interrupt.
"""

from __future__ import annotations

import glob
import json
import os
import re
from typing import TypedDict

from .._base import _files, _paths, _process, _systemd
from .._base._errors import KubemeshError
from . import _host_files, _token

FORMAT = 1
_SECRET_LINE = r"^[\w-]*(?:token|secret-key|access-key|datastore-endpoint)\s*:\s*(.+)$"


class Running(TypedDict):
    """What a process read as it started. It is stored on the host."""

    format: int
    invocation: str
    version: str | None
    files: dict[str, str]


def binary() -> str | None:
    return next((path for path in _paths.BINARIES if os.path.exists(path)), None)


def installed_version() -> str | None:
    path = binary()
    found = path and re.match(r"rke2 version (\S+)", _process.attempt([path, "--version"]).stdout)
    return found[1] if found else None


def on_disk() -> dict[str, str]:
    """Config, drop-ins, our environment and policies, the user's files, registries.yaml and the files that it names."""
    paths = [
        _paths.CONFIG,
        *glob.glob(f"{_paths.DROP_IN_DIR}/*.yaml"),
        *glob.glob(f"{_paths.DROP_IN_DIR}/*.yml"),
        _paths.ENVIRONMENT,
        *_paths.POLICIES.values(),
        _paths.HOST_FILES,
        *_host_files.modes(_files.read(_paths.HOST_FILES)),
        _paths.REGISTRIES,
        *glob.glob(f"{_paths.REGISTRY_TLS_DIR}/*"),
        *_mentioned(_files.read(_paths.REGISTRIES) or ""),
    ]
    return {path: text for path in paths if (text := _files.read(path)) is not None}


def _mentioned(text: str) -> list[str]:
    """Every piece of the text that may be a TLS file's path. Which of them it means is for the controller to read."""
    rests = re.findall(r"_file\W+?(?=(/.*))", text)
    return [rest[: end.start()] for rest in rests for end in re.finditer(r"""["',}\s]|$""", rest) if end.start() < 255]


def secrets(files: dict[str, str]) -> set[str]:
    """Secret values of the config, to blank in log lines."""
    values = (value.strip().strip("\"'") for text in files.values() for value in re.findall(_SECRET_LINE, text, re.M))
    return {_token.password_of(value) for value in values if len(value) > 3}


def older_than(unit: _systemd.Unit, files: dict[str, str]) -> bool:
    """Whether the unit's process started after the last change to the binary and to these files."""
    # The folder's time shows a deleted drop-in. Unlike mtime, ctime cannot be carried over by a copy.
    paths = [path for path in (*files, binary(), _paths.DROP_IN_DIR) if path and os.path.exists(path)]
    return unit.started is not None and all(os.stat(path).st_ctime < unit.started for path in paths)


def recorded() -> Running | None:
    """The inputs of the last process that was known to work. A damaged record is as good as none."""
    text = _files.read(_paths.RUNNING_RECORD)
    if text is None:
        return None
    try:
        record: Running = json.loads(text)
    except ValueError:
        return None
    written = record.get("format") if isinstance(record, dict) else None
    if isinstance(written, int) and written > FORMAT:
        raise KubemeshError(f"{_paths.RUNNING_RECORD} has format {written}, of a newer kubemesh.cluster. Use that.")
    files = record.get("files") if written == FORMAT and record.keys() >= {"invocation", "version"} else None
    return record if isinstance(files, dict) and all(isinstance(text, str) for text in files.values()) else None


def running(unit: _systemd.Unit, files: dict[str, str], version: str | None) -> Running | None:
    """The version and files that the active process read; None when there is none, or nobody can tell."""
    record = recorded()
    if unit.state != "active":
        return None
    if record and record["invocation"] == unit.invocation:
        return record
    if older_than(unit, files):
        return {"format": FORMAT, "invocation": unit.invocation, "version": version, "files": files}
    return None


def record(service: str, adopted: dict[str, str] | None = None) -> None:
    """Remember what the active process read. Called after a good start, and before any input changes.

    `adopted` are files that become inputs only now.
    """
    current = running(_systemd.unit(service), on_disk(), installed_version())
    if current and adopted:
        current["files"] = {**adopted, **current["files"]}
    if current and current != recorded():
        os.makedirs(_paths.STATE_DIR, mode=0o700, exist_ok=True)
        _files.write(_paths.RUNNING_RECORD, json.dumps(current))
