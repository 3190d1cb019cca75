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
from . import _token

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
    """Config, drop-ins, our environment and policies, registries.yaml and the files that it names, by path."""
    named = re.findall(r"""\b(?:ca|cert|key)_file"?:\s*["']?(/[^"',}\s]+)""", _files.read(_paths.REGISTRIES) or "")
    paths = [
        _paths.CONFIG,
        *glob.glob(f"{_paths.DROP_IN_DIR}/*.yaml"),
        *glob.glob(f"{_paths.DROP_IN_DIR}/*.yml"),
        _paths.ENVIRONMENT,
        *_paths.POLICIES.values(),
        _paths.REGISTRIES,
        *glob.glob(f"{_paths.REGISTRY_TLS_DIR}/*"),
        *named,
    ]
    return {path: text for path in paths if (text := _files.read(path)) is not None}


def setting(files: dict[str, str], key: str) -> str | None:
    """A plain top-level value of the config, for the few that are needed before the controller parses the rest."""
    ordered = [_paths.CONFIG, *sorted(path for path in files if path.startswith(_paths.DROP_IN_DIR))]
    pattern = rf"""^["']?{key}["']?\s*:\s*["']?([^"'#\s]+)"""
    values = [value for path in ordered for value in re.findall(pattern, files.get(path, ""), re.M)]
    return values[-1] if values else None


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
    """The inputs of the last process that was known to work."""
    text = _files.read(_paths.RUNNING_RECORD)
    if text is None:
        return None
    try:
        record: Running = json.loads(text)
    except ValueError:
        return None
    if record.get("format") != FORMAT:
        raise KubemeshError(
            f"{_paths.RUNNING_RECORD} has format {record.get('format')}, from a newer kubemesh.cluster. Use that one."
        )
    return record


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


def record(service: str) -> None:
    """Remember what the active process read. Called after a good start, and before any input changes."""
    current = running(_systemd.unit(service), on_disk(), installed_version())
    if current and current != recorded():
        os.makedirs(_paths.STATE_DIR, mode=0o700, exist_ok=True)
        _files.write(_paths.RUNNING_RECORD, json.dumps(current))
