"""The storage class and the volumes' sizes. Once volumes exist, they decide, unless /home is told to move."""

from __future__ import annotations

import json

from ....module_utils._base._data import Object
from ....module_utils._slurm._record import Move, Storage
from ..._base._errors import some
from ..._base.kube._quantities import count
from ..settings import _profile
from ..settings._types import Settings
from ..values._charts import LOCAL_PATH
from ..values._design import HOME_CLAIM, home_class, of_home
from ..values._nodes import SERVER_LABEL, Node
from . import _guards
from ._guards import IN_CLUSTER
from ._observe import Observed
from ._stages import Plan

_DEFAULT = "storageclass.kubernetes.io/is-default-class"


def _first_class(settings: Settings, classes: dict[str, Object], problems: list[str]) -> str:
    defaults = [
        name for name, item in classes.items() if item["metadata"].get("annotations", {}).get(_DEFAULT) == "true"
    ]
    if not settings["sunk_storage_class"] and not defaults and len(classes) > 1:
        problems.append(f"None of the storage classes {some(classes)} is the default. Name one in sunk_storage_class.")
    return str(settings["sunk_storage_class"] or next(iter(defaults or classes), LOCAL_PATH))


def home_claim(home: str, storage: Storage) -> str:
    return home.removeprefix("the claim ") if home.startswith("the claim ") else of_home(HOME_CLAIM, storage)


def mounts(values: Object, claim: str) -> bool:
    """Whether the values of Slurm's chart name this claim."""
    return json.dumps(claim) in json.dumps(values, default=str)


def _in_use(seen: Observed) -> Move:
    """Where /home is. A move counts from the moment at which the chart has the new claim."""
    record, earlier = seen.record, seen.record.get("moved_from")
    if earlier and not mounts(seen.values.get("slurm", {}), home_claim(record["home"], record["storage"])):
        return earlier
    return {"home": record["home"], "storage": record["storage"], "begun": False}


def _place(home: str, storage: Storage) -> str:
    return f"{home} ({storage['sizes']['home']} of the class {home_class(storage)})" if home == IN_CLUSTER else home


def _on_servers(settings: Settings, nodes: list[Node]) -> bool:
    usable = [node for node in nodes if node.labels.get(SERVER_LABEL) == "true" and not node.taints]
    return bool(usable) and not settings["sunk_control_selector"]


def _changed(settings: Settings, seen: Observed, classes: dict[str, Object], plan: Plan) -> tuple[Storage, Move | None]:
    now, home = _in_use(seen), _guards.identity(settings)["home"]
    old = now["storage"]
    asked, has = settings["sunk_home_size"] or old["sizes"]["home"], old["sizes"]["home"]
    new: Storage = {**old, "sizes": {**old["sizes"], "home": asked if count(asked) != count(has) else has}}
    if (own_class := settings["sunk_home_storage_class"] or home_class(old)) != home_class(old):
        new["home_class"] = own_class
    why = ""
    if own_class != home_class(old) or (home != now["home"] and seen.installed):
        why = f"/home would change from {_place(now['home'], old)} to {_place(home, new)}, which leaves data behind"
    elif count(asked) < count(has):
        why = f'sunk_home_size is "{asked}", and the volume has {has}. A volume cannot shrink'
    elif count(asked) > count(has) and not classes.get(own_class, {}).get("allowVolumeExpansion"):
        why = f'sunk_home_size is "{asked}", and the volume has {has}. The class {own_class} cannot expand a volume'
    elif count(asked) > count(has) and own_class == LOCAL_PATH:
        plan.notes.append("local-path enforces no size, so /home gets no more room. See sunk_home_storage_class.")
    if not why:
        return new, None
    if not (settings["sunk_home_move"] and seen.installed):
        fix = "pass -e sunk_home_move=copy to move the files" if seen.installed else "move /home once Slurm runs"
        plan.refusals.append(f"{why}. Change it back, or {fix}.")
    recorded = seen.record["storage"]
    again = recorded != old and _place(seen.record["home"], recorded) == _place(home, new)
    new["home_generation"] = recorded.get("home_generation", 1) + (not again)
    new["home_on_servers"] = _on_servers(settings, seen.nodes)
    return new, {**now, "begun": now["begun"] and again}


def _check_claims(settings: Settings, seen: Observed, problems: list[str]) -> None:
    namespace = settings["sunk_namespace"]
    named = [
        (f'sunk_mounts entry "{m["path"]}" has the claim', m.get("claim"), m.get("read_only"))
        for m in settings["sunk_mounts"]
    ]
    for about, name, read_only in [("sunk_home_claim is", settings["sunk_home_claim"], False), *named]:
        claim = seen.get(f"/api/v1/namespaces/{namespace}/persistentvolumeclaims/{name}") if name else None
        shared = {"ReadWriteMany", *(["ReadOnlyMany"] if read_only else [])}
        if name and (claim is None or shared.isdisjoint(claim["spec"]["accessModes"])):
            what = "is not ReadWriteMany" if claim else f"does not exist in the namespace {namespace}"
            problems.append(f'{about} "{name}", which {what}. Create a ReadWriteMany claim there.')


def decide(settings: Settings, seen: Observed, plan: Plan) -> tuple[Storage, Move | None]:
    """With it, where /home is to be moved from."""
    classes, problems = {item["metadata"]["name"]: item for item in seen.storage_classes}, plan.refusals
    asked, home, move = settings["sunk_storage_class"], settings["sunk_home_size"], None
    if "storage" in seen.record and seen.record["namespace"] == settings["sunk_namespace"]:
        storage, move = _changed(settings, seen, classes, plan)
        if asked and asked != storage["class"]:
            problems.append(
                f'sunk_storage_class is "{asked}", and Slurm\'s volumes are of the class "{storage["class"]}". '
                "A volume cannot change its class. Remove the variable. For /home alone, set sunk_home_storage_class."
            )
    else:
        sizes = _profile.volumes(settings["sunk_profile"], settings["platform"]["cloud_balancer"])
        storage = {
            "class": _first_class(settings, classes, problems),
            "sizes": {**sizes, **({"home": home} if home else {})},
            "profile": settings["sunk_profile"],
            "home_on_servers": _on_servers(settings, seen.nodes),
        }
        if own := settings["sunk_home_storage_class"]:
            storage["home_class"] = own
    for variable, own in {
        "sunk_storage_class": storage["class"],
        "sunk_home_storage_class": storage.get("home_class"),
    }.items():
        if own and own not in (*classes, LOCAL_PATH):
            problems.append(
                f'The storage class "{own}" does not exist; the cluster has {some(classes) or "none"}. '
                f"Create it, or set {variable} to one of those or to {LOCAL_PATH}, which is then installed."
            )
    _check_claims(settings, seen, problems)
    return storage, move
