"""A server's CAs, keys and tokens, and the bootstrap data through which servers share them."""

from __future__ import annotations

import base64
import grp
import hashlib
import ipaddress
import json
import os
import secrets
import socket
from pathlib import Path

import yaml
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from support.runtime import Fatal, Json, link, write

from . import pki
from .access import full_token, password_of
from .config import Config

AUTHORITIES = {
    "server-ca": "rke2-server-ca",
    "client-ca": "rke2-client-ca",
    "request-header-ca": "rke2-request-header-ca",
    "etcd/server-ca": "etcd-server-ca",
    "etcd/peer-ca": "etcd-peer-ca",
}
ENCRYPTION, ENCRYPTION_STATE = "cred/encryption-config.json", "cred/encryption-state.json"
SHARED_FILES = (
    *(f"tls/{pair}.{suffix}" for pair in AUTHORITIES for suffix in ("crt", "key")),
    "tls/service.key",
    ENCRYPTION,
    ENCRYPTION_STATE,
)
CLIENTS = {
    "admin": ("system:admin", "system:masters"),
    "supervisor": ("system:rke2-supervisor", "system:masters"),
    "kube-apiserver": ("system:apiserver", "system:masters"),
    "controller": ("system:kube-controller-manager", ""),
    "scheduler": ("system:kube-scheduler", ""),
}


def server_password(config: Config) -> str:
    """From the settings, else the token file, else new."""
    file = config.server / "token"
    token = config.secret("token") or (file.read_text().strip() if file.exists() else "")
    return password_of(token) if token else secrets.token_hex(16)


def agent_password(config: Config, password: str) -> str:
    return password_of(token) if (token := config.secret("agent-token")) else password


def write_tokens(config: Config, password: str) -> None:
    ca, file, agent = config.tls / "server-ca.crt", config.server / "token", agent_password(config, password)
    write(file, full_token(ca, f"server:{password}") + "\n")
    link(config.server / "node-token", file)
    if agent == password:
        link(config.server / "agent-token", file)
    else:
        write(config.server / "agent-token", full_token(ca, f"node:{agent}") + "\n")
    write(config.server / "cred/passwd", f"{agent},node,node,rke2:agent\n{password},server,server,rke2:server\n")


def ensure_shared(config: Config) -> None:
    for pair, name in AUTHORITIES.items():
        pki.ensure_ca(config.tls / pair, name)
    pki.ensure_key(config.tls / "service.key")
    if not (config.server / ENCRYPTION).exists():
        write_encryption_keys(config, [{"name": "aescbckey", "secret": base64.b64encode(os.urandom(32)).decode()}])
        digest = hashlib.sha256((config.server / ENCRYPTION).read_bytes()).hexdigest()
        write(config.server / ENCRYPTION_STATE, f"start-{digest}")


def write_encryption_keys(config: Config, keys: list[Json]) -> None:
    resources = [{"resources": ["secrets"], "providers": [{"aescbc": {"keys": keys}}, {"identity": {}}]}]
    kind = {"kind": "EncryptionConfiguration", "apiVersion": "apiserver.config.k8s.io/v1"}
    write(config.server / ENCRYPTION, json.dumps(kind | {"resources": resources}))


def ensure_leaves(config: Config) -> None:
    tls, local = config.tls, ["localhost", "127.0.0.1", "::1", config.node_name, *config.node_ips]
    service = "kubernetes.default.svc"
    names = [*local, "kubernetes", "kubernetes.default", service, f"{service}.{config.text('cluster-domain')}"]
    names += [str(ipaddress.ip_network(config.each("service-cidr")[0], strict=False)[1]), socket.gethostname().lower()]
    names += config.each("tls-san") + config.each("node-external-ip") + config.each("advertise-address")
    pki.ensure_leaf(tls / "serving-kube-apiserver", tls / "server-ca", "kube-apiserver", names=names)
    for name, identity in CLIENTS.items():
        pki.ensure_leaf(tls / f"client-{name}", tls / "client-ca", *identity)
        pki.write_kubeconfig(config.server / f"cred/{name}.kubeconfig", tls / "server-ca.crt", tls / f"client-{name}")
    pki.ensure_leaf(tls / "client-auth-proxy", tls / "request-header-ca", "system:auth-proxy")
    pki.ensure_leaf(tls / "etcd/client", tls / "etcd/server-ca", "etcd-client")
    pki.ensure_leaf(tls / "etcd/server-client", tls / "etcd/server-ca", "etcd-server", names=local)
    pki.ensure_leaf(tls / "etcd/peer-server-client", tls / "etcd/peer-ca", "etcd-peer", names=local)


def write_admin_kubeconfig(config: Config) -> None:
    def data(name: str) -> str:
        return base64.b64encode((config.tls / name).read_bytes()).decode()

    cluster = {"certificate-authority-data": data("server-ca.crt"), "server": f"https://{config.loopback}:6443"}
    user = {"client-certificate-data": data("client-admin.crt"), "client-key-data": data("client-admin.key")}
    content = {
        "apiVersion": "v1",
        "kind": "Config",
        "current-context": "default",
        "clusters": [{"name": "default", "cluster": cluster}],
        "users": [{"name": "default", "user": user}],
        "contexts": [{"name": "default", "context": {"cluster": "default", "user": "default"}}],
    }
    path = Path(config.text("write-kubeconfig", "/etc/rancher/rke2/rke2.yaml"))
    mode = config.text("write-kubeconfig-mode", "600")
    write(path, yaml.safe_dump(content), int(mode, 8) if set(mode) <= set("01234567") else 0o600)
    if group := config.text("write-kubeconfig-group"):
        os.chown(path, -1, int(group) if group.isdigit() else grp.getgrnam(group).gr_gid)


def export_shared(config: Config) -> bytes:
    """The password file is there as upstream has it. The stand-in writes its own at each start."""
    passwords = {"Content": base64.b64encode((config.server / "cred/passwd").read_bytes()).decode()}
    files = {name: (config.server / name).read_text() for name in SHARED_FILES}
    return json.dumps({**files, "PasswdFile": passwords}).encode()


def import_shared(config: Config, data: bytes) -> None:
    files = json.loads(data)
    for name in SHARED_FILES:
        write(config.server / name, files[name], 0o644 if name.endswith(".crt") else 0o600)


def storage_key(password: str) -> str:
    return f"/bootstrap/{hashlib.sha256(password.encode()).hexdigest()[:12]}"


def _cipher(password: str, salt: str) -> AESGCM:
    return AESGCM(hashlib.pbkdf2_hmac("sha1", password.encode(), salt.encode(), 4096, 32))


def seal(password: str, data: bytes) -> str:
    salt, nonce = secrets.token_hex(8), os.urandom(12)
    return f"{salt}:{base64.b64encode(nonce + _cipher(password, salt).encrypt(nonce, data, None)).decode()}"


def unseal(password: str, stored: dict[str, str]) -> bytes:
    if storage_key(password) not in stored:
        raise Fatal("failed to bootstrap cluster data: bootstrap data already found and encrypted with different token")
    salt, _, text = stored[storage_key(password)].partition(":")
    sealed = base64.b64decode(text)
    return _cipher(password, salt).decrypt(sealed[:12], sealed[12:], None)
