"""A loopback port that leads to the same port of a server. It stays with one server until that one fails."""

from __future__ import annotations

import socket
from contextlib import suppress

from support.runtime import log, spawn

NAMES = {6443: "rke2-api-server-agent-load-balancer", 2379: "rke2-etcd-server-load-balancer"}


class Balancer:
    def __init__(self, port: int, servers: list[str]) -> None:
        self.port, self.servers = port, servers
        self._current = ""

    def serve(self) -> None:
        with socket.create_server(("127.0.0.1", self.port), backlog=128) as listener:
            while True:
                spawn(self._relay, listener.accept()[0])

    def _connect(self) -> socket.socket | None:
        for server in sorted(self.servers, key=lambda server: server != self._current):
            with suppress(OSError):
                upstream = socket.create_connection((server, self.port), 2)
                if server != self._current:
                    log(f"Server {server}:{self.port} is now active in load balancer {NAMES[self.port]}")
                self._current = server
                return upstream
        return None

    def _relay(self, client: socket.socket) -> None:
        with client:
            if not (upstream := self._connect()):
                return
            with upstream:
                upstream.settimeout(None)
                # A server that lost power sends no reset.
                upstream.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
                for option, value in (
                    (socket.TCP_KEEPIDLE, 3),
                    (socket.TCP_KEEPINTVL, 2),
                    (socket.TCP_USER_TIMEOUT, 7000),
                ):
                    upstream.setsockopt(socket.IPPROTO_TCP, option, value)
                spawn(_pump, client, upstream)
                _pump(upstream, client)


def _pump(source: socket.socket, sink: socket.socket) -> None:
    with suppress(OSError):
        sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        while data := source.recv(65536):
            sink.sendall(data)
    with suppress(OSError):
        sink.shutdown(socket.SHUT_RDWR)
