"""`rke2 certificate`."""

from __future__ import annotations

import json
import time
from datetime import UTC, datetime
from pathlib import Path

from cryptography import x509
from cryptography.x509.oid import ExtendedKeyUsageOID

from support.runtime import Fatal, Json, log, timestamp

from . import pki
from .config import Config

SERVICES = {
    "admin": ["server/tls/client-admin"],
    "api-server": ["server/tls/client-kube-apiserver", "server/tls/serving-kube-apiserver"],
    "auth-proxy": ["server/tls/client-auth-proxy"],
    "cloud-controller": [],
    "controller-manager": ["server/tls/client-controller"],
    "etcd": ["server/tls/etcd/client", "server/tls/etcd/server-client", "server/tls/etcd/peer-server-client"],
    "kube-proxy": ["agent/client-kube-proxy"],
    "kubelet": ["agent/client-kubelet", "agent/serving-kubelet"],
    "rke2-controller": ["agent/client-rke2-controller"],
    "rke2-server": [],
    "scheduler": ["server/tls/client-scheduler"],
    "supervisor": ["server/tls/client-supervisor"],
}
USAGES = {ExtendedKeyUsageOID.SERVER_AUTH: "ServerAuth", ExtendedKeyUsageOID.CLIENT_AUTH: "ClientAuth"}


def _pairs(config: Config) -> list[Path]:
    services = config.each("service") or list(SERVICES)
    if unknown := set(services) - set(SERVICES):
        raise Fatal(f"service {unknown.pop()} is not recognized")
    pairs = [config.data / pair for service in services for pair in SERVICES[service]]
    return [pair for pair in pairs if pki.crt(pair).exists()]


def _describe(file: Path, certificate: x509.Certificate) -> Json:
    now = datetime.now(UTC)
    left = certificate.not_valid_after_utc - now
    states = {
        "NOT YET VALID": now < certificate.not_valid_before_utc,
        "EXPIRED": left.total_seconds() < 0,
        "WARNING": left < pki.RENEW_WITHIN,
    }
    usages = [USAGES[u] for e in certificate.extensions if isinstance(e.value, x509.ExtendedKeyUsage) for u in e.value]
    return {
        "Filename": file.name,
        "Subject": certificate.subject.rfc4514_string(),
        "Issuer": certificate.issuer.rfc4514_string(),
        "Usages": usages or ["CertSign"],
        "ExpiryTime": timestamp(certificate.not_valid_after_utc.timestamp()),
        "ResidualTime": int(left.total_seconds() * 1e9),
        "Status": next((state for state, applies in states.items() if applies), "OK"),
    }


def _check(config: Config) -> None:
    files = map(pki.crt, _pairs(config))
    found = [_describe(file, entry) for file in files for entry in x509.load_pem_x509_certificates(file.read_bytes())]
    if config.text("output") == "json":
        print(json.dumps({"Certificates": found, "ReferenceTime": timestamp()}))
        return
    for entry in found:
        log(f"{entry['Filename']}: {entry['Subject']} is {entry['Status']}, expires at {entry['ExpiryTime']}")


def _rotate(config: Config) -> None:
    """Only moves the files away; the next start makes new ones. Any host with a server folder counts as a server."""
    if config.server.exists():
        (config.tls / "dynamic-cert-regenerate").touch()
    backup = (config.server if config.server.exists() else config.agent) / f"tls-{int(time.time())}"
    pairs = _pairs(config)
    backup.mkdir(0o700, exist_ok=True)
    for pair in pairs:
        for file in (pki.crt(pair), pki.key(pair)):
            file.rename(backup / file.name)
    log(f"Successfully backed up certificates to {backup}, please restart rke2 server or agent to rotate certificates")


def run(config: Config, operands: list[str]) -> None:
    match operands:
        case ["check"]:
            _check(config)
        case ["rotate"]:
            _rotate(config)
        case _:
            raise Fatal("usage: rke2 certificate check|rotate")
