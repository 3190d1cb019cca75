"""Flux's manifests, as the `flux` program of the pinned release prints them. It needs no network for that."""

from __future__ import annotations

import contextlib
import functools
import io
import os
import platform
import shutil
import tarfile
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from ansible import constants

from ...module_utils._base import _download, _files, _process
from ...module_utils._base._data import Object
from ...module_utils._base._errors import KubemeshError
from .._base import _controller_tools, _yaml
from ._settings import Settings

_ARCHITECTURES = {"x86_64": "amd64", "aarch64": "arm64", "armv7l": "arm"}


def file_names(version: str) -> tuple[str, str]:
    """The archive for this controller, and the release's checksum file."""
    machine, number = platform.machine(), version.lstrip("v")
    archive = f"flux_{number}_{platform.system().lower()}_{_ARCHITECTURES.get(machine, machine)}.tar.gz"
    return archive, f"flux_{number}_checksums.txt"


def stored(folder: str | Path, version: str) -> Path:
    """The verified archive in <folder>/<version>/."""
    archive, checksums = (Path(folder, version, name) for name in file_names(version))
    for path in (archive, checksums):
        if not path.is_file():
            raise KubemeshError(f"{path} is missing.")
    if _download.checksums(_files.read(str(checksums)) or "").get(archive.name) != _download.digest(str(archive)):
        raise KubemeshError(f"{archive} does not match its checksum.")
    return archive


def _download_to(folder: str | Path, settings: Settings) -> Path:
    version = settings["flux_version"]
    (archive, checksums), base = file_names(version), f"{settings['flux_download_url']}/{version}"
    try:
        text = _download.text(f"{base}/{checksums}")
        if not (digest := _download.checksums(text).get(archive)):
            raise KubemeshError(f"{base}/{checksums} does not list {archive}")
        _download.file(f"{base}/{archive}", str(Path(folder, version, archive)), digest)
        _files.write(str(Path(folder, version, checksums)), text, 0o644)
    except KubemeshError as error:
        raise KubemeshError(f"Flux {version}: {error}. Correct flux_version or flux_download_url.") from None
    except OSError as error:
        raise KubemeshError(f"{folder} cannot be written: {error.strerror}.") from None
    return Path(folder, version, archive)


@contextlib.contextmanager
def fetched(settings: Settings, folder: str | Path, keep: bool) -> Iterator[tuple[str, bool]]:
    """The program, and whether its archive had to be downloaded. With `keep`, that is then in the folder."""
    # Under Ansible's own folder, since /tmp may not allow programs.
    with tempfile.TemporaryDirectory(dir=constants.DEFAULT_LOCAL_TMP) as scratch:
        try:
            archive, downloaded = stored(folder, settings["flux_version"]), False
        except KubemeshError:
            archive, downloaded = _download_to(folder if keep else scratch, settings), True
        try:
            with tarfile.open(archive) as tar:
                _files.write(f"{scratch}/flux", tar.extractfile("flux") or io.BytesIO(), 0o700)
        except (tarfile.TarError, KeyError):
            raise KubemeshError(f"{archive.name} does not hold the program flux. Correct flux_download_url.") from None
        yield f"{scratch}/flux", downloaded


def _on_path(version: str) -> str | None:
    found = shutil.which(_controller_tools.FLUX.name)
    wanted = _controller_tools.parse_version(version)
    return found if found and _controller_tools.program_version(_controller_tools.FLUX) == wanted else None


def air_gap_problems(settings: Settings) -> list[str]:
    if settings.artifacts and not _on_path(settings["flux_version"]):
        try:
            stored(settings.artifacts, settings["flux_version"])
        except KubemeshError as error:
            return [f"{error} Run playbooks/download.yml on a connected machine of this controller's kind."]
    return []


@contextlib.contextmanager
def program(settings: Settings, check_mode: bool) -> Iterator[str]:
    """The path of the pinned `flux`: from PATH, the air-gap folder, the cache, or else the mirror."""
    if found := _on_path(settings["flux_version"]):
        yield found
        return
    if settings.artifacts:
        stored(settings.artifacts, settings["flux_version"])  # so that an air gap never reaches out
    cache = os.path.join(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "kubemesh", "flux")
    keep = not check_mode and os.access(_files.nearest(cache), os.W_OK)
    with fetched(settings, settings.artifacts or cache, keep) as (path, __):
        yield path


def components(flux: str, settings: Settings) -> list[Object]:
    """Shared between callers, so not to be changed."""
    options = {
        "namespace": "flux-system",
        "registry": settings["flux_registry"],
        "cluster-domain": settings["flux_cluster_domain"],
        "components-extra": ",".join(settings["flux_extra_components"]),
        "toleration-keys": ",".join(settings["flux_toleration_keys"]),
    }
    return _export(flux, *(f"--{name}={value}" for name, value in options.items() if value))


@functools.cache
def _export(flux: str, *options: str) -> list[Object]:
    return _yaml.load_all(_process.run([flux, "install", "--export", *options], 120).stdout)


def images(objects: Iterable[Object]) -> list[str]:
    pods = [item["spec"]["template"]["spec"] for item in objects if item["kind"] == "Deployment"]
    return sorted({container["image"] for pod in pods for container in pod["containers"]})
