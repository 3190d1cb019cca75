"""Writing RKE2's configuration, and putting the last working one back."""

from __future__ import annotations

import os
import stat

from .._base import _files, _paths, _process
from .._base._errors import KubemeshError
from . import _host_files, _inputs


def ours(files: dict[str, str]) -> set[str]:
    listed, folder = _host_files.among(files), _paths.REGISTRY_TLS_DIR + "/"
    return {
        path
        for path, text in files.items()
        if text.startswith(_paths.MARKER) or path.startswith(folder) or path in listed
    }


def require_unchanged(observed: dict[str, str | None], wanted: dict[str, str | None]) -> None:
    for path, text in observed.items():
        if _files.read(path) not in (text, wanted.get(path, text)):
            raise KubemeshError(f"{path} has changed since this run looked at it, and is not replaced. Run again.")


def store(service: str, wanted: dict[str, str | None]) -> list[str]:
    """Write each file, or remove it for None. Returns the paths that differed."""
    present = {path: text for path in (*wanted, _paths.HOST_FILES) if (text := _files.read(path)) is not None}
    modes = {**_host_files.among(present), **_host_files.among(wanted)}
    differing = [path for path, text in wanted.items() if present.get(path) != text or _has_other_mode(path, modes)]
    if not differing:
        return differing
    foreign = present.keys() - ours(present)
    _inputs.record(service, {path: present[path] for path in foreign & modes.keys()})
    if wanted.get(_paths.ENVIRONMENT) and _paths.ENVIRONMENT in differing:
        # The unit's own environment files belong to the user or to the RPM. This one is read after them.
        drop_in = f"{_paths.HEADER}[Service]\nEnvironmentFile=-{_paths.ENVIRONMENT}\n"
        _files.write(_paths.UNIT_DROP_IN.format(service=service), drop_in, 0o644)
        _process.run(["systemctl", "daemon-reload"], timeout=120)
    # config.yaml goes last: once it is ours, the credentials that a foreign one held are in their drop-in.
    for path in sorted(differing, key=lambda path: (path == _paths.CONFIG, path == _paths.HOST_FILES)):
        if path in foreign:
            _keep(path.lstrip("/") if path in modes else os.path.basename(path), present[path])
        text = wanted[path]
        if text is None:
            os.unlink(path)
        else:
            _files.write(path, text, modes.get(path, 0o600))
    return differing


def roll_back(service: str) -> list[str]:
    """Restore the files of the last working process, unless the binary has changed since."""
    record = _inputs.recorded()
    if not record or record["version"] != _inputs.installed_version():
        return []
    paths = ours(_inputs.on_disk()) | ours(record["files"])
    # The credentials are the cluster's, and going back to older ones would lock the node out.
    return store(service, {path: record["files"].get(path) for path in paths - {_paths.CREDENTIALS}})


def _has_other_mode(path: str, modes: dict[str, int]) -> bool:
    return os.path.exists(path) and stat.S_IMODE(os.stat(path).st_mode) != modes.get(path, 0o600)


def _keep(name: str, text: str) -> None:
    os.makedirs(_paths.STATE_DIR, mode=0o700, exist_ok=True)
    _files.write(os.path.join(_paths.ADOPTED_DIR, name), text)
