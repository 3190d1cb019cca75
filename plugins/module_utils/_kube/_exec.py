"""A command in a pod, with input and output of any size. The client's own reader keeps all output, and as text."""

from __future__ import annotations

import contextlib
import io
import json
import ssl
import time
from collections.abc import Mapping, Sequence
from typing import IO, Any

from .._base._process import Finished

_STDIN, _STDOUT, _STDERR, _STATUS = range(4)
_BLOCK = 1 << 16
# A load balancer closes a connection that is silent for longer.
_PING = 20
# For one block to be taken.
_STALL = 600


def _receive(socket: Any, channels: Mapping[int, IO[bytes]], deadline: float) -> bool:
    """Whether the command ended in time."""
    import websocket

    while (left := deadline - time.monotonic()) > 0:
        socket.settimeout(min(left, _PING))
        try:
            opcode, data = socket.recv_data()
        except websocket.WebSocketTimeoutException:
            socket.ping()
            continue
        except (websocket.WebSocketConnectionClosedException, ConnectionError):
            return True
        if opcode == websocket.ABNF.OPCODE_CLOSE:
            return True
        if data and data[0] in channels:
            channels[data[0]].write(data[1:])
    return False


def _send(socket: Any, source: IO[bytes], deadline: float) -> None:
    """A command that has ended takes no more, and its status says why."""
    socket.settimeout(_STALL)
    with contextlib.suppress(ConnectionError, ssl.SSLError):
        while time.monotonic() < deadline and (block := source.read(_BLOCK)):
            socket.send_binary(bytes([_STDIN]) + block)


def run(
    api: Any,
    where: Mapping[str, str],
    argv: Sequence[str],
    timeout: float,
    source: IO[bytes] | None,
    sink: IO[bytes] | None,
) -> Finished:
    from kubernetes import client, stream

    deadline, failed = time.monotonic() + timeout, f"cannot run a command in {where['namespace']}/{where['name']}"
    kept = {channel: io.BytesIO() for channel in (_STDOUT, _STDERR, _STATUS)}
    call, streams = client.CoreV1Api(api).connect_get_namespaced_pod_exec, {"stdout": True, "stderr": True}
    try:
        opened = stream.stream(call, **where, command=list(argv), stdin=bool(source), **streams, _preload_content=False)
        with contextlib.closing(opened):
            if source:
                _send(opened.sock, source, deadline)
            if not _receive(opened.sock, {**kept, _STDOUT: sink or kept[_STDOUT]}, deadline):
                return Finished(124, "", f"{argv[0]} gave no answer within {timeout:.0f} s")
    except Exception as error:  # the client wraps, or does not wrap, whatever the socket raises
        return Finished(255, "", f"{failed}: {getattr(error, 'reason', error)}")
    stdout, stderr, status = (each.getvalue().decode(errors="replace") for each in kept.values())
    outcome = json.loads(status or '{"message": "the connection was lost"}')
    if outcome.get("status") == "Success":
        return Finished(0, stdout, stderr)
    if outcome.get("reason") == "NonZeroExitCode":
        return Finished(int(outcome["details"]["causes"][0]["message"]), stdout, stderr)
    return Finished(255, stdout, f"{failed}: {outcome.get('message')}")
