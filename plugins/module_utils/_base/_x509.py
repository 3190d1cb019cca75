"""The few certificate fields that we need, read without a crypto library. Nothing here verifies a signature."""

from __future__ import annotations

import base64
import calendar
import re
import time
from typing import NamedTuple

from ._errors import KubemeshError

_SUBJECT_KEY_ID = bytes.fromhex("551d0e")
_AUTHORITY_KEY_ID = bytes.fromhex("551d23")
_VERSION, _EXTENSIONS, _UTC_TIME, _KEY_ID = 0xA0, 0xA3, 0x17, 0x80


class Certificate(NamedTuple):
    der: bytes
    subject: bytes
    issuer: bytes
    expires: int
    key_id: bytes
    authority_key_id: bytes


def certificates(pem: str) -> list[Certificate]:
    blocks = re.findall(r"-----BEGIN CERTIFICATE-----(.*?)-----END CERTIFICATE-----", pem, re.S)
    try:
        return [_certificate(base64.b64decode(block)) for block in blocks]
    except (IndexError, ValueError) as error:
        raise KubemeshError("the certificate is damaged") from error


def _elements(data: bytes) -> list[tuple[int, bytes]]:
    """Split DER into (tag, content) pairs."""
    found = []
    while data:
        tag, length, start = data[0], data[1], 2
        if length & 0x80:
            start += length & 0x7F
            length = int.from_bytes(data[2:start], "big")
        found.append((tag, data[start : start + length]))
        data = data[start + length :]
    return found


def _inside(data: bytes) -> list[tuple[int, bytes]]:
    return _elements(_elements(data)[0][1])


def _certificate(der: bytes) -> Certificate:
    fields = [field for field in _elements(_inside(der)[0][1]) if field[0] != _VERSION]
    issuer, validity, subject = (content for __, content in fields[2:5])
    tag, end = _elements(validity)[1]
    expires = calendar.timegm(time.strptime(end.decode(), "%y%m%d%H%M%SZ" if tag == _UTC_TIME else "%Y%m%d%H%M%SZ"))
    listed = [_elements(item) for tag, content in fields if tag == _EXTENSIONS for __, item in _inside(content)]
    extensions = {parts[0][1]: parts[-1][1] for parts in listed}
    key_id = _elements(extensions[_SUBJECT_KEY_ID])[0][1] if _SUBJECT_KEY_ID in extensions else b""
    authority = dict(_inside(extensions[_AUTHORITY_KEY_ID])) if _AUTHORITY_KEY_ID in extensions else {}
    return Certificate(der, subject, issuer, expires, key_id, authority.get(_KEY_ID, b""))
