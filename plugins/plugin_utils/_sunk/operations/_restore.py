"""sunk_restore.yml: checking a backup, and loading it into a stopped Slurm. The role's own run then starts Slurm."""

from __future__ import annotations

import contextlib
import gzip
import json
import secrets
from collections.abc import Iterator
from dataclasses import replace

from ....module_utils._base import _wait
from ....module_utils._base._errors import KubemeshError
from ....module_utils._kube._api import path_of, title
from ....module_utils._slurm._record import Record, Restore
from ....module_utils._slurm._slurm import role_of
from ..._base._controller_tools import parse_version
from ..._base._errors import require, some
from ..._base.kube._helm import Helm
from ..plan import _observe, _plan, _removal
from ..plan._observe import Observed
from ..plan._stages import DRAIN_ALL, Plan
from ..run import _fetch, _steps
from ..run._shell import Shell
from ..settings import _variables
from ..settings._types import Settings
from ..values import _data_job
from . import _backup, _data, _store
from ._backup import Manifest
from ._site import Site
from ._store import Store


@contextlib.contextmanager
def _reading(site: Site, check_mode: bool) -> Iterator[Store]:
    """Check mode may start no pod, so there the login pod reads a mount."""
    settings, limit = site.settings, site.settings["sunk_copy_timeout"]
    if not settings["sunk_backup_mount"]:
        yield _store.OnController(settings["sunk_backup_dir"])
    elif check_mode:
        yield _store.of(settings, Shell(site.api, site.slurm.ready_pod("login"), limit))
    else:
        with site.in_job(_data.job(site, _data_job.RESTORE)) as shell:
            yield _store.of(settings, shell)


def _manifest(store: Store, name: str) -> Manifest:
    try:
        manifest: Manifest = json.loads(store.read(f"{name}/{_backup.MANIFEST}"))
        if manifest["format"] > _backup.FORMAT:
            raise KubemeshError("it is from a newer release of the collection, which you need to upgrade to")
        if lacking := Manifest.__required_keys__ - manifest.keys():
            raise KeyError(*lacking)
    except (OSError, ValueError, KeyError, TypeError, KubemeshError) as error:
        raise KubemeshError(f"{store.folder}/{name}/{_backup.MANIFEST} cannot be used: {error}") from None
    return manifest


def _wanted_files(site: Site, manifest: Manifest) -> list[str]:
    return [file for file in manifest["files"] if file != _data.HOME or site.settings["sunk_backup_home"]]


def misfits(manifest: Manifest, record: Record, release: str) -> Iterator[str]:
    for key, variable in (("backend", "sunk_backend"), ("cluster_name", "sunk_cluster_name")):
        if (own := dict(manifest)[key]) != dict(record)[key]:
            yield (
                f'The backup has the {variable} "{own}", and this Slurm has "{dict(record)[key]}". '
                "Install Slurm with the backup's value."
            )
    if release and parse_version(manifest["slurm"])[:2] > parse_version(release)[:2]:
        yield f"The backup is from Slurm {manifest['slurm']}, which {release} cannot read. Raise sunk_chart_version."
    if record.get("moved_from"):
        yield "A move of /home is not finished. Run playbooks/sunk.yml first."


def damage(store: Store, name: str, manifest: Manifest, files: list[str]) -> Iterator[str]:
    for file in files:
        try:
            cause = "" if store.checked(f"{name}/{file}") == manifest["files"][file] else "its checksum has changed"
        except (OSError, KubemeshError) as error:
            cause = str(error)
        if cause:
            yield f"{store.folder}/{name}/{file} is damaged: {cause}. Use another copy, or another backup."


def restart(settings: Settings, seen: Observed) -> Plan:
    """The plan that will start Slurm again, once the restore has uninstalled its release."""
    stopped = replace(
        seen,
        record={**seen.record, "unfinished": True},
        releases=[each for each in seen.releases if each != seen.own_release("slurm")],
        values={key: own for key, own in seen.values.items() if key != "slurm"},
        busy_partitions=set(),
    )
    return _plan.make(settings, stopped, None, secrets.token_hex(24))


def _require_restart(site: Site) -> None:
    """Whatever would refuse that plan has to refuse now, while Slurm still runs."""
    seen = _observe.observe(site.api, Helm(**_variables.access_of(site.settings)))
    plan = restart(site.asked, seen)
    problems = plan.refusals or _fetch.Charts(site.asked).try_out(plan.steps, seen.version, seen.apis)
    require(f"Slurm could not be started again after the restore. {problem}" for problem in problems)


