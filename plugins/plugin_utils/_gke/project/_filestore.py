"""/home on Filestore. An export trusts root, and without options it is open to the whole network."""

from __future__ import annotations

import ipaddress

from ....module_utils._base._data import Object
from ....module_utils._gke._observe import filestore_name
from .._slurm import SHARE
from .._state import LABELS_FLAG, Plan, Project, is_ours, trouble

_COMMAND = ("filestore", "instances")
_FLAG_OF = {
    "ipRanges": "ip-ranges",
    "accessMode": "access-mode",
    "squashMode": "squash-mode",
    "anonUid": "anon_uid",
    "anonGid": "anon_gid",
}


def _export(ranges: list[str]) -> Object:
    """The nodes make each user's home as root."""
    return {"ipRanges": ranges, "accessMode": "READ_WRITE", "squashMode": "NO_ROOT_SQUASH"}


def _share(name: str, size: int, exports: list[Object]) -> Object:
    options = [{flag: export[key] for key, flag in _FLAG_OF.items() if key in export} for export in exports]
    return {
        "--file-share": {"name": name, "capacity": f"{size}GB", **({"nfs-export-options": options} if options else {})}
    }


def _clients(project: Project) -> list[str]:
    return list(dict.fromkeys([project.seen["node_range"], *project.settings["gke_filestore"]["clients"]]))


def plan(made: Plan, project: Project) -> None:
    settings, present = project.settings, project.seen.get("filestore")
    name, tier, size = filestore_name(settings.cluster), *(settings["gke_filestore"][k] for k in ("tier", "size_gb"))
    if not present:
        what = f"create the Filestore instance {name}: {size} GiB, {tier}, which only the nodes can mount"
        made.billed.append(f"{size} GiB of Filestore ({tier}), used or not")
        if "node_range" not in project.seen:
            made.add(what)
            return
        flags = (f"--location={settings.zone}", f"--tier={tier}", f"--network=name={project.cluster['network']}")
        share = _share(SHARE, size, [_export(_clients(project))])
        made.add(what, *_COMMAND, "create", name, *flags, LABELS_FLAG, flags_file=share)
    elif present["state"] in ("ERROR", "SUSPENDED"):
        made.refusals.append(f"The Filestore instance {name} is in state {present['state']}: {trouble(present)}.")
    elif present["tier"] != tier:
        made.refusals.append(
            f"gke_filestore has tier {tier}, and the instance {name} is {present['tier']}, which cannot change. "
            f"Set the tier to {present['tier']}."
        )
    elif "node_range" not in project.seen:
        made.add(f"let the new nodes mount the Filestore instance {name}")
    else:
        _update(made, project, present, size)


def _update(made: Plan, project: Project, present: Object, size: int) -> None:
    """Ranges are only ever added, since one that somebody has added by hand may be in use."""
    name, share, clients = filestore_name(project.settings.cluster), present["fileShares"][0], _clients(project)
    exports = [
        each for each in share.get("nfsExportOptions", []) if each.get("ipRanges", []) not in ([], ["0.0.0.0/0"])
    ]
    listed = [ipaddress.IPv4Network(each, strict=False) for export in exports for each in export["ipRanges"]]
    missing = [each for each in clients if not any(ipaddress.IPv4Network(each).subnet_of(own) for own in listed)]
    if not exports and not is_ours(present.get("labels")):
        made.notes.append(
            f"Every machine in the network can mount the Filestore instance {name}. This collection did "
            "not create it, so limit its export options yourself."
        )
        missing = []
    if others := [str(each) for each in listed if str(each) not in clients]:
        made.notes.append(
            f"{', '.join(others)} can mount {name} too. Remove that range from the export, "
            "or add it to gke_filestore's clients."
        )
    has, changes = int(share["capacityGb"]), []
    if has < size:
        changes.append(f"grow the Filestore instance {name} to {size} GiB")
        made.billed.append(f"{size - has} GiB more of Filestore")
    if missing:
        changes.append(
            f"{'also let' if exports else 'let only'} {', '.join(missing)} mount the Filestore instance {name}"
        )
    if changes:
        wanted = _share(share["name"], max(has, size), [*exports, _export(missing)] if missing else [])
        location = f"--location={project.settings.zone}"
        made.add(", and ".join(changes), *_COMMAND, "update", name, location, flags_file=wanted)
