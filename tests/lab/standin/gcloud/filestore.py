"""`gcloud filestore instances`."""

from __future__ import annotations

from .command import Call, Refused, command, named
from .state import PROJECT, Json

_SMALLEST = {"BASIC_HDD": 1024, "BASIC_SSD": 2560, "ZONAL": 1024}


def _name(call: Call) -> str:
    return f"projects/{PROJECT}/locations/{call.zone()}/instances/{call.names[0]}"


def _present(call: Call) -> Json:
    return named(call.state["filestores"], _name(call), f"NOT_FOUND: Resource '{_name(call)}' was not found")


def _shares(call: Call, smallest: int) -> list[Json]:
    share = call.pairs("file-share")
    size = share["capacity"].removesuffix("GB")
    if int(size) < smallest:
        raise Refused(f"Invalid value for [--file-share]: File share capacity must be at least {smallest}GB.")
    return [{"name": share["name"], "capacityGb": size}]


@command("filestore instances list", "file.instances.list", "location")
def listed(call: Call) -> object:
    return call.state["filestores"]


@command("filestore instances create", "file.instances.create", "location tier file-share network labels")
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


@command("filestore instances update", "file.instances.update", "location file-share")
def update(call: Call) -> object:
    present = _present(call)
    present["fileShares"] = _shares(call, int(present["fileShares"][0]["capacityGb"]))
    return present


@command("filestore instances delete", "file.instances.delete", "location")
def delete(call: Call) -> None:
    call.state["filestores"].remove(_present(call))
