"""Fetches the real Kubernetes programs, and the controller's tools, from conda-forge and Debian."""

from __future__ import annotations

import asyncio
import importlib.util
import os
import shutil
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from .layout import CACHE, RELEASES, STABLE, VENV, LabError, content_key
from .machine import KEYRING, call, say

FOLDER = CACHE / "kubernetes"
KUBERNETES_PACKAGES = ("kubernetes-server", "kubernetes-node", "kubernetes-client")
KUBERNETES = ("kube-apiserver", "kube-controller-manager", "kube-scheduler", "kubelet", "kube-proxy", "kubectl")
TOOL_PACKAGES = {
    "kubernetes-helm": "4.2.0",
    "flux": "2.8.8",
    "go-sops": "3.13.1",
    "age": "1.3.1",
    "actionlint": "1.7.7",
}
TOOL_PROGRAMS = ("helm", "flux", "sops", "age", "age-keygen", "actionlint")
TOOLS = CACHE / f"tools-{content_key(str(TOOL_PACKAGES), *TOOL_PROGRAMS)}"
MYSQL_PACKAGES = dict.fromkeys(("mysql-server", "mysql-client"), "8.4.2")
MYSQL = CACHE / f"mysql-{content_key(str(MYSQL_PACKAGES))}"
PROMETHEUS = CACHE / "prometheus"
PATH = os.pathsep.join(map(str, [FOLDER / RELEASES[STABLE]["kubernetes"], TOOLS, PROMETHEUS]))


@dataclass(frozen=True)
class Bundle:
    title: str
    folder: Path
    packages: dict[str, str]
    programs: tuple[str, ...]


def missing() -> list[Bundle]:
    bundles = [
        Bundle(f"Kubernetes {version}", FOLDER / version, dict.fromkeys(KUBERNETES_PACKAGES, version), KUBERNETES)
        for version in sorted({facts["kubernetes"] for facts in RELEASES.values()})
    ]
    bundles.append(Bundle(", ".join(TOOL_PROGRAMS), TOOLS, TOOL_PACKAGES, TOOL_PROGRAMS))
    return [bundle for bundle in bundles if not bundle.folder.is_dir()]


def switch_to_venv_if_needed() -> None:
    if (not missing() and MYSQL.is_dir()) or importlib.util.find_spec("rattler"):
        return
    python = VENV / "bin" / "python"
    if Path(sys.prefix) == VENV or not python.exists():
        raise LabError(f"py-rattler is missing. Run: python3 -m venv {VENV} && {VENV}/bin/pip install py-rattler")
    os.execv(python, [str(python), *sys.argv])


def ensure() -> None:
    for bundle in missing():
        say(f"fetching {bundle.title} (once)")
        FOLDER.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
            prefix, programs = Path(scratch, "prefix"), Path(scratch, "programs")
            install(bundle.packages, prefix, Path(scratch, "cache"))
            programs.mkdir()
            for program in bundle.programs:
                shutil.move((prefix / "bin" / program).resolve(), programs / program)
            programs.rename(bundle.folder)
    for release, facts in RELEASES.items():
        _pass_for(release[1:].partition("+")[0], facts["kubernetes"])


def _pass_for(played: str, packaged: str) -> None:
    """A folder for a version that is not packaged. Only its kubelet is relabelled, so that the Node shows it."""
    if (FOLDER / played).exists():
        return
    if len(played) != len(packaged):
        raise LabError(f"Kubernetes {packaged} can only pass for a version of the same length, and {played} is not")
    with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
        programs = Path(scratch, "programs")
        programs.mkdir()
        for program in set(KUBERNETES) - {"kubelet"}:
            (programs / program).symlink_to(Path("..", packaged, program))
        kubelet = (FOLDER / packaged / "kubelet").read_bytes()
        (programs / "kubelet").write_bytes(kubelet.replace(f"v{packaged}\0".encode(), f"v{played}\0".encode()))
        (programs / "kubelet").chmod(0o755)
        programs.rename(FOLDER / played)


def ensure_promtool() -> None:
    """With Prometheus itself, from Debian: conda-forge's package lacks promtool."""
    if PROMETHEUS.is_dir():
        return
    say("fetching prometheus and promtool (once)")
    with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
        root = Path(scratch, "root")
        call("mmdebstrap", "--variant=extract", f"--keyring={KEYRING}", "--include=prometheus", "trixie", root)
        (programs := Path(scratch, "programs")).mkdir()
        for program in ("prometheus", "promtool"):
            (root / "usr/bin" / program).rename(programs / program)
        programs.rename(PROMETHEUS)


def install(packages: dict[str, str], prefix: Path, cache: Path, with_libraries: bool = False) -> None:
    asyncio.run(_install(packages, prefix, cache, with_libraries))


async def _install(packages: dict[str, str], prefix: Path, cache: Path, with_libraries: bool) -> None:
    import rattler  # Only a cold cache needs it.

    specs = [f"{name}=={version}" for name, version in packages.items()]
    records = await rattler.solve(["conda-forge"], specs, virtual_packages=rattler.VirtualPackage.detect())
    wanted = [record for record in records if with_libraries or record.name.normalized in packages]
    await rattler.install(wanted, prefix, cache_dir=cache, show_progress=False)
