"""The SOPS key, and encrypting with it. Clear text goes to sops through a pipe, never through a file or argv."""

from __future__ import annotations

import contextlib
import os
import re
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from ...module_utils._base import _process
from ...module_utils._base._data import Object
from .._base import _yaml
from .._base._controller_tools import SOPS, Program
from .._base._errors import InvalidValue

AGE_KEYGEN = Program("age-keygen", "https://age-encryption.org")
GPG = Program("gpg", "https://gnupg.org/download/")
# Flux needs the rest in clear, to build the Kustomization before it decrypts.
ENCRYPTED_FIELDS = "^(data|stringData)$"

# Recipients that sops would add to ours, were they in the user's environment.
_AMBIENT = (
    "SOPS_AGE_RECIPIENTS", "SOPS_PGP_FP", "SOPS_KMS_ARN", "SOPS_GCP_KMS_IDS", "SOPS_AZURE_KEYVAULT_URLS",
    "SOPS_VAULT_URIS", "SOPS_HUAWEICLOUD_KMS_IDS",
)  # fmt: skip


@dataclass(frozen=True)
class Key:
    kind: str  # as sops names it: age or pgp
    text: str = field(repr=False)

    @property
    def secret_data(self) -> dict[str, str]:
        """Flux tells the kind by the ending of the name."""
        return {"sops.agekey" if self.kind == "age" else "sops.asc": self.text}

    @property
    def reader(self) -> Program:
        return AGE_KEYGEN if self.kind == "age" else GPG


def key(text: str) -> Key:
    if "BEGIN PGP PRIVATE KEY BLOCK" in text:
        return Key("pgp", text)
    lines = [line for line in text.splitlines() if line.strip() and not line.startswith("#")]
    if lines and all(re.fullmatch(r"AGE-SECRET-KEY-(PQ-)?1[A-Z0-9]{58}", line) for line in lines):
        return Key("age", text)
    what = "a public key" if text.startswith("age1") or "PUBLIC KEY BLOCK" in text else "not a private key for SOPS"
    raise InvalidValue(f"is {what}. Give the output of `age-keygen`, or of `gpg --armor --export-secret-keys`.")


@dataclass
class Sops:
    kind: str
    recipients: list[str]
    env: dict[str, str] = field(repr=False)

    def encrypt(self, secret: Object) -> str:
        options = (f"--{self.kind}={','.join(self.recipients)}", f"--encrypted-regex={ENCRYPTED_FIELDS}")
        return _process.run(_command("encrypt", *options), 60, _yaml.dump(secret), self.env).stdout

    def read(self, text: str) -> Any:
        """The content, or None if this key does not open it."""
        done = _process.attempt(_command("decrypt"), 60, text, self.env)
        return None if done.rc else _yaml.load(done.stdout)

    def decrypt(self, text: str) -> Any:
        """The content, or None unless every recipient of this key can read it."""
        return self.read(text) if recipients_of(text) >= set(self.recipients) else None


def recipients_of(text: str) -> set[str]:
    """The age and OpenPGP keys for which a file is encrypted; none for a file in clear."""
    try:
        marks = [item.get("sops") for item in _yaml.load_all(text) if isinstance(item, dict)]
        entries = [entry for mark in marks if mark for kind in ("age", "pgp") for entry in mark.get(kind) or []]
        return {entry.get("recipient") or entry["fp"] for entry in entries}
    except (InvalidValue, AttributeError, KeyError, TypeError):
        return set()


def _command(verb: str, *options: str) -> list[str]:
    formats = ("--input-type=yaml", "--output-type=yaml")
    return [SOPS.name, f"--config={os.devnull}", verb, *formats, *options, "/dev/stdin"]


@contextlib.contextmanager
def opened(private: Key) -> Iterator[Sops]:
    """Raises InvalidValue for a key that Flux could not use."""
    env = dict.fromkeys(_AMBIENT, "")
    if private.kind == "age":
        done = _process.attempt([AGE_KEYGEN.name, "-y"], stdin=private.text)
        if done.rc:
            raise InvalidValue("is not a whole age key. Copy it again from the output of `age-keygen`.")
        yield Sops("age", done.stdout.split(), {**env, "SOPS_AGE_KEY": private.text})
        return
    # A keyring of its own, so that the user's is never touched.
    with tempfile.TemporaryDirectory(prefix="kubemesh-", ignore_cleanup_errors=True) as home:
        env["GNUPGHOME"] = home
        try:
            yield Sops("pgp", _import(private.text, env), env)
        finally:
            _process.attempt(["gpgconf", "--kill", "gpg-agent"], env=env)


def _import(text: str, env: dict[str, str]) -> list[str]:
    """The fingerprints of the primary keys."""
    gpg = [GPG.name, "--batch", "--pinentry-mode=loopback", "--passphrase="]
    imported = _process.attempt([*gpg, "--import"], stdin=text, env=env)
    listing = _process.attempt([*gpg, "--with-colons", "--list-secret-keys"], env=env).stdout
    records = [line.split(":") for line in listing.splitlines()]
    primaries = [(record, records[index + 1][9]) for index, record in enumerate(records) if record[0] == "sec"]
    if not primaries:
        raise InvalidValue(f"cannot be read by gpg ({imported.complaint}). Export it again.")
    if _process.attempt([*gpg, "--armor", "--export-secret-keys"], env=env).rc:
        raise InvalidValue("has a passphrase, which Flux cannot enter. Make a key without one.")
    if any("E" not in record[11] for record, __ in primaries):
        raise InvalidValue("has expired, or has no subkey for encryption. Renew it, or add one.")
    return [fingerprint for __, fingerprint in primaries]
