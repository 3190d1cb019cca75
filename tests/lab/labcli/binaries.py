"""Fetches the real Kubernetes programs from conda-forge."""

from __future__ import annotations

import asyncio
import importlib.util
import os
import shutil
import sys
import tempfile
from pathlib import Path

from .layout import CACHE, RELEASES, STABLE, VENV, LabError
from .machine import say

FOLDER = CACHE / "kubernetes"
PACKAGES = ("kubernetes-server", "kubernetes-node", "kubernetes-client")
PROGRAMS = ("kube-apiserver", "kube-controller-manager", "kube-scheduler", "kubelet", "kube-proxy", "kubectl")
TOOLS = FOLDER / RELEASES[STABLE]


def missing() -> list[str]:
    return [version for version in RELEASES.values() if not (FOLDER / version).is_dir()]


def switch_to_venv_if_needed() -> None:
    if not missing() or importlib.util.find_spec("rattler"):
        return
    python = VENV / "bin" / "python"
    if Path(sys.prefix) == VENV or not python.exists():
        raise LabError(f"py-rattler is missing. Run: python3 -m venv {VENV} && {VENV}/bin/pip install py-rattler")
    os.execv(python, [str(python), *sys.argv])


def ensure() -> None:
    for version in missing():
        say(f"fetching Kubernetes {version} (once)")
        FOLDER.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
            prefix, programs = Path(scratch, "prefix"), Path(scratch, "programs")
            asyncio.run(_install([f"{package}=={version}" for package in PACKAGES], prefix, Path(scratch, "cache")))
            programs.mkdir()
            for program in PROGRAMS:
                shutil.move((prefix / "bin" / program).resolve(), programs / program)
            programs.rename(FOLDER / version)


async def _install(specs: list[str], prefix: Path, cache: Path) -> None:
    import rattler  # Only a cold cache needs it.

    records = await rattler.solve(["conda-forge"], specs, virtual_packages=rattler.VirtualPackage.detect())
    wanted = [record for record in records if record.name.normalized in PACKAGES]
    await rattler.install(wanted, prefix, cache_dir=cache, show_progress=False)
