"""sunk_backup.yml, and the form of a backup."""

from __future__ import annotations

import contextlib
import functools
import gzip
import io
import json
import re
import time
from collections.abc import Mapping
from typing import TypedDict

from ....module_utils._base import _wait
from ....module_utils._base._data import Object
from ....module_utils._base._errors import KubemeshError
from ....module_utils._slurm._record import Owned
from ..run._shell import Shell
from ..values import _data_job
from . import _data, _store
from ._site import Site
from ._store import Entry, Store

FORMAT = 1
MANIFEST, PARTIAL = "manifest.json", ".partial"
# The controller writes its state within this many seconds of a change.
_SAVE_DELAY = 6


class Manifest(TypedDict):
    format: int
    backend: str
    cluster_name: str
    slurm: str  # its release; empty when it did not answer
    users: list[str]
    accounting: dict[str, Owned] | None
    files: dict[str, Entry]


def now() -> str:
    return time.strftime("%Y%m%dT%H%M%SZ", time.gmtime())


def regular(store: Store, cluster: str) -> list[str]:
    """The names of the cluster's finished backups, oldest first, without those that a restore took."""
    return [name for name in store.names() if re.fullmatch(rf"{re.escape(cluster)}-\d{{8}}T\d{{6}}Z", name)]


def slurm_release(site: Site) -> str:
    try:
        return site.slurm.run("sinfo", "--version").split()[-1]
    except KubemeshError:
        return ""


def _put(store: Store, file: str, content: bytes) -> None:
    store.write(file, io.BytesIO(content), len(content))


def take(
    site: Site,
    shell: Shell,
    name: str,
    volumes: Mapping[str, tuple[contextlib.AbstractContextManager[Shell], str]],
    keys: list[Object],
    running: bool,
) -> Manifest:
    """`volumes` has, for each file, a pod and a folder in it. Only a backup that was read back whole gets its name.

    That of a stopped Slurm precedes a restore, which keeps the old homes where they are.
    """
    home = running and site.settings["sunk_backup_home"]
    store, record, partial = _store.of(site.settings, shell), site.slurm.record, f"{name}{PARTIAL}"
    store.make(partial)
    # Accounting first, so that the state knows every job that accounting does, and no job id is used twice.
    store.capture(shell, f"{partial}/{_data.ACCOUNTING}", _data.DUMP)
    time.sleep(_SAVE_DELAY if running else 0)
    for file, (opened, folder) in volumes.items():
        with opened as pod:
            # The controller replaces a file by renaming, so one can be missing for a moment.
            _wait.retry(functools.partial(store.capture, pod, f"{partial}/{file}", _data.PACK, folder))
    _put(store, f"{partial}/{_data.KEYS}", gzip.compress(json.dumps(keys).encode()))
    if home:
        store.capture(shell, f"{partial}/{_data.HOME}", _data.PACK_LIVE, "/home")
    files = [_data.ACCOUNTING, *volumes, _data.KEYS, *[_data.HOME] * home]
    manifest: Manifest = {
        "format": FORMAT,
        "backend": record["backend"],
        "cluster_name": record["cluster_name"],
        "slurm": slurm_release(site),
        "users": sorted(record["users"]),
        "accounting": record.get("accounting"),
        "files": {file: store.checked(f"{partial}/{file}") for file in files},
    }
    _put(store, f"{partial}/{MANIFEST}", json.dumps(manifest, indent=2).encode())
    store.rename(partial, name)
    return manifest


def lines(site: Site) -> list[str]:
    settings, keep = site.settings, site.settings["sunk_backup_keep"]
    where = settings["sunk_backup_mount"] or f"{settings['sunk_backup_dir']} on the controller"
    home = ", /home" if settings["sunk_backup_home"] else ""
    return [
        site.line,
        f"- save accounting, the controller's state{home} and the keys in {where}",
        *[f"- keep the newest {keep} backups"] * bool(keep),
    ]


def run(site: Site) -> tuple[str, list[str]]:
    """The backup's name, and what to tell the user."""
    settings, slurm, limit = site.settings, site.slurm, site.settings["sunk_copy_timeout"]
    if slurm.record.get("restoring") or slurm.record.get("moved_from"):
        raise KubemeshError("A restore, or a move of /home, is not finished. Finish it first.")
    found = _data.volumes(site)
    if _data.STATE not in found:
        raise KubemeshError(
            f"No controller pod in {slurm.namespace} has a volume for its state. Run playbooks/sunk.yml."
        )
    volumes = {
        file: (contextlib.nullcontext(Shell(site.api, slurm.ready_pod(own.role), limit)), own.path)
        for file, own in found.items()
    }
    cluster, job = slurm.record["cluster_name"], _data.job(site, _data_job.BACKUP)
    name = f"{cluster}-{now()}"
    with site.in_job(job) as shell:
        store = _store.of(settings, shell)
        for left in (left for left in store.names() if left.startswith(f"{cluster}-") and left.endswith(PARTIAL)):
            store.remove(left)
        manifest = take(site, shell, name, volumes, _data.keys(site), running=True)
        pruned = regular(store, cluster)[: -settings["sunk_backup_keep"] or 0]
        for old in pruned:
            store.remove(old)
    return name, [
        f"The backup {name} is in {store.folder}, and was verified. It holds Slurm's keys, so keep it secret.",
        *(f"  {file}: {entry['size']:,} bytes" for file, entry in manifest["files"].items()),
        *(f"Deleted {old}." for old in pruned),
    ]
