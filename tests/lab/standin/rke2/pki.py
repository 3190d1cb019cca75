"""Certificates. A pair is the path of a .crt and a .key file, without the suffix."""

from __future__ import annotations

import ipaddress
import json
import time
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from support.runtime import write

RENEW_WITHIN = timedelta(days=120)
PEM = serialization.Encoding.PEM


def crt(pair: Path) -> Path:
    return Path(f"{pair}.crt")


def key(pair: Path) -> Path:
    return Path(f"{pair}.key")


def load(path: Path) -> x509.Certificate:
    return x509.load_pem_x509_certificate(path.read_bytes())


def _pem(private: ec.EllipticCurvePrivateKey) -> bytes:
    return private.private_bytes(PEM, serialization.PrivateFormat.TraditionalOpenSSL, serialization.NoEncryption())


def ensure_key(path: Path) -> None:
    if not path.exists():
        write(path, _pem(ec.generate_private_key(ec.SECP256R1())))


def _name(common_name: str, organization: str = "") -> x509.Name:
    parts = ((NameOID.ORGANIZATION_NAME, organization), (NameOID.COMMON_NAME, common_name))
    return x509.Name([x509.NameAttribute(oid, value) for oid, value in parts if value])


def _draft(subject: x509.Name, public: ec.EllipticCurvePublicKey, days: int, *, ca: bool) -> x509.CertificateBuilder:
    now = datetime.now(UTC)
    usage = x509.KeyUsage(True, False, True, False, False, ca, False, False, False)
    draft = x509.CertificateBuilder(
        subject_name=subject, public_key=public, serial_number=x509.random_serial_number()
    ).add_extension(usage, critical=True)
    return draft.not_valid_before(now - timedelta(minutes=1)).not_valid_after(now + timedelta(days=days))


def ensure_ca(pair: Path, name: str) -> None:
    if crt(pair).exists():
        return
    private, subject = ec.generate_private_key(ec.SECP256R1()), _name(f"{name}@{int(time.time())}")
    draft = _draft(subject, private.public_key(), 3650, ca=True).issuer_name(subject)
    draft = draft.add_extension(x509.BasicConstraints(ca=True, path_length=None), critical=True)
    draft = draft.add_extension(x509.SubjectKeyIdentifier.from_public_key(private.public_key()), critical=False)
    write(key(pair), _pem(private))
    write(crt(pair), draft.sign(private, hashes.SHA256()).public_bytes(PEM), 0o644)


def _alternative_names(names: Sequence[str]) -> list[x509.GeneralName]:
    def parse(name: str) -> x509.GeneralName:
        try:
            return x509.IPAddress(ipaddress.ip_address(name))
        except ValueError:
            return x509.DNSName(name)

    return [parse(name) for name in dict.fromkeys(names)]


def issue(ca: Path, common_name: str, organization: str = "", names: Sequence[str] = ()) -> bytes:
    """A new certificate, its CA and its key, as PEM. With names it can also serve."""
    private, issuer = ec.generate_private_key(ec.SECP256R1()), load(crt(ca))
    signer = serialization.load_pem_private_key(key(ca).read_bytes(), None)
    assert isinstance(signer, ec.EllipticCurvePrivateKey)
    draft = _draft(_name(common_name, organization), private.public_key(), 365, ca=False).issuer_name(issuer.subject)
    usages = [ExtendedKeyUsageOID.CLIENT_AUTH, *([ExtendedKeyUsageOID.SERVER_AUTH] if names else [])]
    draft = draft.add_extension(x509.ExtendedKeyUsage(usages), critical=False)
    draft = draft.add_extension(x509.AuthorityKeyIdentifier.from_issuer_public_key(signer.public_key()), critical=False)
    if names:
        draft = draft.add_extension(x509.SubjectAlternativeName(_alternative_names(names)), critical=False)
    return draft.sign(signer, hashes.SHA256()).public_bytes(PEM) + issuer.public_bytes(PEM) + _pem(private)


def store(pair: Path, bundle: bytes) -> None:
    certificates, marker, private = bundle.partition(b"-----BEGIN EC PRIVATE KEY-----")
    write(key(pair), marker + private)
    write(crt(pair), certificates, 0o644)


def ensure_leaf(pair: Path, ca: Path, common_name: str, organization: str = "", names: Sequence[str] = ()) -> None:
    if crt(pair).exists() and key(pair).exists():
        leaf = load(crt(pair))
        covered = [n for e in leaf.extensions if isinstance(e.value, x509.SubjectAlternativeName) for n in e.value]
        if (
            crt(pair).read_bytes().endswith(load(crt(ca)).public_bytes(PEM))
            and leaf.not_valid_after_utc - datetime.now(UTC) > RENEW_WITHIN
            and set(_alternative_names(names)) <= set(covered)
        ):
            return
    store(pair, issue(ca, common_name, organization, names))


def write_kubeconfig(path: Path, ca: Path, pair: Path) -> None:
    cluster = {"server": "https://127.0.0.1:6443", "certificate-authority": str(ca)}
    user = {"client-certificate": str(crt(pair)), "client-key": str(key(pair))}
    content = {
        "apiVersion": "v1",
        "kind": "Config",
        "current-context": "default",
        "clusters": [{"name": "local", "cluster": cluster}],
        "users": [{"name": "user", "user": user}],
        "contexts": [{"name": "default", "context": {"cluster": "local", "user": "user"}}],
    }
    write(path, json.dumps(content))
