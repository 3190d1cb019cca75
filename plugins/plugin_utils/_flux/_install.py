"""What installing Flux means for a cluster as it is: the changes, or why there must be none."""

from __future__ import annotations

from collections.abc import Iterator

from ...module_utils._base._data import Object
from ...module_utils._base._paths import OWNER_SELECTOR
from ...module_utils._kube._api import Api, Ref, collection, path_of, ref
from .._base._controller_tools import dotted, parse_version
from .._base._errors import require, some
from . import _changes, _objects, _source
from ._changes import Changes
from ._objects import CRD, CRD_API, KUSTOMIZE_API, ROOT_SOURCE, ROOT_SYNC, SYSTEM, applied_by, labels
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

    def owner_of(item: Object | None) -> str | None:
        return None if settings["flux_take_over"] and _is_orphan(api, item) else applied_by(item)

    in_git = owner_of(landmark)
    if in_git and not applies_itself(landmark):
        # Two owners would undo each other's versions, for ever.
        return Changes(), list(_left_alone(api, landmark))
    problems = [] if in_git else list(upgrade_problems(api, landmark, settings["flux_version"], components))
    if not settings["flux_allow_new_source"] and not owner_of(sync):
        problems += _source.problems(source, sync, settings, _source.readers(api))
    require(problems)
    objects, running = [*_objects.secrets(settings), *_objects.sync(settings)], []
    if in_git:
        notes += _left_alone(api, landmark)
    else:
        objects = [*map(_objects.owned, components), *objects]
        # Only controllers are removed. A CRD would take its objects along, and a Secret may be the last copy of a key.
        selector = f"{OWNER_SELECTOR},app.kubernetes.io/part-of=flux"
        running = api.items(collection("apps/v1", "Deployment", SYSTEM, selector))
    names = set(map(ref, objects))
    changes = _changes.plan(api, objects, [item for item in running if ref(item) not in names], owner_of)
    if (pins := _source.pins(source)) and not owner_of(source):
        changes.patch.append({**ROOT_SOURCE.stub, "spec": {"ref": dict.fromkeys(pins)}})
    if changes.left_to_git:
        notes.append(
            f"Flux manages these from Git, so this run leaves them alone: {some(map(str, changes.left_to_git))}."
        )
    return changes, notes


def applies_itself(landmark: Object | None) -> bool:
    """Whether Flux comes from the file that flux_in_git puts into the cluster's own folder."""
    return _objects.is_ours(landmark) and applied_by(landmark) == f"{SYSTEM}/{SYSTEM}"


def _is_orphan(api: Api, item: Object | None) -> bool:
    """Whether its labels name a Kustomization that this cluster lacks, or that has let go of it."""
    if not item or not (owner := applied_by(item)):
        return False
    (place, name), target = owner.split("/"), ref(item)
    group = target.api_version.rpartition("/")[0]
    entry = "_".join((target.namespace or "", target.name.replace(":", "__"), group, target.kind))
    sync = api.get(Ref(KUSTOMIZE_API, "Kustomization", name, place).path)
    return entry not in [each["id"] for each in _source.inventory(sync)]


def _left_alone(api: Api, landmark: Object | None) -> Iterator[str]:
    yield f"Flux is applied from Git here, by the Kustomization {applied_by(landmark)}, and was left as it is."
    if _is_orphan(api, landmark):
        yield (
            "Nothing on this cluster applies Flux. If a management cluster does not either, as after a tenant was "
            "detached, pass flux_take_over=true to manage it from here."
        )
    elif applies_itself(landmark):
        running = labels(landmark).get("app.kubernetes.io/version")
        yield f"This is Flux {running}. To change that, set flux_version, run playbooks/tenants.yml and merge."


def upgrade_problems(api: Api, landmark: Object | None, version: str, components: list[Object]) -> Iterator[str]:
    """Why these components must not be applied over the Flux that the cluster has."""
    yield from installer_problems(landmark, version)
    for wanted in (item for item in components if landmark and item["kind"] == CRD):
        yield from storage_problems(api.get(path_of(wanted)), wanted)


def installer_problems(landmark: Object | None, version: str) -> Iterator[str]:
    manager = labels(landmark).get("app.kubernetes.io/managed-by", "flux")
    if manager != "flux" and not _objects.is_ours(landmark):
        yield f"Flux on this cluster is managed by {manager}. Go on using that tool, or remove its Flux first."
    running = labels(landmark).get("app.kubernetes.io/version", "")
    if parse_version(running)[:2] > parse_version(version)[:2]:
        yield f"The cluster runs Flux {running}, and {version} would be a downgrade. Set flux_version to {running}."


def storage_problems(live: Object | None, wanted: Object) -> Iterator[str]:
    known = {version["name"] for version in wanted["spec"]["versions"]}
    if gone := sorted(set((live or {}).get("status", {}).get("storedVersions") or []) - known):
        name = wanted["metadata"]["name"]
        yield f"{name} may hold objects stored as {', '.join(gone)}, which this Flux drops. Run `flux migrate` first."
