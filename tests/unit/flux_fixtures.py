"""Keys and settings for the tests of Flux. Every key is made up, or made anew."""

import json

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from ansible_collections.kubemesh.cluster.plugins.plugin_utils._base._local_files import LocalFiles
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._flux import _settings as _flux_settings
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._flux.tenants import _tenants

_KEY = Ed25519PrivateKey.generate()
PUBLIC = _KEY.public_key().public_bytes(serialization.Encoding.OpenSSH, serialization.PublicFormat.OpenSSH).decode()
AGE = "AGE-SECRET-KEY-1" + "Q" * 58


def private_key(passphrase=None):
    lock = serialization.BestAvailableEncryption(passphrase) if passphrase else serialization.NoEncryption()
    form = serialization.PrivateFormat.PKCS8 if passphrase else serialization.PrivateFormat.OpenSSH
    return _KEY.private_bytes(serialization.Encoding.PEM, form, lock).decode()


SSH = {
    "flux_git_url": "git@git.example.com:fleet.git",
    "flux_git_ssh_key": private_key(),
    "flux_git_known_hosts": f"git.example.com {PUBLIC}",
}
HTTPS = {"flux_git_url": "https://git.example.com/fleet.git", "flux_git_password": "MARKER", "flux_sops_key": AGE}


def settings(base=HTTPS, folder="/nonexistent", **variables):
    return _flux_settings.resolve({**base, **variables}, LocalFiles([str(folder)]))


def tenants(*entries, folder="/nonexistent", **variables):
    return _tenants.parse(settings(flux_tenants=list(entries), **variables), LocalFiles([str(folder)]))


def kubeconfig(user=None, **cluster):
    config = {
        "current-context": "a",
        "clusters": [{"name": "a", "cluster": {"server": "https://203.0.113.5:6443", **cluster}}],
        "users": [{"name": "a", "user": {"token": "MARKER"} if user is None else user}],
        "contexts": [{"name": "a", "context": {"cluster": "a", "user": "a"}}],
    }
    return json.dumps({"apiVersion": "v1", "kind": "Config", **config}, indent=1)
