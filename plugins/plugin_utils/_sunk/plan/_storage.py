"""The storage class and the volumes' sizes. Once volumes exist, they decide."""

from __future__ import annotations

from ....module_utils._base._data import Object
from ....module_utils._slurm._record import Storage
from ..._base._errors import some
from ..._base.kube._quantities import count
from ..settings import _profile
from ..settings._types import Settings
from ..values._charts import LOCAL_PATH
from ._observe import Observed

_DEFAULT = "storageclass.kubernetes.io/is-default-class"


def _first_class(settings: Settings, classes: dict[str, Object], problems: list[str]) -> str:
    defaults = [
        name for name, item in classes.items() if item["metadata"].get("annotations", {}).get(_DEFAULT) == "true"
    ]
    if not settings["sunk_storage_class"] and not defaults and len(classes) > 1:
        problems.append(f"None of the storage classes {some(classes)} is the default. Name one in sunk_storage_class.")
    return str(settings["sunk_storage_class"] or next(iter(defaults or classes), LOCAL_PATH))


def _home_size(asked: str | None, storage: Storage, storage_class: Object, problems: list[str]) -> str:
    has: str = storage["sizes"]["home"]
    if not asked or count(asked) == count(has):
        return has
    if count(asked) < count(has) or not storage_class.get("allowVolumeExpansion"):
        why = "A volume cannot shrink" if count(asked) < count(has) else f"The class {storage['class']} cannot grow it"
        problems.append(f'sunk_home_size is "{asked}", and the volume has {has}. {why}. Set it to {has}.')
    return asked


def decide(settings: Settings, seen: Observed, problems: list[str]) -> Storage:
    classes = {item["metadata"]["name"]: item for item in seen.storage_classes}
    asked, home, namespace = settings["sunk_storage_class"], settings["sunk_home_size"], settings["sunk_namespace"]
    storage = seen.record.get("storage") if seen.record.get("namespace") == namespace else None
    if storage:
        if asked and asked != storage["class"]:
            problems.append(
                f'sunk_storage_class is "{asked}", and Slurm\'s volumes are of the class "{storage["class"]}". '
                "A volume cannot move. Remove the variable."
            )
        size = _home_size(home, storage, classes.get(storage["class"], {}), problems)
        storage = {**storage, "sizes": {**storage["sizes"], "home": size}}
    else:
        sizes = {**_profile.volumes(settings["sunk_profile"]), **({"home": home} if home else {})}
        storage = {
            "class": _first_class(settings, classes, problems),
            "sizes": sizes,
            "profile": settings["sunk_profile"],
        }
    if storage["class"] not in (*classes, LOCAL_PATH):
        problems.append(
            f'The storage class "{storage["class"]}" does not exist; the cluster has {some(classes) or "none"}. '
            f"Create it, or set sunk_storage_class to one of those or to {LOCAL_PATH}, which is then installed."
        )
    if name := settings["sunk_home_claim"]:
        claim = seen.get(f"/api/v1/namespaces/{namespace}/persistentvolumeclaims/{name}")
        if claim is None or "ReadWriteMany" not in claim["spec"]["accessModes"]:
            what = "is not ReadWriteMany" if claim else f"does not exist in the namespace {namespace}"
            problems.append(f'sunk_home_claim is "{name}", which {what}. Create a ReadWriteMany claim there.')
    return storage
