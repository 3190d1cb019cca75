"""Whether new settings would move a working sync, and so make Flux delete what it has applied."""

from __future__ import annotations

import posixpath
from collections.abc import Iterable, Iterator

from ...module_utils._base._data import Object
from ...module_utils._kube._api import Api, collection
from . import _git
from ._objects import KUSTOMIZE_API, ROOT_SOURCE, SYSTEM
from ._settings import Settings

# Each of these wins over the branch, and the earlier over the later.
PINS = ("commit", "name", "semver", "tag")


def pins(source: Object | None) -> list[str]:
    return [key for key in PINS if ((source or {}).get("spec", {}).get("ref") or {}).get(key)]


def _follows(source: Object) -> str:
    written = source["spec"].get("ref") or {}
    key = next(iter(pins(source)), "branch")
    return f"{key} {written.get(key) or 'master'}"  # Flux's default


def difference(source: Object | None, sync: Object | None, settings: Settings) -> str | None:
    """How what the cluster syncs differs from the settings, as the start of a sentence."""
    if not source:
        return None
    url, path, branch = settings["flux_git_url"], settings["flux_git_path"], f"branch {settings['flux_git_branch']}"
    live_url = source["spec"]["url"]
    live_path = posixpath.normpath(sync["spec"].get("path", "").strip("/")) if sync else path
    if _git.same_repository(live_url, url) and (live_path, _follows(source)) == (path, branch):
        return None
    shown = live_url.rpartition("@")[2]  # another tool may have put a password there
    return f"The cluster syncs {live_path} of {shown} ({_follows(source)}), not {path} of {url} ({branch})"


def inventory(sync: Object | None) -> list[Object]:
    """What a Kustomization has applied."""
    return ((sync or {}).get("status", {}).get("inventory") or {}).get("entries") or []


def readers(api: Api) -> list[Object]:
    """The Kustomizations that read the cluster's GitRepository."""

    def source_of(item: Object) -> tuple[str, str, str]:
        named = item["spec"]["sourceRef"]
        return named["kind"], named["name"], named.get("namespace") or item["metadata"]["namespace"]

    listed = api.items(collection(KUSTOMIZE_API, "Kustomization"))
    return [item for item in listed if source_of(item) == (ROOT_SOURCE.kind, SYSTEM, SYSTEM)]


def move(source: Object | None, sync: Object | None, settings: Settings, others: Iterable[Object]) -> str | None:
    """The sentences for a move that could delete something. `others` are the readers of the source."""
    applied = {entry.get("id") for item in (sync, *others) for entry in inventory(item)}
    if applied and (found := difference(source, sync, settings)):
        return f"{found}. Of its {len(applied)} objects, Flux would delete those that the new source lacks."
    return None


def problems(
    source: Object | None, sync: Object | None, settings: Settings, others: Iterable[Object] = ()
) -> Iterator[str]:
    otherwise = "or pass flux_allow_new_source=true."
    if found := move(source, sync, settings, others):
        yield f"{found} Correct flux_git_url, flux_git_branch or flux_git_path, {otherwise}"
    if not source or not sync or not inventory(sync):
        return
    # A secret that comes from the environment or a survey is easily left out.
    if source["spec"].get("secretRef") and not settings.credential:
        yield f"Flux logs in to its repository, and would lose that login. Set flux_git_password, {otherwise}"
    if sync["spec"].get("decryption") and not settings["flux_sops_key"]:
        yield f"Flux decrypts with SOPS, and would lose its key. Set flux_sops_key, {otherwise}"
