"""What RKE2 has on a host."""

from __future__ import annotations

import contextlib
import glob
import os
from typing import TypedDict

from .._base import _files, _paths, _systemd, _x509
from .._base._errors import KubemeshError
from .._kube._lease import Holder
from . import _backups, _certificates, _encryption, _host_files, _inputs, _lock, _manifests, _service, _snapshots

_SERVER_DATA = ("server/db/etcd/member", "server/db/etcd/name", "server/db/state.db", "server/token")


class Service(TypedDict):
    loaded: bool
    state: str
    enabled: bool


class Expiry(TypedDict):
    time: float
    path: str


class Reading(TypedDict):
    """What the host's config says, as the controller reads it. A host has no YAML parser."""

    data_dir: str
    snapshot_dir: str  # empty for RKE2's default
    etcd: bool
    api: bool


class Installation(TypedDict):
    """Holds secrets."""

    binary: str | None
    version: str | None
    data_dir: str
    data_dir_exists: bool
    services: dict[str, Service]  # by role
    files: dict[str, str]
    exposed: list[str]  # those of them that others than root may read, or that have another mode than was asked for
    running: _inputs.Running | None
    server_data: bool
    etcd_data: bool
    agent_data: bool
    node_password: bool
    ca: str | None
    token: str | None
    agent_token: str | None
    manifests: dict[str, str]
    images: dict[str, int]
    kubeconfig: str | None
    l2_staged: str | None
    renew_certificates: bool
    token_retired: bool
    restoring: bool
    lock: Holder | None
    snapshot_dir: str
    missing_snapshot_dir: str | None
    first_expiry: Expiry | None
    last_snapshot: float | None
    encryption_keys: list[str]  # their names, the one in use first
    last_words: list[str]  # of a service that should run and does not


def observe(wanted_data_dir: str, reading: Reading) -> Installation:
    files = _inputs.on_disk()
    data_dir = _data_dir(reading["data_dir"], wanted_data_dir)
    snapshot_dir = _snapshots.folder(data_dir, reading["snapshot_dir"])
    units = _systemd.units("rke2-server", "rke2-agent")
    services = {role: units[f"rke2-{role}"] for role in ("server", "agent")}
    version = _inputs.installed_version()
    active = services["server" if services["server"].state == "active" else "agent"]
    modes = _host_files.among(files)
    return {
        "binary": _inputs.binary(),
        "version": version,
        "data_dir": data_dir,
        "data_dir_exists": os.path.isdir(data_dir),
        "services": {
            role: Service(loaded=unit.loaded, state=unit.state, enabled=unit.enabled) for role, unit in services.items()
        },
        "files": files,
        "exposed": [path for path in files if _is_exposed(path, modes.get(path))],
        "running": _inputs.running(active, files, version),
        "server_data": holds_server_data(data_dir),
        "etcd_data": any(os.path.exists(f"{data_dir}/server/db/{name}") for name in ("etcd/member", "state.db")),
        "agent_data": os.path.exists(f"{data_dir}/agent/client-kubelet.crt"),
        "node_password": os.path.exists(_paths.NODE_PASSWORD),
        "ca": _files.read(f"{data_dir}/server/tls/server-ca.crt") or _files.read(f"{data_dir}/agent/server-ca.crt"),
        "token": _files.read(f"{data_dir}/server/token"),
        "agent_token": _files.read(f"{data_dir}/server/agent-token"),
        "manifests": _manifests.observe(data_dir),
        "images": _images(data_dir),
        "kubeconfig": _files.read(_paths.KUBECONFIG),
        "l2_staged": _files.read(_paths.L2_STAGED),
        "renew_certificates": _certificates.requested(),
        "token_retired": _backups.is_retired(data_dir),
        "restoring": os.path.exists(_paths.RESTORING),
        "lock": _lock.holder(),
        "snapshot_dir": snapshot_dir,
        "missing_snapshot_dir": snapshot_dir if reading["snapshot_dir"] and not os.path.lexists(snapshot_dir) else None,
        "first_expiry": _first_expiry(data_dir),
        "last_snapshot": _last_snapshot(data_dir, snapshot_dir) if reading["etcd"] else None,
        "encryption_keys": _encryption.key_names(data_dir),
        "last_words": _last_words(services, data_dir),
    }


def _is_exposed(path: str, asked: int | None) -> bool:
    mode = os.stat(path).st_mode & 0o777
    return bool(mode & 0o077) if asked is None else mode != asked


def _last_words(services: dict[str, _systemd.Unit], data_dir: str) -> list[str]:
    down = (f"rke2-{role}" for role, unit in services.items() if unit.enabled and unit.state != "active")
    return next((_service.telling_lines(name, data_dir, 0) for name in down), [])


def holds_server_data(data_dir: str) -> bool:
    return any(os.path.exists(f"{data_dir}/{name}") for name in _SERVER_DATA)


def _data_dir(configured: str, wanted: str) -> str:
    """Where the data really is, so that a changed data-dir cannot make a member look blank."""
    candidates = (configured, wanted, _paths.DEFAULT_DATA_DIR)
    used = (folder for folder in candidates if holds_server_data(folder) or glob.glob(f"{folder}/agent/*.crt"))
    return next(used, wanted)


def _images(data_dir: str) -> dict[str, int]:
    """The image archives that we placed, with their sizes. Each name holds its digest, so none has to be read."""
    paths = glob.glob(f"{glob.escape(data_dir)}/{_paths.IMAGES}/{_paths.IMAGE_PREFIX}*")
    return {os.path.basename(path): os.path.getsize(path) for path in paths}


def _first_expiry(data_dir: str) -> Expiry | None:
    found: list[Expiry] = []
    for pattern in ("agent/*.crt", "server/tls/*.crt", "server/tls/*/*.crt"):
        for path in glob.glob(f"{glob.escape(data_dir)}/{pattern}"):
            if "temporary-certs" not in path:
                with contextlib.suppress(KubemeshError):
                    certificates = _x509.certificates(_files.read(path) or "")
                    found += [Expiry(time=first.expires, path=path) for first in certificates[:1]]
    return min(found, key=lambda each: (each["time"], each["path"]), default=None)


def _last_snapshot(data_dir: str, folder: str) -> float | None:
    """When the newest local snapshot was taken. The CA's time stands in on a server too young to have one."""
    paths = glob.glob(f"{glob.escape(folder)}/*") or glob.glob(f"{glob.escape(data_dir)}/server/tls/server-ca.crt")
    return max(map(os.path.getmtime, paths), default=None)
