"""RKE2's join tokens: their format, and the CA hash in them."""

from __future__ import annotations

import hashlib
import re
from typing import NamedTuple

from .._base import _x509
from .._base._errors import KubemeshError

BOOTSTRAP = re.compile(r"[a-z0-9]{6}\.[a-z0-9]{16}")


class Token(NamedTuple):
    ca_hash: str
    user: str
    password: str


def parse(text: str) -> Token:
    """Split a token as RKE2 does. Errors never quote it."""
    text = text.strip()
    if not text:
        raise KubemeshError("the token is empty")
    if not text.startswith("K10"):
        return Token("", "", text)
    ca_hash, separator, credential = text[3:].partition("::")
    if not separator or len(ca_hash) not in (0, 64):
        raise KubemeshError("the token starts with K10 but is not K10<CA hash>::<user>:<password>")
    if BOOTSTRAP.fullmatch(credential):
        return Token(ca_hash, "", credential)
    user, __, password = credential.partition(":")
    if not password:
        raise KubemeshError("the token has no password")
    return Token(ca_hash, user, password)


def password_of(text: str) -> str:
    """What two spellings of one token have in common. A malformed token equals only itself."""
    try:
        return parse(text).password
    except KubemeshError:
        return text


def ca_hash(bundle: str) -> str:
    """The hash that RKE2 puts in tokens: of the root for a chain, else of the bundle's exact bytes."""
    chain = _x509.certificates(bundle)
    if not chain:
        raise KubemeshError("the CA file holds no certificate")
    root = _root(chain[0], chain[1:])
    return hashlib.sha256(root.der if root else bundle.encode()).hexdigest()


def _root(certificate: _x509.Certificate, others: list[_x509.Certificate]) -> _x509.Certificate | None:
    for other in others:
        if other.subject == certificate.issuer and certificate.authority_key_id in (b"", other.key_id):
            if other.authority_key_id in (b"", other.key_id):
                return other
            return _root(other, [rest for rest in others if rest is not other])
    return None
