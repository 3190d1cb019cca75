"""The air-gap folder on the controller: the files that a cluster needs, and whether they are there and whole."""

from __future__ import annotations

import functools
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypedDict

from .....module_utils._base import _download, _files, _paths
from ...settings import _charts, _version
from ...settings._config_layers import as_list
from ...settings._version import Version
from .._state import Findings, Host, playbook

EXTRA_IMAGES = "images"
_ARCHIVES = (".tar", ".tar.gz", ".tgz", ".tar.zst", ".tzst", ".tar.bz2", ".tbz", ".tar.lz4")
_CLOUDS = {"rancher-vsphere": "vsphere", "harvester": "harvester"}


def checksums_name(architecture: str) -> str:
    return f"sha256sum-{architecture}.txt"


def tarball_name(architecture: str) -> str:
    return f"rke2.linux-{architecture}.tar.gz"


def archive_names(config: Mapping[str, Any], version: Version, architecture: str, charts: list[str]) -> list[str]:
    """`charts` are those that the cluster has. The archive with no suffix would bring Canal, and never Cilium."""
    kinds = ["core", *(name for name in as_list(config.get("cni", "canal")) if name != "none")]
    default = _charts.ingress_chart(dict(config), version, charts) or ""
    outside_core = "ingress-nginx" if version.minor >= 36 else "traefik"
    if outside_core in (config.get("ingress-controller") or [default.removeprefix("rke2-")]):
        kinds.append(outside_core)
    kinds += [_CLOUDS[name] for name in as_list(config.get("cloud-provider-name")) if name in _CLOUDS]
    return [f"rke2-images-{kind}.linux-{architecture}.tar.zst" for kind in kinds]


class Images(TypedDict):
    copy: dict[str, str]  # files on the controller, by their names on the host
    remove: list[str]


class Folder:
    """One folder per release, with upstream's names. A file is read only when a host needs it, and once."""

    def __init__(self, path: str) -> None:
        self.path = Path(path)
        self._digest = functools.cache(_download.digest)
        self._listed = functools.cache(lambda path: _download.checksums(_files.read(path) or ""))

    def newest(self) -> Version | None:
        return max(filter(None, (_version.read(path.name) for path in self.path.glob("v*/"))), default=None)

    def listed(self, version: Version, architecture: str) -> dict[str, str]:
        return self._listed(str(self.path / str(version) / checksums_name(architecture)))

    def verified(self, version: Version, architecture: str, name: str, host: Host, findings: Findings) -> str:
        """The file's path. What is wrong with it is refused."""
        path = self.path / str(version) / name
        sums, listed = path.with_name(checksums_name(architecture)), self.listed(version, architecture)
        problems = [f"{missing} is missing" for missing in (sums, path) if not missing.is_file()]
        if not problems and name not in listed:
            problems.append(f"{sums} does not list {name}")
        elif not problems and self._digest(str(path)) != listed[name]:
            problems.append(f"{path} does not match its checksum: it is truncated or altered")
        for problem in problems:
            findings.refuse(
                host, f"{problem}. On a connected machine, run {playbook('download', version=str(version))}."
            )
        return str(path)

    def images(self, host: Host, version: Version, names: list[str], findings: Findings) -> Images | None:
        held, listed = host.rke2["images"], self.listed(version, host.architecture)
        wanted: dict[str, str] = {}
        for name in names:
            placed = _placed(name, listed.get(name, ""))
            if not listed and host.installed == version:  # the release's folder may go once every host has it
                placed = next((other for other in held if other.endswith(f"-{name}")), placed)
            path = self.path / str(version) / name
            whole = placed in held and (not path.is_file() or held[placed] == path.stat().st_size)
            wanted[placed] = "" if whole else self.verified(version, host.architecture, name, host, findings)
        for path in sorted((self.path / EXTRA_IMAGES / host.architecture).glob("*")):
            if path.name.endswith(_ARCHIVES):
                placed = _placed(path.name, self._digest(str(path)) or "")
                wanted[placed] = "" if held.get(placed) == path.stat().st_size else str(path)
        steps: Images = {
            "copy": {name: path for name, path in wanted.items() if path},
            "remove": sorted(held.keys() - wanted),
        }
        return steps if any(steps.values()) else None


def _placed(name: str, digest: str) -> str:
    return f"{_paths.IMAGE_PREFIX}{digest[:12]}-{name}"