def check(site: Site, check_mode: bool) -> tuple[str, list[str]]:
    """The backup's name and the plan, or a refusal."""
    settings, record = site.settings, site.slurm.record
    cluster, asked, begun = record["cluster_name"], settings["sunk_restore_backup"], record.get("restoring")
    with _reading(site, check_mode) as store:
        names = [name for name in store.names() if not name.endswith(_backup.PARTIAL)]
        name = next(reversed(_backup.regular(store, cluster)), "") if asked == "latest" else asked or ""
        if name not in names:
            known = f"it has {some(reversed(names), 8)}" if names else "it has no backup"
            about = f'is "{asked}", which is not in' if asked else "is not set. Name a backup in"
            require([f"sunk_restore_backup {about} {store.folder}: {known}."])
        if settings["sunk_confirm"] != cluster:
            require(
                [
                    f"This replaces Slurm's jobs, accounting and homes with {name}. "
                    f"To go on, pass -e sunk_confirm={cluster}."
                ]
            )
        manifest = _manifest(store, name)
        files = _wanted_files(site, manifest)
        require([*misfits(manifest, record, _backup.slurm_release(site)), *damage(store, name, manifest, files)])
        if not begun:  # or else Slurm is down, and no playbook starts it until the backup is loaded
            _require_restart(site)
        if not check_mode:  # for the backup of what is replaced
            store.make(probe := f"{cluster}-{_backup.now()}{_backup.PARTIAL}")
            store.remove(probe)
    homes = [f"- restore the homes, and keep those that they replace in /home/{_data.SET_ASIDE}*"] * (
        _data.HOME in files
    )
    return name, [
        site.line,
        f"The backup {name} in {store.folder} is intact.",
        f"- {DRAIN_ALL}",
        "- stop Slurm, which ends every SSH session",
        *(
            []
            if begun and begun["saved"]
            else [f"- back up the current accounting, state and keys as {cluster}-before-restore-*"]
        ),
        "- load accounting, the controller's state and the keys",
        *homes,
        "- start Slurm, and apply the inventory's settings",
    ]


class Loading:
    def __init__(self, site: Site, name: str) -> None:
        self.site, self.name, self.runner = site, name, _steps.Runner(_steps.target(site.settings))
        self.notes: list[str] = []

    def _note(self, restore: Restore) -> None:
        self.runner.update_record({"restoring": restore})

    def _on(self, claim: str) -> contextlib.AbstractContextManager[Shell]:
        return self.site.in_job(_data.volume_job(self.site, claim))

    def _stop(self, restore: Restore) -> None:
        site = self.site
        seen = _observe.observe(site.api, Helm(**_variables.access_of(site.settings)))
        drain, *rest = _removal.stopping(seen.record, _removal.data_of(seen, site.api.items))
        if seen.own_release("slurm"):
            self.runner.run(drain)
        self._note(restore)
        for step in rest if seen.own_release("slurm") else []:
            self.runner.run(step)

        def running() -> list[str]:
            pods = site.api.items(site.path("pods"))
            return [
                title(pod) for pod in pods if role_of(pod) or pod["metadata"]["name"].startswith("slurm-accounting")
            ]

        if left := _wait.until_clear(running, self.runner.timeout, 1):
            raise KubemeshError(f"the pods {some(left)} have not stopped after {self.runner.timeout} s.")

    def run(self) -> None:
        site, record = self.site, self.site.slurm.record
        begun, keys = record.get("restoring"), _data.keys(site)
        restore: Restore = {
            "backup": self.name,
            "claims": begun["claims"] if begun else _data.claims(site),
            "saved": bool(begun and begun["saved"]),
        }
        if _data.STATE not in restore["claims"]:
            raise KubemeshError(
                f"No controller pod in {site.slurm.namespace} has a volume for its state. Run playbooks/sunk.yml."
            )
        job = _data.job(site, _data_job.RESTORE)
        self._stop(restore)
        with site.in_job(job) as shell:
            if not restore["saved"]:
                saved = f"{record['cluster_name']}-before-restore-{_backup.now()}"
                volumes = {file: (self._on(claim), _data.VOLUME_FOLDER) for file, claim in restore["claims"].items()}
                _backup.take(site, shell, saved, volumes, keys, running=False)
                self._note({**restore, "saved": True})
                self.notes.append(f"The accounting, state and keys from before are in the backup {saved}.")
            manifest = self._load(shell, restore)
        # What the inventory has dropped since the backup is in accounting again, and the next run removes it.
        undone = manifest["accounting"] or {}
        leaving = sorted({*record["leaving"], *manifest["users"]} - record["users"].keys())
        ours = {
            **record.get("accounting", {}),
            **{key: own for key, own in undone.items() if key in record.get("accounting", {})},
        }
        retired = {**record.get("retired", {}), **{key: own for key, own in undone.items() if key not in ours}}
        self.runner.update_record(
            {"restoring": None, "unfinished": True, "leaving": leaving, "accounting": ours, "retired": retired}
        )

    def _load(self, shell: Shell, restore: Restore) -> Manifest:
        site, store = self.site, _store.of(self.site.settings, shell)
        manifest = _manifest(store, self.name)
        files = _wanted_files(site, manifest)
        store.feed(shell, f"{self.name}/{_data.ACCOUNTING}", _data.LOAD)
        for file in restore["claims"].keys() & files:
            with self._on(restore["claims"][file]) as pod:
                store.feed(pod, f"{self.name}/{file}", _data.REPLACE, _data.VOLUME_FOLDER)
        for secret in json.loads(gzip.decompress(store.read(f"{self.name}/{_data.KEYS}"))):
            secret["metadata"]["namespace"] = site.slurm.namespace
            if "meta.helm.sh/release-namespace" in (secret["metadata"]["annotations"] or {}):
                secret["metadata"]["annotations"]["meta.helm.sh/release-namespace"] = site.slurm.namespace
            site.api.delete(path_of(secret))  # it may be immutable
            site.api.apply(secret)
        if _data.HOME in files:
            aside = f"{_data.SET_ASIDE}{_backup.now()}"
            store.feed(shell, f"{self.name}/{_data.HOME}", _data.RESTORE_HOMES, aside)
            self.notes.append(f"The homes from before are in /home/{aside}. Delete that folder once no user needs it.")
        return manifest
