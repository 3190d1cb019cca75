"""The stages of a key rotation, as the supervisor runs them. Only aescbc is played."""

from __future__ import annotations

import base64
import hashlib
import json
import os

from support.kube import NODES, ApiError, Kube
from support.runtime import Json, log, spawn, timestamp, write

from . import credentials
from .access import password_of
from .config import Config
from .etcd import Etcd

ANNOTATION = "rke2.io/encryption-config-hash"
# What each request needs before it.
_AFTER = {"prepare": ("start", "reencrypt_finished"), "rotate": ("prepare",), "reencrypt_active": ("rotate",)}


class Encryption:
    def __init__(self, config: Config, kube: Kube) -> None:
        self.config, self.kube = config, kube
        self.file, self.state = config.server / credentials.ENCRYPTION, config.server / credentials.ENCRYPTION_STATE

    def _keys(self) -> list[Json]:
        return list(json.loads(self.file.read_text())["resources"][0]["providers"][0]["aescbc"]["keys"])

    def _hash(self, stage: str) -> str:
        return f"{stage}-{hashlib.sha256(self.file.read_bytes()).hexdigest()}"

    def annotate(self, value: str = "") -> None:
        stored = self.state.read_text()
        self.kube.patch(
            f"{NODES}/{self.config.node_name}", {"metadata": {"annotations": {ANNOTATION: value or stored}}}
        )

    def status(self) -> Json:
        nodes = self.kube.items(f"{NODES}?labelSelector=node-role.kubernetes.io/control-plane=true")
        hashes = {node["metadata"]["name"]: node["metadata"].get("annotations", {}).get(ANNOTATION) for node in nodes}
        if not hashes.get(self.config.node_name):
            raise ApiError(500, f"missing annotation on node {self.config.node_name}")
        first, *others = (name for name in hashes if hashes[name])
        other = next((name for name in others if hashes[name] != hashes[first]), "")
        match = {"hasherror": f"hash does not match between {first} and {other}"} if other else {"hashmatch": True}
        active, *inactive = (f"AES-CBC {key['name']}" for key in self._keys())
        stage = hashes[self.config.node_name].partition("-")[0]
        return {"stage": stage, "activekey": active, "inactivekeys": inactive, "enable": True, **match}

    def advance(self, stage: str) -> bytes:
        status, keys = self.status(), self._keys()
        if "hasherror" in status or status["stage"] not in _AFTER[stage]:
            log(status.get("hasherror") or f"incorrect stage: {status['stage']} found on node", "error")
            raise ApiError(400, "secret-encrypt error ID 12345")
        if stage == "prepare":
            secret = base64.b64encode(os.urandom(32)).decode()
            self._save([*keys, {"name": f"aescbckey-{timestamp()}", "secret": secret}], stage)
        elif stage == "rotate":
            self._save([keys[-1], *keys[:-1]], stage)
        else:
            self.annotate(self._hash(stage))
            spawn(self._reencrypt)
        return b""

    def _reencrypt(self) -> None:
        """As upstream, it does not check that the API server has loaded the new key, and drops the old one."""
        for item in self.kube.items("/api/v1/secrets"):
            path = f"/api/v1/namespaces/{item['metadata']['namespace']}/secrets/{item['metadata']['name']}"
            try:
                self.kube.request("PUT", path, item)
            except ApiError as error:
                if error.status != 409:
                    raise
        self._save(self._keys()[:-1], "reencrypt_finished")

    def _save(self, keys: list[Json], stage: str) -> None:
        config = self.config
        credentials.write_encryption_keys(config, keys)
        write(self.state, self._hash(stage))
        self.annotate()
        password = password_of((config.server / "token").read_text().strip())
        sealed = credentials.seal(password, credentials.export_shared(config))
        Etcd(config).ctl("put", credentials.storage_key(password), stdin=sealed)
