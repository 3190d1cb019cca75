"""What systemd knows about a unit."""

from __future__ import annotations

import os
import re
import time
from collections.abc import Iterable
from typing import NamedTuple

from . import _files, _paths, _process

_PROPERTIES = "Id,LoadState,ActiveState,UnitFileState,InvocationID,MainPID,NRestarts,ExecMainStartTimestampMonotonic"


class Unit(NamedTuple):
    loaded: bool
    state: str
    enabled: bool
    invocation: str
    restarts: int
    started: float | None  # when its process started, by today's clock; None without a process


def units(*names: str) -> dict[str, Unit]:
    output = _process.run(["systemctl", "show", f"--property={_PROPERTIES}", *names]).stdout
    blocks = [dict(line.split("=", 1) for line in block.splitlines()) for block in output.strip().split("\n\n")]
    return {name: _unit(block) for name, block in zip(names, blocks)}


def unit(name: str) -> Unit:
    return units(name)[name]


def _unit(shown: dict[str, str]) -> Unit:
    age = time.monotonic() - int(shown.get("ExecMainStartTimestampMonotonic") or 0) / 1e6
    return Unit(
        loaded=shown.get("LoadState") == "loaded",
        state=shown.get("ActiveState", "inactive"),
        enabled=shown.get("UnitFileState") == "enabled",
        invocation=shown.get("InvocationID", ""),
        restarts=int(shown.get("NRestarts") or 0),
        started=time.time() - age if shown.get("MainPID", "0") != "0" else None,
    )


def unit_path(name: str) -> str:
    return f"/etc/systemd/system/{name}"


def install(name: str, text: str) -> None:
    """A unit of ours, which then starts at boot."""
    _files.write(unit_path(name), _paths.HEADER + text, 0o644)
    _process.run(["systemctl", "enable", name], timeout=120)


def uninstall(name: str) -> None:
    if os.path.exists(unit_path(name)):
        _process.run(["systemctl", "disable", "--now", name], timeout=120)
        os.unlink(unit_path(name))


def journal(name: str, since: float, secrets: Iterable[str] = (), lines: int = 300, output: str = "cat") -> list[str]:
    """The unit's recent log lines, with tokens and the given secrets blanked."""
    argv = [
        "journalctl",
        "--unit",
        name,
        "--since",
        f"@{int(since)}",
        f"--lines={lines}",
        f"--output={output}",
        "--no-pager",
    ]
    text = re.sub(r"K10[0-9a-f]{64}::[^\s\"']+", "<token>", _process.attempt(argv).stdout)
    for secret in sorted(secrets, key=len, reverse=True):
        text = text.replace(secret, "<secret>")
    return _process.without_passwords(text).splitlines()
