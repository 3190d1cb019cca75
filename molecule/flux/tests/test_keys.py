"""Both kinds of SOPS key, with the real sops, age and gpg."""

import os
import subprocess
import tempfile

import pytest
import yaml
from labcli import binaries

from ansible_collections.kubemesh.cluster.plugins.plugin_utils._base._errors import InvalidValue
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._flux import _sops as _flux_sops

SECRET = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "git"}, "data": {"password": "TUFSS0VS"}}


def sh(*argv, stdin=""):
    return subprocess.run(argv, input=stdin, capture_output=True, text=True, check=True).stdout


@pytest.fixture(autouse=True)
def tools(monkeypatch):
    monkeypatch.setenv("PATH", os.pathsep.join([binaries.PATH, os.environ["PATH"]]))
    # Not tmp_path, which is too long for the agent's socket.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        monkeypatch.setenv("GNUPGHOME", home)
        yield
        sh("gpgconf", "--kill", "gpg-agent")


def pgp_key(passphrase="", algorithm=("future-default", "default")):
    gpg = ("gpg", "--batch", "--pinentry-mode=loopback", f"--passphrase={passphrase}", "--s2k-count=65536")
    sh(*gpg, "--quick-generate-key", "flux@example.com", *algorithm)
    return _flux_sops.key(sh(*gpg, "--armor", "--export-secret-keys"))


def test_an_openpgp_key_encrypts_the_data_alone_and_the_users_own_sops_decrypts_it():
    key = pgp_key()
    with _flux_sops.opened(key) as sops:
        text = sops.encrypt(SECRET)
        assert sops.decrypt(text) == SECRET
    assert list(key.secret_data) == ["sops.asc"]
    assert "TUFSS0VS" not in text and yaml.safe_load(text)["metadata"] == {"name": "git"}
    clear = sh("sops", "decrypt", "--input-type=yaml", "--output-type=yaml", "/dev/stdin", stdin=text)
    assert yaml.safe_load(clear) == SECRET


@pytest.mark.parametrize(
    ("options", "reason"),
    [({"passphrase": "word"}, "has a passphrase"), ({"algorithm": ("ed25519", "sign")}, "subkey")],
)
def test_an_openpgp_key_that_flux_could_not_use_is_refused(options, reason):
    with pytest.raises(InvalidValue, match=reason), _flux_sops.opened(pgp_key(**options)):
        pass


def test_an_age_key_is_rotated_through_a_file_that_holds_both(monkeypatch):
    old, new = sh("age-keygen"), sh("age-keygen")
    monkeypatch.setenv("SOPS_PGP_FP", "0" * 40)  # a recipient in the user's shell is not added
    with _flux_sops.opened(_flux_sops.key(old)) as sops:
        text = sops.encrypt(SECRET)
    with _flux_sops.opened(_flux_sops.key(old + new)) as sops:
        assert sops.decrypt(text) is None, "the new key cannot read it, so it counts as changed"
        text = sops.encrypt(SECRET)
    with _flux_sops.opened(_flux_sops.key(new)) as sops:
        assert sops.decrypt(text) == SECRET
