"""`gcloud filestore instances`."""

from __future__ import annotations

import json
from pathlib import Path

from .command import Call, Refused, command, named
from .state import PROJECT, Json

_FIELDS = {"ip-ranges": "ipRanges", "access-mode": "accessMode", "squash-mode": "squashMode"}
_FIELDS |= {"anon_uid": "anonUid", "anon_gid": "anonGid"}
_SMALLEST = {"BASIC_HDD": 1024, "BASIC_SSD": 2560, "ZONAL": 1024}


def _name(call: Call) -> str:
    return f"projects/{PROJECT}/locations/{call.zone()}/instances/{call.names[0]}"


def _present(call: Call) -> Json:
    return named(call.state["filestores"], _name(call), f"NOT_FOUND: Resource '{_name(call)}' was not found")


def _shares(call: Call, smallest: int) -> list[Json]:
    in_file = json.loads(Path(call.flags["flags-file"]).read_text()) if "flags-file" in call.flags else {}
    share: Json = in_file.get("--file-share") or call.pairs("file-share")
    size = share["capacity"].removesuffix("GB")
    if int(size) < smallest:
        raise Refused(f"Invalid value for [--file-share]: File share capacity must be at least {smallest}GB.")
    exports = [{_FIELDS[key]: value for key, value in each.items()} for each in share.get("nfs-export-options", [])]
    return [{"name": share["name"], "capacityGb": size, **({"nfsExportOptions": exports} if exports else {})}]


@command("filestore instances list", "file.instances.list", "location")
def listed(call: Call) -> object:
    return call.state["filestores"]


@command("filestore instances create", "file.instances.create", "location tier file-share flags-file network labels")
def create(call: Call) -> object:
    if _name(call) in [each["name"] for each in call.state["filestores"]]:
        raise Refused(f"ALREADY_EXISTS: Resource '{_name(call)}' already exists")
    tier = call.flags.get("tier", "BASIC_HDD")
    instance = {
        "name": _name(call),
        "state": "READY",
        "tier": tier,
        "fileShares": _shares(call, _SMALLEST[tier]),
        "networks": [{"network": call.pairs("network")["name"], "ipAddresses": ["198.18.4.2"]}],
        "labels": call.pairs("labels"),
    }
    call.state["filestores"].append(instance)
    return instance


@command("filestore instances update", "file.instances.update", "location file-share flags-file")
def update(call: Call) -> object:
    present = _present(call)
    share = present["fileShares"][0]
    share.update(_shares(call, int(share["capacityGb"]))[0])
    return present


@command("filestore instances delete", "file.instances.delete", "location")
def delete(call: Call) -> None:
    call.state["filestores"].remove(_present(call))
