"""`gcloud monitoring dashboards`. Two of them may have one title."""

from __future__ import annotations

import json
import re

from .command import Call, Refused, command, named
from .state import Json


def _config(call: Call) -> Json:
    board: Json = json.loads(call.required("config"))
    for key, value in board.get("labels", {}).items():
        if not (re.fullmatch(r"[a-z][a-z0-9_-]{0,62}", key) and re.fullmatch(r"[a-z0-9_-]{0,63}", value)):
            raise Refused(f"INVALID_ARGUMENT: Field labels has an invalid value of {key}: {value}.")
    if not board.get("displayName"):
        raise Refused("INVALID_ARGUMENT: Field displayName is required.")
    return board


def _present(call: Call) -> Json:
    return named(call.state["dashboards"], call.names[0], "NOT_FOUND: Requested entity was not found.")


@command("monitoring dashboards list", "monitoring.dashboards.list")
def listed(call: Call) -> object:
    return call.state["dashboards"]


@command("monitoring dashboards create", "monitoring.dashboards.create", "config")
def create(call: Call) -> object:
    serial = f"{len(call.state['calls']):08x}"
    call.state["dashboards"].append(_config(call) | {"name": f"projects/1234/dashboards/{serial}", "etag": serial})
    return call.state["dashboards"][-1]


@command("monitoring dashboards update", "monitoring.dashboards.update", "config")
def update(call: Call) -> object:
    present, board = _present(call), _config(call)
    if board.get("etag") != present["etag"]:
        raise Refused("ABORTED: The supplied etag is not up to date.")
    present.clear()
    present.update(board, name=call.names[0], etag=f"{len(call.state['calls']):08x}")
    return present


@command("monitoring dashboards delete", "monitoring.dashboards.delete")
def delete(call: Call) -> None:
    call.state["dashboards"].remove(_present(call))
