"""What an etcd snapshot holds, read without etcd. RKE2 finds a wrong token only after it has replaced the data."""

from __future__ import annotations

import contextlib
import hashlib
import json
import mmap
import re
import shutil
import struct
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from typing import IO, TypedDict

from .._base._data import Config
from .._base._errors import KubemeshError

# /tmp is often memory, and a snapshot can have gigabytes.
SCRATCH = "/var/tmp"
SETTINGS = ("cluster-cidr", "service-cidr", "cluster-dns", "cluster-domain", "cni")

_BOOTSTRAP, _NODES = b"/bootstrap/", b"/registry/minions/"
_ROOT_CA = b"/registry/configmaps/kube-system/kube-root-ca.crt"
_SEALED = rb"[0-9a-f]{16}:[A-Za-z0-9+/]+=*"
_DIGEST, _SECTOR = 32, 512
_BOLT_MAGIC, _BRANCH_PAGE, _HEADER, _ELEMENT, _REVISION = 0xED0CDAED, 1, 16, 16, 17


class Contents(TypedDict):
    digest: str
    bootstrap: dict[str, str]  # sealed, by the id of the token that opens it
    versions: list[str]
    ca: str | None
    settings: Config | None


def describe(stream: IO[bytes]) -> Contents:
    """Check a snapshot, plain or zipped, and return what a restore depends on."""
    with unpacked(stream) as plain:
        digest = _check_digest(plain)
        with mmap.mmap(plain.fileno(), 0, access=mmap.ACCESS_READ) as data:
            try:
                records = _live_records(data, (_BOOTSTRAP, _NODES, _ROOT_CA))
            except (struct.error, IndexError, KeyError, RecursionError):
                raise KubemeshError("it is not an etcd database") from None
    sealed = {key: re.search(_SEALED, record) for key, record in records.items() if key.startswith(_BOOTSTRAP)}
    if not sealed:
        raise KubemeshError("it holds no RKE2 bootstrap data, so it is not from an RKE2 cluster")
    nodes = [record for key, record in records.items() if key.startswith(_NODES)]
    servers = [record for record in nodes if b"node-role.kubernetes.io/control-plane" in record]
    versions = re.findall(rb"v1\.\d+\.\d+(?:-rc\d+)?\+rke2r\d+", b"\0".join(servers or nodes))
    ca = re.search(rb"(?:-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----\n?)+", records.get(_ROOT_CA, b""))
    return {
        "digest": digest,
        "bootstrap": {
            key[len(_BOOTSTRAP) :].decode(): text[0].decode() if text else "" for key, text in sealed.items()
        },
        "versions": sorted({version.decode() for version in versions}),
        "ca": ca[0].decode() if ca else None,
        "settings": next((found for found in map(_settings, servers) if found is not None), None),
    }


@contextlib.contextmanager
def unpacked(stream: IO[bytes]) -> Iterator[IO[bytes]]:
    """The database itself. A zipped one is unpacked into a file that has no name, and so is never left behind."""
    stream.seek(0)
    zipped = stream.read(2) == b"PK"
    stream.seek(0)
    if not zipped:
        yield stream
        return
    with tempfile.TemporaryFile(dir=SCRATCH) as plain:
        try:
            with zipfile.ZipFile(stream) as archive, archive.open(archive.namelist()[0]) as member:
                shutil.copyfileobj(member, plain)
        except (zipfile.BadZipFile, zlib.error, EOFError, IndexError) as error:
            raise KubemeshError(f"it is a damaged zip file ({error})") from None
        plain.seek(0)
        yield plain


def _check_digest(stream: IO[bytes]) -> str:
    """etcd appends the SHA-256 of the database to a snapshot."""
    size = stream.seek(0, 2)
    if size < _SECTOR or size % _SECTOR != _DIGEST:
        raise KubemeshError(f"it is cut short, or is no etcd snapshot: its {size} bytes do not end in a checksum")
    stream.seek(0)
    digest, left = hashlib.sha256(), size - _DIGEST
    while left and (block := stream.read(min(left, 1 << 20))):
        digest.update(block)
        left -= len(block)
    if digest.digest() != stream.read():
        raise KubemeshError("it is damaged: its content does not match its checksum")
    return digest.hexdigest()


def _live_records(data: mmap.mmap, prefixes: tuple[bytes, ...]) -> dict[bytes, bytes]:
    """The newest revision of each such key. A search of the bytes would also find the key of a rotated token."""
    magic, __, page_size, __, root = struct.unpack_from("<IIIIQ", data, _HEADER)
    if magic != _BOLT_MAGIC:
        raise KeyError(magic)
    bucket = {name: start for name, start, __ in _leaves(data, root * page_size, page_size)}[b"key"]
    (page,) = struct.unpack_from("<Q", data, bucket)
    records: dict[bytes, bytes] = {}
    # A small bucket has no page of its own, and follows its header.
    for revision, start, end in _leaves(data, page * page_size or bucket + _HEADER, page_size):
        key = _first_field(data, start)
        if len(revision) > _REVISION:  # a tombstone
            records.pop(key, None)
        elif key.startswith(prefixes):
            records[key] = data[start:end]
    return records


def _leaves(data: mmap.mmap, page: int, page_size: int) -> Iterator[tuple[bytes, int, int]]:
    """Walk a bbolt tree in order, and yield each key with the bounds of its value."""
    flags, count = struct.unpack_from("<HH", data, page + 8)
    for element in range(page + _HEADER, page + _HEADER + count * _ELEMENT, _ELEMENT):
        if flags & _BRANCH_PAGE:
            yield from _leaves(data, struct.unpack_from("<Q", data, element + 8)[0] * page_size, page_size)
        else:
            __, offset, key_size, value_size = struct.unpack_from("<IIII", data, element)
            value = element + offset + key_size
            yield data[element + offset : value], value, value + value_size


def _first_field(data: mmap.mmap, start: int) -> bytes:
    """The key in etcd's KeyValue message: one tag byte, a varint length, the bytes."""
    length, shift, position = 0, 0, start + 1
    while data[position] & 0x80:
        length, shift, position = length | (data[position] & 0x7F) << shift, shift + 7, position + 1
    return data[position + 1 : position + 1 + (length | data[position] << shift)]


def _settings(node: bytes) -> dict[str, list[str]] | None:
    """The fixed settings among the arguments that RKE2 notes on a server's Node."""
    noted = re.search(rb'\["server"(?:,"(?:[^"\\]|\\.)*")*\]', node)
    if not noted:
        return None
    words = json.loads(noted[0])
    return {key: [value for flag, value in zip(words, words[1:]) if flag == f"--{key}"] for key in SETTINGS}
