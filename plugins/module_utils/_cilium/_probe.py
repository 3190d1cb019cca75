"""Connecting to the ingress address."""

from __future__ import annotations

import socket
from concurrent.futures import ThreadPoolExecutor

from .._base import _wait

# Each connection goes to one of the pods, and a fault may be that of one.
TRIES, PATIENCE = 20, 60


def source_for(address: str) -> str:
    """This machine's address on the way there; empty without a route. Nothing is sent."""
    try:
        with socket.socket(socket.AF_INET6 if ":" in address else socket.AF_INET, socket.SOCK_DGRAM) as link:
            link.connect((address, 80))
            return str(link.getsockname()[0])
    except OSError:
        return ""


def _failure(address: str, port: int) -> str:
    """A firewall can let the handshake pass and drop all that follows, so it takes an answer to count."""
    stage = "no connection"
    try:
        with socket.create_connection((address, port), timeout=3) as link:
            stage = "a connection, and no answer"
            link.sendall(b"GET / HTTP/1.0\r\nUser-Agent: kubemesh\r\n\r\n")
            link.recv(1)
    except ConnectionResetError:  # as from a port for TLS
        return ""
    except OSError as error:
        return f"{stage} ({error.strerror or 'timed out'})"
    return ""


def problem(address: str, port: int, timeout: int) -> str:
    """Empty once every one of a round of requests is answered."""

    def failures() -> list[str]:
        with ThreadPoolExecutor(4) as pool:
            return list(filter(None, pool.map(lambda __: _failure(address, port), range(TRIES))))

    failed = _wait.until_clear(failures, min(timeout, PATIENCE), 1)
    return f"{len(failed)} of {TRIES} requests to {address} port {port} got {failed[-1]}" if failed else ""
