"""Slurm's view of its nodes. Upstream's operator asks slurmrestd; the stand-in runs scontrol with a token."""

from __future__ import annotations

import base64
import hmac
import json
import time
from pathlib import Path

from support.runtime import Json, run, write

from . import config

PREFIX = "slurm-operator: "
BUSY = {"ALLOCATED", "MIXED", "COMPLETING"}


def _encoded(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


def _token(key: bytes) -> str:
    claims = {"sun": "slurm", "iat": int(time.time()), "exp": int(time.time()) + 600}
    signed = ".".join(_encoded(json.dumps(part).encode()) for part in ({"alg": "HS256", "typ": "JWT"}, claims))
    return f"{signed}.{_encoded(hmac.digest(key, signed.encode(), 'sha256'))}"


class Control:
    def __init__(self, controller: Json, jwt_key: bytes) -> None:
        conf = Path("/tmp", controller["metadata"]["uid"], "slurm.conf")
        write(conf, "\n".join([*config.client_conf(controller), "MessageTimeout=2", ""]))
        self._command = ("timeout", "2", "env", f"SLURM_CONF={conf}", f"SLURM_JWT={_token(jwt_key)}", "scontrol")

    def nodes(self) -> dict[str, Json] | None:
        """None while the controller does not answer."""
        try:
            return {node["name"]: node for node in json.loads(run(*self._command, "--json", "show", "nodes"))["nodes"]}
        except OSError:
            return None

    def steer(self, node: Json, drain_because: str) -> None:
        """Drains or undrains a node, unless someone else gave its reason."""
        if bool(drain_because) != ("DRAIN" in node["state"]) and (node["reason"] or PREFIX).startswith(PREFIX):
            change = ("state=drain", f"reason={PREFIX}{drain_because}") if drain_because else ("state=undrain",)
            run(*self._command, "update", f"nodename={node['name']}", *change)

    def introduce(self, node: Json, pod: str) -> None:
        """As upstream, a node whose pod has a new name is set idle, which lifts anybody's drain."""
        if node["comment"] != (comment := json.dumps({"podName": pod})):
            idle = ["state=idle"] if node["comment"] else []
            run(*self._command, "update", f"nodename={node['name']}", f"comment={comment}", *idle)
