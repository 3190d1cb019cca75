"""`rke2 secrets-encrypt`."""

from __future__ import annotations

from support.runtime import Fatal

from .access import LOCAL_SUPERVISOR, Supervisor, Token
from .config import Config

_STAGES = {"prepare": "prepare", "rotate": "rotate", "reencrypt": "reencrypt_active"}


def run(config: Config, operands: list[str]) -> None:
    token = Token.parse((config.server / "token").read_text().strip())
    server = Supervisor(LOCAL_SUPERVISOR, token, "server")
    match operands:
        case ["status"]:
            print(server.request("/v1-rke2/encrypt/status").decode())
        case [verb] if verb in _STAGES:
            server.request("/v1-rke2/encrypt/config", "PUT", {"stage": _STAGES[verb]})
            print(f"{verb} completed successfully")
        case _:
            raise Fatal("the stand-in has only: rke2 secrets-encrypt status|prepare|rotate|reencrypt")
