"""A Git repository's address, and the credential with which Flux reads it."""

from __future__ import annotations

import base64
import hmac
import re
from urllib.parse import urlsplit

from ...module_utils._base import _x509
from ...module_utils._base._errors import KubemeshError
from .._base._errors import InvalidValue


def url(text: str) -> str:
    """The form that Flux takes. It does not know Git's short form, user@host:path."""
    short = re.fullmatch(r"([\w.-]+@[\w.-]+):(?!//)/?([^\s@]+)", text)
    full = f"ssh://{short[1]}/{short[2]}" if short else text
    if re.match(r"(?!ssh://[\w.-]+@[^@]*$).*@", full, re.S):
        raise InvalidValue("holds credentials, which would be written to Git. Use flux_git_username and its password.")
    try:
        parts = urlsplit(full)
        usable = parts.hostname and parts.port != 0 and parts.path.strip("/") and not re.search(r"\s", full)
    except ValueError:
        usable = False
    if not usable or not full.startswith(("ssh://", "https://")):
        raise InvalidValue(f'is "{text}". Use ssh://git@host/path, git@host:path or https://host/path.')
    if is_ssh(full) and not parts.username:
        raise InvalidValue(f'is "{text}", which names no user. Did you mean "{full.replace("//", "//git@", 1)}"?')
    return full


def is_ssh(address: str) -> bool:
    return address.startswith("ssh://")


def same_repository(one: str, other: str) -> bool:
    """Whatever the protocol, the port and the user."""
    first, second = (
        (parts.hostname, parts.path.strip("/").removesuffix(".git")) for parts in map(urlsplit, (one, other))
    )
    return first == second


def ssh_key(text: str) -> str:
    # ansible-core depends on it, and ansible-test's import check goes without.
    from cryptography.exceptions import UnsupportedAlgorithm
    from cryptography.hazmat.primitives import serialization

    openssh = "BEGIN OPENSSH PRIVATE KEY" in text
    load = serialization.load_ssh_private_key if openssh else serialization.load_pem_private_key
    try:
        load(text.encode(), None)
    except (TypeError, ValueError, UnsupportedAlgorithm) as error:
        if isinstance(error, TypeError) or "password" in str(error):
            raise InvalidValue("has a passphrase. Make a key for Flux alone: ssh-keygen -t ed25519 -N ''") from None
        hint = "a public key" if text.startswith(("ssh-", "ecdsa-")) else "not an SSH private key"
        raise InvalidValue(f"is {hint}. Give the private key, with its BEGIN and END lines.") from None
    return text


def known_hosts(text: str, address: str) -> str:
    """Raises unless a key is listed for the repository's host, under the name that SSH looks for."""
    parts = urlsplit(address)
    name = str(parts.hostname) if parts.port in (None, 22) else f"[{parts.hostname}]:{parts.port}"
    found = False
    for number, line in enumerate(text.splitlines(), start=1):
        fields = line.split()
        if not fields or fields[0].startswith("#"):
            continue
        marker = fields.pop(0) if fields[0].startswith("@") else ""
        try:
            hosts, kind, key = fields[:3]
            if kind.encode() not in base64.b64decode(key, validate=True):
                raise ValueError(kind)
            found = found or (marker != "@revoked" and _lists(hosts, name))
        except ValueError:
            raise InvalidValue(f'has no "host key-type key" in line {number}. {how_to_scan(address)}') from None
    if not found:
        raise InvalidValue(f"has no key for {name}. {how_to_scan(address)}")
    return text


def how_to_scan(address: str) -> str:
    parts = urlsplit(address)
    port = "" if parts.port in (None, 22) else f"-p {parts.port} "
    return f"Take the output of `ssh-keyscan {port}{parts.hostname}`, and compare it with the published fingerprints."


def _lists(hosts: str, name: str) -> bool:
    if hosts.startswith("|1|"):
        salt, digest = map(base64.b64decode, hosts[3:].split("|"))
        return hmac.digest(salt, name.encode(), "sha1") == digest
    matching = [
        pattern
        for pattern in hosts.split(",")
        if re.fullmatch(re.escape(pattern.lstrip("!")).replace(r"\*", ".*").replace(r"\?", "."), name, re.I)
    ]
    return bool(matching) and not any(pattern.startswith("!") for pattern in matching)


def certificate(text: str) -> str:
    try:
        usable = _x509.certificates(text) and "PRIVATE KEY" not in text
    except KubemeshError:
        usable = False
    if not usable:
        raise InvalidValue("is not a certificate. Give the CA's certificate alone, in PEM.")
    return text
