"""The support bundle: one archive of text files."""

from __future__ import annotations

import io
import os
import re
import tarfile
import time
from collections.abc import Iterator
from typing import Callable

from ...module_utils._base import _files
from ...module_utils._base._errors import KubemeshError
from .._base import _yaml
from .._base._local_files import lost_with_a_job
from .._rke2.plan._state import Host
from .._rke2.settings import _keys
from ._case import Case

_OF_THE_MACHINE = (
    "hostname",
    "os",
    "machine",
    "kernel",
    "selinux_enforcing",
    "units",
    "listening",
    "modules",
    "sysctls",
)
_OF_RKE2 = ("version", "data_dir", "services", "first_expiry", "last_snapshot")


def write(case: Case, summary: list[str], redact: Callable[[str], str]) -> str:
    """Returns its path."""
    now, settings, packed = time.time(), case.cluster.leading, io.BytesIO()
    name = f"{settings['rke2_cluster_name']}-{time.strftime('%Y%m%dT%H%M%SZ', time.gmtime(now))}"
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        for path, text in (("summary.txt", "\n".join(summary)), *_contents(case)):
            data, entry = f"{redact(text).rstrip()}\n".encode(), tarfile.TarInfo(f"{name}/{path}")
            entry.size, entry.mtime = len(data), int(now)
            archive.addfile(entry, io.BytesIO(data))
    packed.seek(0)
    path = os.path.abspath(os.path.join(os.path.expanduser(settings["rke2_diagnose_dir"]), f"{name}.tar.gz"))
    try:
        _files.write(path, packed)
    except OSError as error:
        failure = f"The bundle cannot be written to {path} ({error.strerror}). Set rke2_diagnose_dir to another folder."
        raise KubemeshError("\n".join([*summary, failure])) from None
    return path


def closing_lines(case: Case, path: str) -> list[str]:
    """`path` is empty in check mode. A job's own folder is not refused, since the causes help without a bundle."""
    settings = case.cluster.leading
    lost = settings["rke2_job"] and lost_with_a_job("rke2_diagnose_dir", settings["rke2_diagnose_dir"])
    written = [f"The support bundle is {path}. Look through it before you share it."] if path else []
    return [*written, *([f"Note: The support bundle may not outlast this job. {lost}"] if lost else [])]


def _contents(case: Case) -> Iterator[tuple[str, str]]:
    for name, text in case.api["files"].items() if case.api else ():
        yield f"cluster/{name}", text
    for host in (host for host in case.cluster.hosts.values() if host.reachable):
        folder = "hosts/" + re.sub(r"[^\w.-]", "_", host.name)
        yield f"{folder}/state.yaml", _state(host)
        for name, text in case.hosts[host.name]["files"].items() if host.name in case.hosts else ():
            yield f"{folder}/{name}", text


def _state(host: Host) -> str:
    """By a list of what may go in, so that a new fact is left out until it is added here."""
    machine, rke2 = dict(host.machine), dict(host.rke2)
    return _yaml.dump(
        {
            "machine": {key: machine[key] for key in _OF_THE_MACHINE},
            "rke2": {key: rke2[key] for key in _OF_RKE2},
            "config": {key: value for key, value in host.disk_config.items() if not _keys.is_secret(key, value)},
            "etcd": host.seen["etcd"],
            "gpus": host.seen["gpu"]["facts"],
        }
    )
