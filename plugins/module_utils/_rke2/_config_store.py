"""Writing RKE2's configuration, and putting the last working one back."""

from __future__ import annotations

import os
import stat

from .._base import _files, _paths, _process
from .._base._errors import KubemeshError
from . import _inputs


def is_ours(path: str, text: str) -> bool:
    return text.startswith(_paths.MARKER) or path.startswith(_paths.REGISTRY_TLS_DIR + "/")


def require_unchanged(observed: dict[str, str | None], wanted: dict[str, str | None]) -> None:
    for path, text in observed.items():
        if _files.read(path) not in (text, wanted.get(path, text)):
            raise KubemeshError(f"{path} has changed since this run looked at it, and is not replaced. Run again.")


def store(service: str, wanted: dict[str, str | None]) -> list[str]:
    """Write each file, or remove it for None. Returns the paths that differed."""
    differing = [path for path, text in wanted.items() if _files.read(path) != text or _exposed(path)]
    if not differing:
        return differing
    _inputs.record(service)
    if wanted.get(_paths.ENVIRONMENT) and _paths.ENVIRONMENT in differing:
        # The unit's own environment files belong to the user or to the RPM. This one is read after them.
        drop_in = f"{_paths.HEADER}[Service]\nEnvironmentFile=-{_paths.ENVIRONMENT}\n"
        _files.write(_paths.UNIT_DROP_IN.format(service=service), drop_in, 0o644)
        _process.run(["systemctl", "daemon-reload"], timeout=120)
    # config.yaml goes last: once it is ours, the credentials that a foreign one held are in their drop-in.
    for path in sorted(differing, key=lambda path: path == _paths.CONFIG):
        _keep_foreign(path)
        text = wanted[path]
        if text is None:
            os.unlink(path)
        else:
            _files.write(path, text)
    return differing


def roll_back(service: str) -> list[str]:
    """Restore the files of the last working process, unless the binary has changed since."""
    record = _inputs.recorded()
    if not record or record["version"] != _inputs.installed_version():
        return []
    ours = {path for path, text in _inputs.on_disk().items() if is_ours(path, text)}
    ours.update(path for path, text in record["files"].items() if is_ours(path, text))
    # The credentials are the cluster's, and going back to older ones would lock the node out.
    return store(service, {path: record["files"].get(path) for path in ours - {_paths.CREDENTIALS}})


def _exposed(path: str) -> bool:
    return os.path.exists(path) and stat.S_IMODE(os.stat(path).st_mode) != 0o600


def _keep_foreign(path: str) -> None:
    text = _files.read(path)
    if text is not None and not is_ours(path, text):
        os.makedirs(_paths.STATE_DIR, mode=0o700, exist_ok=True)
        _files.write(os.path.join(_paths.ADOPTED_DIR, os.path.basename(path)), text)
