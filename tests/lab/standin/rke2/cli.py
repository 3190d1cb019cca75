"""The `rke2` command. Its launcher passes the release as the first argument."""

from __future__ import annotations

import hashlib
import importlib
import os
import signal
import sys

from support.runtime import Fatal, log

from .config import Config, parse_flags

COMMANDS = {
    "token": "token_command",
    "etcd-snapshot": "snapshot_command",
    "certificate": "certificate_command",
    "secrets-encrypt": "encrypt_command",
}


def _dispatch(release: str, command: str, argv: list[str]) -> None:
    flags, operands = parse_flags(argv)
    if command in COMMANDS:
        importlib.import_module(f"rke2.{COMMANDS[command]}").run(Config(release, command, flags), operands)
    elif command in ("server", "agent"):
        config = Config(release, command, flags)
        if config.text("cluster-reset-restore-path") and not config.enabled("cluster-reset"):
            raise Fatal("invalid flag use; --cluster-reset required with --cluster-reset-restore-path")
        signal.signal(signal.SIGTERM, lambda *_: os._exit(0))
        importlib.import_module("rke2.reset" if config.enabled("cluster-reset") else f"rke2.{command}").run(config)
    else:
        raise Fatal(f"the stand-in has no command '{command}', only server, agent, {', '.join(COMMANDS)}")


def main() -> int:
    release, command, *argv = sys.argv[1:] if sys.argv[2:] else [sys.argv[1], ""]
    if command in ("--version", "-v"):
        print(f"rke2 version {release} ({hashlib.sha256(release.encode()).hexdigest()[:40]})")
        print("go version go1.24.11 X:boringcrypto")
        return 0
    try:
        _dispatch(release, command, argv)
    except (Fatal, OSError) as error:
        log(error, "fatal")
        return 1
    return 0
