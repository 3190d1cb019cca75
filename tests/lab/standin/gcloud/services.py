"""`gcloud config` and `gcloud services`."""

from __future__ import annotations

from .command import Call, Refused, command

_BILLED = ("compute.googleapis.com", "container.googleapis.com", "file.googleapis.com")


@command("config list", "")
def config(call: Call) -> object:
    return call.state["config"]


@command("services list", "serviceusage.services.list", "enabled")
def listed(call: Call) -> object:
    return [
        {"name": f"projects/1234/services/{api}", "config": {"name": api}, "state": "ENABLED"}
        for api in call.state["apis"]
    ]


@command("services enable", "serviceusage.services.enable")
def enable(call: Call) -> None:
    if not call.state["billing"] and (billed := [api for api in call.names if api in _BILLED]):
        raise Refused(
            "FAILED_PRECONDITION: Billing account for project '1234' is not found. Billing must be enabled for "
            f"activation of service(s) '{','.join(billed)}' to proceed."
        )
    call.state["apis"] = sorted({*call.state["apis"], *call.names})
