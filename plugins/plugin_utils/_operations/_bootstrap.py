"""RKE2's bootstrap data: the CAs and passwords that etcd holds, encrypted with the server token."""

from __future__ import annotations

import base64
import csv
import hashlib
import json

_NONCE = 12


def agent_password(sealed: str, token: str) -> str | None:
    """The password that agents had; None if the data is not in the form that we know."""
    # ansible-core depends on it, and ansible-test's import check goes without.
    from cryptography.exceptions import InvalidTag
    from cryptography.hazmat.primitives.ciphers.aead import AESGCM

    salt, __, text = sealed.partition(":")
    key = hashlib.pbkdf2_hmac("sha1", token.encode(), salt.encode(), 4096, 32)
    try:
        data = base64.b64decode(text)
        files = json.loads(AESGCM(key).decrypt(data[:_NONCE], data[_NONCE:], None))
        rows = csv.reader(base64.b64decode(files["PasswdFile"]["Content"]).decode().splitlines())
        return next((row[0] for row in rows if row[1:2] == ["node"]), None)
    except (InvalidTag, KeyError, TypeError, ValueError):
        return None
