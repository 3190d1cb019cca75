"""Reading a server's tokens, and managing bootstrap tokens."""

from __future__ import annotations

import base64
import calendar
import os
import re
import secrets
import string
import time
from typing import Any

from .._base import _files, _wait
from .._base._errors import KubemeshError
from .._kube._kubectl import Kubectl
from . import _token

_TIME = "%Y-%m-%dT%H:%M:%SZ"
_UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86400}


def read(data_dir: str, kind: str, timeout: int, verify: bool) -> dict[str, Any]:
    """The server or agent token, once the server has written it."""
    paths = {"server": f"{data_dir}/server/token", "agent": f"{data_dir}/server/agent-token"}

    def look() -> str:
        return (_files.read(paths[kind]) or "").strip()

    text = _wait.poll(look, bool, timeout, interval=1)
    if not text:
        waited = f" after {timeout} s" if timeout else ""
        raise KubemeshError(
            f"{paths[kind]} is missing or empty{waited}. RKE2 writes it on a server's first start: "
            "run this on a server, and see `journalctl -u rke2-server`."
        )
    token = _token.parse(text)
    if verify and token.ca_hash != (actual := _server_ca_hash(data_dir)):
        raise KubemeshError(
            f"{paths[kind]} carries the CA hash {token.ca_hash or '(none)'}, but this server's CA hashes to {actual}, "
            "so no node could join safely with it. Restart rke2-server, which writes the file again."
        )
    shared = token.password == _token.password_of(_files.read(paths["server"]) or "")
    return {"token": text, "ca_hash": token.ca_hash, "is_server_token": shared}


def _server_ca_hash(data_dir: str) -> str:
    path = os.path.join(data_dir, "server/tls/server-ca.crt")
    bundle = _files.read(path)
    if bundle is None:
        raise KubemeshError(f"{path} is missing: run this on a server that has started.")
    return _token.ca_hash(bundle)


class BootstrapToken:
    """One bootstrap token. It is the Secret that `rke2 token create` makes, which would take the secret in argv."""

    def __init__(self, kubectl: Kubectl, data_dir: str, token_id: str) -> None:
        if not re.fullmatch("[a-z0-9]{6}", token_id):
            raise KubemeshError("id must be six lower-case letters or digits: the part of a token before the dot.")
        self.kubectl, self.data_dir, self.id = kubectl, data_dir, token_id
        self.name = f"bootstrap-token-{token_id}"

    def _stored(self) -> dict[str, str] | None:
        secret = self.kubectl.get(f"/api/v1/namespaces/kube-system/secrets/{self.name}")
        return secret and {key: base64.b64decode(value).decode() for key, value in secret.get("data", {}).items()}

    def delete(self, check_mode: bool) -> dict[str, Any]:
        exists = self._stored() is not None
        if exists and not check_mode:
            self.kubectl.run("delete", "secret", self.name, "--namespace=kube-system", "--ignore-not-found")
        return {"changed": exists, "id": self.id}

    def ensure(self, ttl: str, description: str | None, check_mode: bool) -> dict[str, Any]:
        """Create the token unless a live one has this id. An expired one is replaced."""
        lifetime = seconds(ttl)
        ca_hash = _server_ca_hash(self.data_dir)
        data = self._stored()
        if data is None or _expired(data):
            if check_mode:
                return {"changed": True, "id": self.id, "ca_hash": ca_hash}
            self.delete(check_mode=False)
            data, changed = self._create(lifetime, description), True
        else:
            changed = description is not None and data.get("description", "") != description
            if changed and not check_mode:
                self.kubectl.patch("secret", self.name, {"stringData": {"description": description}}, "kube-system")
        token = f"K10{ca_hash}::{self.id}.{data['token-secret']}"
        return {
            "changed": changed,
            "id": self.id,
            "token": token,
            "ca_hash": ca_hash,
            "expires": data.get("expiration"),
        }

    def _create(self, seconds: int, description: str | None) -> dict[str, str]:
        data = {
            "token-id": self.id,
            "token-secret": "".join(secrets.choice(string.ascii_lowercase + string.digits) for __ in range(16)),
            "usage-bootstrap-authentication": "true",
            "usage-bootstrap-signing": "true",
            "auth-extra-groups": "system:bootstrappers:rke2:default-node-token",
        }
        if seconds:
            data["expiration"] = time.strftime(_TIME, time.gmtime(time.time() + seconds))
        if description:
            data["description"] = description
        self.kubectl.create(
            {
                "apiVersion": "v1",
                "kind": "Secret",
                "type": "bootstrap.kubernetes.io/token",
                "metadata": {"name": self.name, "namespace": "kube-system"},
                "stringData": data,
            }
        )
        return data


def _expired(data: dict[str, str]) -> bool:
    return "expiration" in data and calendar.timegm(time.strptime(data["expiration"], _TIME)) <= time.time()


def seconds(ttl: str) -> int:
    if not re.fullmatch(r"0|(\d+[smhd])+", ttl):
        raise KubemeshError(f'ttl is "{ttl}". Use a duration such as 30m, 24h or 7d, or 0 for never.')
    return sum(int(count) * _UNITS[unit] for count, unit in re.findall(r"(\d+)([smhd])", ttl))
