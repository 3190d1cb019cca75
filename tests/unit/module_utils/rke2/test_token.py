import datetime
import hashlib
import threading

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from ansible_collections.kubemesh.cluster.plugins.module_utils._base import _x509
from ansible_collections.kubemesh.cluster.plugins.module_utils._rke2 import _token
from ansible_collections.kubemesh.cluster.plugins.modules import rke2_token

END = datetime.datetime(2060, 1, 2, tzinfo=datetime.timezone.utc)


def authority(name, parent=None):
    key, subject = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string(f"CN={name}")
    builder = x509.CertificateBuilder(
        parent[0].subject if parent else subject, subject, key.public_key(), 1, END.replace(year=2020), END
    )
    builder = builder.add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), False)
    if parent:
        builder = builder.add_extension(
            x509.AuthorityKeyIdentifier.from_issuer_public_key(parent[1].public_key()), False
        )
    return builder.sign(parent[1] if parent else key, hashes.SHA256()), key


def pem(*authorities):
    return "".join(certificate.public_bytes(serialization.Encoding.PEM).decode() for certificate, _ in authorities)


def sha256(text):
    return hashlib.sha256(text.encode()).hexdigest()


@pytest.fixture
def server(tmp_path):
    bundle = pem(authority("ca"))
    (tmp_path / "server/tls").mkdir(parents=True)
    (tmp_path / "server/tls/server-ca.crt").write_text(bundle)
    (tmp_path / "server/token").write_text(f"K10{sha256(bundle)}::server:MARKER:with:colons\n")
    (tmp_path / "server/agent-token").write_text(f"K10{sha256(bundle)}::node:MARKER-agent\n")
    return tmp_path


def test_the_hash_is_of_the_root_for_a_chain_and_of_the_bytes_otherwise():
    root = authority("root")
    middle = authority("middle", root)
    leaf = authority("leaf", middle)
    assert _token.ca_hash(pem(leaf, root, middle)) == root[0].fingerprint(hashes.SHA256()).hex()
    for bundle in (pem(root), pem(leaf, root), pem(middle, authority("root"))):
        assert _token.ca_hash(bundle) == sha256(bundle)


def test_expiry_is_read():
    assert _x509.certificates(pem(authority("ca")))[0].expires == END.timestamp()


@pytest.mark.parametrize(
    ("kind", "ending", "is_server"), [("agent", "node:MARKER-agent", False), ("server", ":with:colons", True)]
)
@pytest.mark.parametrize("check_mode", [False, True])
def test_a_token_is_read_with_no_change(run_module, server, kind, ending, is_server, check_mode):
    result = run_module(rke2_token, {"data_dir": str(server), "kind": kind}, check_mode)
    assert (result["changed"], result["is_server_token"]) == (False, is_server)
    assert result["token"].endswith(ending)


def test_a_token_for_another_ca_fails_without_showing_it(run_module, server):
    (server / "server/tls/server-ca.crt").write_text(pem(authority("other")))
    result = run_module(rke2_token, {"data_dir": str(server)})
    assert "this server's CA hashes to" in result["msg"]
    assert "MARKER" not in str(result)
    assert "token" in run_module(rke2_token, {"data_dir": str(server), "verify_ca": False})


def test_it_waits_only_when_asked_and_only_so_long(run_module, server):
    path = server / "server/agent-token"
    later = path.rename(server / "later")
    assert "is missing or empty." in run_module(rke2_token, {"data_dir": str(server)})["msg"]
    assert "after 1 s" in run_module(rke2_token, {"data_dir": str(server), "wait": True, "wait_timeout": 1})["msg"]
    threading.Timer(0.3, later.rename, [path]).start()
    assert run_module(rke2_token, {"data_dir": str(server), "wait": True})["token"].endswith("MARKER-agent")


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"kind": "bootstrap", "id": "TOO-LONG"}, "six lower-case"),
        ({"kind": "bootstrap", "id": "rack07", "ttl": "a day"}, 'ttl is "a day"'),
        ({"kind": "server", "state": "absent"}, "are for kind=bootstrap"),
    ],
)
def test_bad_options_are_explained(run_module, server, options, expected):
    assert expected in run_module(rke2_token, {"data_dir": str(server), **options})["msg"]
