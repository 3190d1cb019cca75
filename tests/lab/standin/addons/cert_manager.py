"""Stand-ins for cert-manager's controller, which here signs every certificate with its own key, and CA injector."""

from __future__ import annotations

import sys
from datetime import UTC, datetime, timedelta

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from support.kube import Kube, secret
from support.runtime import forever

API = "/apis/cert-manager.io/v1"
WEBHOOKS = "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations"


def self_signed(names: list[str]) -> dict[str, str]:
    key, now, pem = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC), serialization.Encoding.PEM
    subject = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "cert-manager stand-in")])
    builder = x509.CertificateBuilder(
        subject, subject, key.public_key(), x509.random_serial_number(), now - timedelta(1), now + timedelta(90)
    ).add_extension(x509.SubjectAlternativeName([x509.DNSName(name) for name in names]), critical=False)
    certificate = builder.sign(key, hashes.SHA256()).public_bytes(pem).decode()
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()).decode()
    return {"tls.crt": certificate, "ca.crt": certificate, "tls.key": private}


def issue(kube: Kube) -> None:
    for certificate in kube.items(f"{API}/certificates"):
        namespace, spec = certificate["metadata"]["namespace"], certificate["spec"]
        if not kube.find(f"/api/v1/namespaces/{namespace}/secrets/{spec['secretName']}"):
            kube.create(secret(spec["secretName"], namespace, "kubernetes.io/tls", self_signed(spec["dnsNames"])))
        if "status" not in certificate:
            ready = {"type": "Ready", "status": "True"}
            kube.patch(f"{kube.path_of(certificate)}/status", {"status": {"conditions": [ready]}})


def inject(kube: Kube) -> None:
    for item in kube.items(WEBHOOKS):
        source = item["metadata"].get("annotations", {}).get("cert-manager.io/inject-ca-from")
        if not source or all(hook["clientConfig"].get("caBundle") for hook in item["webhooks"]):
            continue
        namespace, name = source.split("/")
        certificate = kube.get(f"{API}/namespaces/{namespace}/certificates/{name}")
        issued = kube.get(f"/api/v1/namespaces/{namespace}/secrets/{certificate['spec']['secretName']}")
        for hook in item["webhooks"]:
            hook["clientConfig"]["caBundle"] = issued["data"]["ca.crt"]
        kube.patch(f"{WEBHOOKS}/{item['metadata']['name']}", {"webhooks": item["webhooks"]})


def main() -> None:
    kube, step = Kube.in_pod(), {"issue": issue, "inject": inject}[sys.argv[1]]
    forever(lambda: step(kube), 1, step.__name__)
