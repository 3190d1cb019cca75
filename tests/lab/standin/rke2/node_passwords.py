"""The Secrets that tie a node's name to the host that first used it."""

from __future__ import annotations

import hashlib
import secrets

from support.kube import SYSTEM, Kube, secret, secret_data


def path(node: str) -> str:
    return f"{SYSTEM}/secrets/{node}.node-password.rke2"


def _hash(password: str, salt: str) -> str:
    return f"$1:{salt}:{hashlib.sha256((salt + password).encode()).hexdigest()}"


def verify(kube: Kube, node: str, password: str) -> bool:
    """Registers the password if the name is free."""
    if existing := kube.find(path(node)):
        stored = secret_data(existing)["hash"]
        return stored == _hash(password, stored.split(":")[1])
    data = {"hash": _hash(password, secrets.token_hex(8))}
    item = secret(f"{node}.node-password.rke2", "kube-system", "rke2.cattle.io/node-password", data)
    kube.request("POST", f"{SYSTEM}/secrets", item | {"immutable": True})
    return True
