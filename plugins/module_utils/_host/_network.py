"""A host's interfaces, addresses and listening ports, from the kernel alone."""

from __future__ import annotations

import errno
import os
import socket
import struct
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypedDict

from .._base import _files
from .._base._errors import KubemeshError

_RTM_GETADDR, _DUMP_REQUEST, _ERROR, _DONE = 22, 0x301, 2, 3
_IFA_ADDRESS, _IFA_LOCAL = 1, 2
_SECONDARY_OR_DEPRECATED = 0x01 | 0x20
_SCOPE_GLOBAL = 0
_LISTEN = "0A"


class Address(TypedDict):
    address: str
    prefix: int
    interface: str
    secondary: bool
    up: bool


class Probe(TypedDict):
    address: str
    port: int
    listening: bool


def interfaces() -> list[str]:
    return [name for __, name in socket.if_nameindex()]


def addresses() -> list[Address]:
    """Global addresses. `secondary` marks those that a host would not use as its own, such as a floating one."""
    names = dict(socket.if_nameindex())
    found: list[Address] = []
    for message in _dump_addresses():
        family, prefix, flags, scope, index = struct.unpack_from("=BBBBI", message)
        attributes = dict(_attributes(message[8:]))
        packed = attributes.get(_IFA_LOCAL) or attributes.get(_IFA_ADDRESS)
        if packed and scope == _SCOPE_GLOBAL and index in names and family in (socket.AF_INET, socket.AF_INET6):
            found.append(
                {
                    "address": socket.inet_ntop(family, packed),
                    "prefix": prefix,
                    "interface": names[index],
                    "secondary": bool(flags & _SECONDARY_OR_DEPRECATED),
                    "up": (_files.read(f"/sys/class/net/{names[index]}/operstate") or "").strip() != "down",
                }
            )
    return found


def _dump_addresses() -> Iterator[bytes]:
    with socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, socket.NETLINK_ROUTE) as link:
        link.settimeout(10)
        link.send(struct.pack("=IHHII8x", 24, _RTM_GETADDR, _DUMP_REQUEST, 1, 0))
        while True:
            data = link.recv(1 << 16)
            while data:
                length, kind = struct.unpack_from("=IH", data)
                if kind in (_ERROR, _DONE):
                    return
                yield data[16:length]
                data = data[(length + 3) & ~3 :]


def _attributes(data: bytes) -> Iterator[tuple[int, bytes]]:
    while len(data) >= 4:
        length, kind = struct.unpack_from("=HH", data)
        yield kind, data[4:length]
        data = data[(max(length, 4) + 3) & ~3 :]


def has_default_route() -> bool:
    ipv4 = (line.split() for line in (_files.read("/proc/net/route") or "").splitlines()[1:])
    ipv6 = (line.split() for line in (_files.read("/proc/net/ipv6_route") or "").splitlines())
    return any(row[7] == "00000000" for row in ipv4) or any(row[1] == "00" and row[-1] != "lo" for row in ipv6)


def listening_ports() -> list[int]:
    tables = (_files.read(f"/proc/net/{name}") or "" for name in ("tcp", "tcp6"))
    rows = (line.split() for table in tables for line in table.splitlines()[1:])
    return sorted({int(row[1].rpartition(":")[2], 16) for row in rows if row[3] == _LISTEN})


def blocked_paths(source: str, targets: list[Probe]) -> list[str]:
    with ThreadPoolExecutor(16) as pool:
        causes = pool.map(lambda target: _unreachable(source, **target), targets)
    return [f"{target['address']} port {target['port']} ({cause})" for target, cause in zip(targets, causes) if cause]


def require_paths(source: str, targets: list[Probe]) -> None:
    if blocked := blocked_paths(source, targets):
        raise KubemeshError(
            f"From its node address {source}, this host cannot reach {', '.join(blocked)}. Open these ports to it, or "
            "set rke2_node_ip or rke2_node_interface to the network that the servers are on. Nothing was changed."
        )


def _unreachable(source: str, address: str, port: int, listening: bool, timeout: float = 5) -> str | None:
    """Why a connection from `source` fails, or None. A refusal proves the path while nothing listens yet."""
    try:
        family = socket.AF_INET6 if ":" in source else socket.AF_INET
        target = socket.getaddrinfo(address, port, family, socket.SOCK_STREAM)[0][4]
        with socket.socket(family) as probe:
            probe.settimeout(timeout)
            probe.bind((source, 0))
            probe.connect(target)
    except socket.gaierror:
        return "the name does not resolve"
    except socket.timeout:
        return f"no answer within {timeout:.0f} s"
    except OSError as error:
        if error.errno != errno.ECONNREFUSED or listening:
            return os.strerror(error.errno or 0).lower()
    return None
