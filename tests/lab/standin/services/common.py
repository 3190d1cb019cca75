"""A private CA, and servers that outlive the command that starts them."""

from __future__ import annotations

import socket
import subprocess
import time
from contextlib import suppress
from pathlib import Path

from rke2 import pki
from rke2.image_sources import MIRROR
from support.runtime import Fatal


def certificates(folder: Path) -> None:
    """Leaves the pairs `ca`, `server` and `client` in a folder."""
    pki.ensure_ca(folder / "ca", f"lab-{folder.name}-ca")
    pki.ensure_leaf(folder / "server", folder / "ca", folder.name, names=[MIRROR])
    pki.ensure_leaf(folder / "client", folder / "ca", "client")


def _listens(port: int) -> bool:
    with suppress(OSError), socket.create_connection((MIRROR, port), 2):
        return True
    return False


def start(folder: Path, port: int, argv: list[str]) -> None:
    if _listens(port):
        return
    with (folder / "log").open("a") as log:
        process = subprocess.Popen(argv, stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True)
    deadline = time.monotonic() + 30
    while not _listens(port):
        if process.poll() is not None or time.monotonic() > deadline:
            raise Fatal(f"{argv[0]} did not start: {(folder / 'log').read_text()}")
        time.sleep(0.1)
