"""Just enough gRPC for the kubelet's device plugin API. curl and its libnghttp2 do the hard parts."""

from __future__ import annotations

import contextlib
import ctypes
import socket
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path

DATA, HEADERS, SETTINGS, PING, WINDOW_UPDATE = 0, 1, 4, 6, 8
END_STREAM = ACK = 1
END_HEADERS = 4
PREFACE_BYTES, FRAME_BYTES = 24, 16384
# Given a method's name and its request, returns the reply and whether the stream ends with it.
Handler = Callable[[str, bytes], tuple[bytes, bool]]


def field(number: int, value: str | bytes) -> bytes:
    """A protobuf string, or a nested message."""
    data = value.encode() if isinstance(value, str) else value
    size, head = len(data), [number << 3 | 2]
    while size > 0x7F:
        head.append(size & 0x7F | 0x80)
        size >>= 7
    return bytes([*head, size]) + data


def fields(message: bytes) -> Iterator[bytes]:
    """The values of a message that holds only strings and messages."""
    while message:
        size = at = 0
        while at == 0 or message[at] & 0x80:
            at += 1
            size |= (message[at] & 0x7F) << 7 * (at - 1)
        yield message[at + 1 : at + 1 + size]
        message = message[at + 1 + size :]


def _envelope(message: bytes) -> bytes:
    return b"\0" + len(message).to_bytes(4) + message


def call(path: Path, method: str, message: bytes) -> None:
    options = ["--silent", "--show-error", "--max-time", "10", "--http2-prior-knowledge", "--dump-header", "-"]
    request = ["--header", "content-type: application/grpc", "--data-binary", "@-", f"http://localhost/{method}"]
    argv = ["curl", *options, "--unix-socket", str(path), *request]
    done = subprocess.run(argv, input=_envelope(message), capture_output=True, check=False)
    if b"grpc-status: 0" not in done.stdout:
        raise OSError(f"{method} failed: {(done.stderr + done.stdout).decode(errors='replace')}")


class _Header(ctypes.Structure):
    _fields_ = (
        ("name", ctypes.c_void_p),
        ("value", ctypes.c_void_p),
        ("name_size", ctypes.c_size_t),
        ("value_size", ctypes.c_size_t),
        ("flags", ctypes.c_uint8),
    )


class _Inflater:
    FINAL, EMIT = 1, 2

    def __init__(self) -> None:
        self._library, self._state = ctypes.CDLL("libnghttp2.so.14"), ctypes.c_void_p()
        self._library.nghttp2_hd_inflate_new(ctypes.byref(self._state))

    def headers(self, block: bytes) -> dict[bytes, bytes]:
        found, header, flags = {}, _Header(), ctypes.c_int()
        while not flags.value & self.FINAL:
            used = self._library.nghttp2_hd_inflate_hd2(
                self._state, ctypes.byref(header), ctypes.byref(flags), block, ctypes.c_size_t(len(block)), 1
            )
            if used < 0:
                raise OSError("bad HPACK block")
            if flags.value & self.EMIT:
                name = ctypes.string_at(header.name, header.name_size)
                found[name] = ctypes.string_at(header.value, header.value_size)
            block = block[used:]
        self._library.nghttp2_hd_inflate_end_headers(self._state)
        return found


def _literal(name: str, value: str) -> bytes:
    return bytes([0, len(name), *name.encode(), len(value), *value.encode()])


def serve(connection: socket.socket, handler: Handler) -> None:
    def send(kind: int, flags: int, stream: int, payload: bytes = b"") -> None:
        connection.sendall(len(payload).to_bytes(3) + bytes([kind, flags]) + stream.to_bytes(4) + payload)

    def answer(stream: int) -> None:
        reply, last = handler(methods.pop(stream), bodies.pop(stream)[5:])
        send(HEADERS, END_HEADERS, stream, _literal(":status", "200") + _literal("content-type", "application/grpc"))
        data = _envelope(reply)
        for start in range(0, len(data), FRAME_BYTES):
            send(DATA, 0, stream, data[start : start + FRAME_BYTES])
        if last:
            send(HEADERS, END_HEADERS | END_STREAM, stream, _literal("grpc-status", "0"))

    inflater = _Inflater()
    methods: dict[int, str] = {}
    bodies: dict[int, bytes] = {}
    with contextlib.suppress(OSError), connection, connection.makefile("rb") as reader:
        send(SETTINGS, 0, 0)
        reader.read(PREFACE_BYTES)
        while head := reader.read(9):
            kind, flags, stream = head[3], head[4], int.from_bytes(head[5:])
            payload = reader.read(int.from_bytes(head[:3]))
            if kind in (SETTINGS, PING) and not flags & ACK:
                send(kind, ACK, 0, payload if kind == PING else b"")
            elif kind == HEADERS:
                methods[stream], bodies[stream] = inflater.headers(payload)[b":path"].decode().rpartition("/")[2], b""
            elif kind == DATA and payload:
                bodies[stream] += payload
                send(WINDOW_UPDATE, 0, 0, len(payload).to_bytes(4))
            if kind in (HEADERS, DATA) and flags & END_STREAM:
                answer(stream)
