"""What installing Flux means for a cluster as it is: the changes, or why there must be none."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator

from ...module_utils._base._data import Object
from ...module_utils._base._paths import OWNER_SELECTOR
from ...module_utils._kube._api import Api, Ref, collection, path_of, ref
from .._base._controller_tools import dotted, parse_version
from .._base._errors import require, some
from . import _changes, _git, _objects
from ._changes import Changes
from ._objects import CRD, CRD_API, ROOT_SOURCE, ROOT_SYNC, SYSTEM, applied_by, labels
from ._settings import Settings

# The object by whose labels Flux's own tools tell who installed it.
LANDMARK = Ref(CRD_API, CRD, "gitrepositories.source.toolkit.fluxcd.io")
OLDEST_KUBERNETES = (1, 33)


def plan(api: Api, settings: Settings, components: list[Object]) -> tuple[Changes, list[str]]:
    """The changes, and notes for the user."""
    notes = []
    if (kubernetes := parse_version(api.version())) < OLDEST_KUBERNETES:
        notes.append(f"Flux supports Kubernetes from {dotted(OLDEST_KUBERNETES)} on, and this is {dotted(kubernetes)}.")
    landmark, source, sync = (api.get(each.path) for each in (LANDMARK, ROOT_SOURCE, ROOT_SYNC))
    if owner := applied_by(landmark):
        # Two owners would undo each other's versions, for ever.
        return Changes(), [f"Flux is applied from Git here, by the Kustomization {owner}, and was left as it is."]
    problems = list(installer_problems(landmark, settings["flux_version"]))
    for wanted in (item for item in components if landmark and item["kind"] == CRD):
        problems += storage_problems(api.get(path_of(wanted)), wanted)
    if not settings["flux_allow_new_source"]:
        problems += source_problems(source, sync, settings)
    require(problems)
    objects = [*map(_objects.owned, components), *_objects.secrets(settings), *_objects.sync(settings)]
    names = set(map(ref, objects))
    # Only controllers are removed. A CRD would take its objects along, and a Secret may be the last copy of a key.
    running = api.items(collection("apps/v1", "Deployment", SYSTEM, f"{OWNER_SELECTOR},app.kubernetes.io/part-of=flux"))
    changes = _changes.plan(api, objects, [item for item in running if ref(item) not in names])
    if changes.left_to_git:
        notes.append(f"Applied from Git, and left as they are: {some(map(str, changes.left_to_git))}.")
    return changes, notes


def installer_problems(landmark: Object | None, version: str) -> Iterator[str]:
    manager = labels(landmark).get("app.kubernetes.io/managed-by", "flux")
    if manager != "flux" and not _objects.is_ours(landmark):
        yield f"Flux on this cluster is managed by {manager}. Keep to that and unset flux_git_url, or remove it first."
    running = labels(landmark).get("app.kubernetes.io/version", "")
    if parse_version(running)[:2] > parse_version(version)[:2]:
        yield f"The cluster runs Flux {running}, and {version} would be a downgrade. Set flux_version to {running}."


def storage_problems(live: Object | None, wanted: Object) -> Iterator[str]:
    known = {version["name"] for version in wanted["spec"]["versions"]}
    if gone := sorted(set((live or {}).get("status", {}).get("storedVersions") or []) - known):
        name = wanted["metadata"]["name"]
        yield f"{name} may hold objects stored as {', '.join(gone)}, which this Flux drops. Run `flux migrate` first."


def source_difference(source: Object | None, sync: Object | None, settings: Settings) -> str | None:
    """How what the cluster syncs differs from the settings, as the start of a sentence."""
    if not source or not sync:
        return None
    url, path = source["spec"]["url"], posixpath.normpath(sync["spec"].get("path", "").strip("/"))
    if _git.same_repository(url, settings["flux_git_url"]) and path == settings["flux_git_path"]:
        return None
    shown = url.rpartition("@")[2]  # another tool may have put a password there
    return f"The cluster syncs {path} of {shown}, not {settings['flux_git_path']} of {settings['flux_git_url']}"


def source_problems(source: Object | None, sync: Object | None, settings: Settings) -> Iterator[str]:
    entries = (sync or {}).get("status", {}).get("inventory", {}).get("entries")
    if not source or not sync or not entries or applied_by(sync):
        return
    otherwise = "or pass flux_allow_new_source=true."
    if difference := source_difference(source, sync, settings):
        yield (
            f"{difference}. Of its {len(entries)} objects, Flux would delete those that the new place lacks. "
            f"Correct flux_git_url or flux_git_path, {otherwise}"
        )
    # A secret that comes from the environment or a survey is easily left out.
    if source["spec"].get("secretRef") and not settings.credential:
        yield f"The cluster logs in to its repository, and would stop. Set flux_git_password, {otherwise}"
    if sync["spec"].get("decryption") and not settings["flux_sops_key"]:
        yield f"The cluster decrypts with SOPS, and would stop. Set flux_sops_key, {otherwise}"
