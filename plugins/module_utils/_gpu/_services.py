"""The driver's daemons, and the unit that makes a MIG layout at each boot."""

from __future__ import annotations

import os
from typing import TypedDict

from .._base import _files, _paths, _process, _systemd, _wait
from .._base._errors import KubemeshError
from . import _cuda
from . import _facts as facts

PERSISTENCE, FABRIC, MIG = "nvidia-persistenced.service", "nvidia-fabricmanager.service", "kubemesh-mig.service"
_WANTS = "etc/systemd/system/multi-user.target.wants"


class Services(TypedDict):
    stopped: list[str]  # of the two daemons, those that are installed, and do not run or would not at boot
    installed: list[str]
    mig_unit: str


def observe() -> Services:
    units = {name: unit for name, unit in _systemd.units(PERSISTENCE, FABRIC).items() if unit.loaded}
    at_boot = {name for name, unit in units.items() if unit.enabled or os.path.lexists(facts.ROOT / _WANTS / name)}
    return {
        "stopped": [name for name, unit in units.items() if unit.state != "active" or name not in at_boot],
        "installed": list(units),
        "mig_unit": (_files.read(_systemd.unit_path(MIG)) or "").removeprefix(_paths.HEADER),
    }


def start(names: list[str], now: bool) -> None:
    """Not `enable`: Ubuntu's persistence daemon has no [Install] section, and stops unless something wants it."""
    if FABRIC in names and facts.has_nvlink5():
        _files.write("/etc/modules-load.d/kubemesh-nvlink.conf", f"{_paths.HEADER}ib_umad\n", 0o644)
        _process.run(["modprobe", "ib_umad"])
    for name in (name for name in names if _systemd.unit(name).loaded):
        _process.run(["systemctl", "add-wants", "multi-user.target", name], timeout=120)
        if now:
            _run("start", name)
    if now and FABRIC in names:
        _wait.poll(_cuda.fabric_problem, lambda problem: not problem, 120)


def _run(verb: str, name: str, advice: str = "") -> None:
    if _process.attempt(["systemctl", verb, name], timeout=600).rc:
        raise KubemeshError(f"{name} does not start: {' | '.join(_systemd.journal(name, 0)[-6:])} {advice}".strip())


def mig_unit(layout: dict[str, list[str]]) -> str:
    """`layout` has the profiles by PCI address. Instances are lost at each reboot, and MIG mode too from Hopper on."""
    order = f"After={PERSISTENCE} {FABRIC}\nBefore=rke2-server.service rke2-agent.service"
    commands = (
        f"ExecStart={command}\n"
        for address, profiles in layout.items()
        for command in (
            f"nvidia-smi -i {address} -mig 1",
            # These two fail when there is nothing to destroy.
            f"-nvidia-smi mig -i {address} -dci",
            f"-nvidia-smi mig -i {address} -dgi",
            f"nvidia-smi mig -i {address} -cgi {','.join(profiles)} -C",
        )
    )
    service = f"[Service]\nType=oneshot\nRemainAfterExit=yes\n{''.join(commands)}"
    return f"[Unit]\nDescription=Make the MIG devices\n{order}\n{service}[Install]\nWantedBy=multi-user.target\n"


def set_mig(unit: str, now: bool) -> None:
    """An empty `unit` removes ours. The devices then last until a reboot."""
    if not unit:
        return _systemd.uninstall(MIG)
    _systemd.install(MIG, unit)
    if now:
        _run("restart", MIG, "Check the profiles with `nvidia-smi mig -lgip`. If MIG mode is only pending, reboot.")
