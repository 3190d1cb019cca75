"""`rke2 token`."""

from __future__ import annotations

import json
import secrets
import string
import time
from datetime import datetime

from support.kube import SYSTEM, Kube, secret, secret_data
from support.runtime import Fatal, Json, timestamp

from .access import BOOTSTRAP_TOKEN, LOCAL_SUPERVISOR, Supervisor, Token, full_token
from .config import Config, seconds

SECRET_TYPE = "bootstrap.kubernetes.io/token"


def _generate() -> str:
    return ".".join("".join(secrets.choice(string.ascii_lowercase + string.digits) for _ in range(n)) for n in (6, 16))


def _kube(config: Config) -> Kube:
    return Kube.local(config.tls / "server-ca.crt", config.tls / "client-admin")


def _create(config: Config, token: str) -> None:
    if not BOOTSTRAP_TOKEN.fullmatch(token):
        raise Fatal(f'the bootstrap token "{token}" was not of the form "{BOOTSTRAP_TOKEN.pattern}"')
    kube, name = _kube(config), f"bootstrap-token-{token[:6]}"
    if kube.find(f"{SYSTEM}/secrets/{name}"):
        raise Fatal(f'a token with id "{token[:6]}" already exists')
    groups = config.each("groups") or ["system:bootstrappers:rke2:default-node-token"]
    data = {"token-id": token[:6], "token-secret": token[7:], "auth-extra-groups": ",".join(groups)}
    data |= {f"usage-bootstrap-{usage}": "true" for usage in config.each("usages") or ["signing", "authentication"]}
    if ttl := seconds(config.text("ttl", "24h")):
        data["expiration"] = timestamp(time.time() + ttl)
    if description := config.text("description"):
        data["description"] = description
    kube.request("POST", f"{SYSTEM}/secrets", secret(name, "kube-system", SECRET_TYPE, data))
    print(full_token(config.tls / "server-ca.crt", token))


def _describe(data: dict[str, str]) -> Json:
    entry = {
        "token": f"{data['token-id']}.{data['token-secret']}",
        "description": data.get("description"),
        "expires": data.get("expiration"),
        "usages": sorted(key.removeprefix("usage-bootstrap-") for key in data if key.startswith("usage-bootstrap-")),
        "groups": data.get("auth-extra-groups", "").split(","),
    }
    return {key: value for key, value in entry.items() if value}


def _list(config: Config) -> None:
    items = _kube(config).items(f"{SYSTEM}/secrets?fieldSelector=type={SECRET_TYPE}")
    tokens = [_describe(secret_data(item)) for item in items]
    if config.text("output") == "json":
        print(json.dumps(tokens, indent=2))
        return
    print("TOKEN   TTL   EXPIRES   USAGES   DESCRIPTION   EXTRA GROUPS")
    for token in tokens:
        expires = token.get("expires")
        ttl = f"{(datetime.fromisoformat(expires).timestamp() - time.time()) // 3600:.0f}h" if expires else "<forever>"
        columns = [token["token"][:6], ttl, expires or "<never>", ",".join(token["usages"])]
        print(*columns, token.get("description", "<none>"), ",".join(token["groups"]), sep="   ")


def _delete(config: Config, identifiers: list[str]) -> None:
    if not identifiers:
        raise Fatal("missing argument; 'token delete' is missing token")
    for identifier in identifiers:
        if not _kube(config).delete(f"{SYSTEM}/secrets/bootstrap-token-{identifier}"):
            raise Fatal(f'failed to delete bootstrap token "{identifier}": secrets not found')
        print(f'bootstrap token "{identifier}" deleted')


def _rotate(config: Config) -> None:
    print(
        "WARNING: Recommended to keep a record of the old token. If restoring from a snapshot, you must use the "
        "token associated with that snapshot."
    )
    token = Token.parse(config.text("token") or (config.server / "token").read_text().strip())
    server = Supervisor(config.text("server", LOCAL_SUPERVISOR), token, "server")
    server.request("/v1-rke2/token", "PUT", {"newToken": config.text("new-token")})
    print("Token rotated, restart rke2 nodes with new token")


def run(config: Config, operands: list[str]) -> None:
    match operands:
        case ["generate"]:
            print(_generate())
        case ["create", *token]:
            _create(config, token[0] if token else _generate())
        case ["list"]:
            _list(config)
        case ["delete", *identifiers]:
            _delete(config, identifiers)
        case ["rotate"]:
            _rotate(config)
        case _:
            raise Fatal("usage: rke2 token create|delete|generate|list|rotate")
