"""The endpoints on port 9345."""

from __future__ import annotations

import base64
import ipaddress
import json
import secrets
import ssl
import threading
from collections.abc import Callable
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from support.kube import SYSTEM, ApiError, Kube, secret_data
from support.runtime import Fatal, Json, log, timestamp

from . import credentials, node_passwords, pki, snapshots
from .access import BOOTSTRAP_TOKEN, password_of
from .config import Config, Datastore
from .encryption import Encryption
from .etcd import Etcd

AGENT, SERVER = "node", "server"
NODE_CERTIFICATES = ("serving-kubelet", "client-kubelet", "client-kube-proxy", "client-rke2-controller")


def critical_settings(config: Config) -> Json:
    """What a joining server must have in common with the cluster, by setting."""
    try:
        pods = [str(ipaddress.ip_network(cidr, strict=False)) for cidr in config.each("cluster-cidr")]
        services = [ipaddress.ip_network(cidr, strict=False) for cidr in config.each("service-cidr")]
    except ValueError as error:
        raise Fatal(f"invalid cluster-cidr or service-cidr: {error}") from error
    return {
        "ClusterDNSs": config.each("cluster-dns") or [str(services[0][10])],
        "ClusterIPRanges": pods,
        "ServiceIPRanges": list(map(str, services)),
        "ClusterDomain": config.text("cluster-domain"),
        "DisableCCM": config.enabled("disable-cloud-controller"),
        "DisableServiceLB": not config.enabled("enable-servicelb"),
        "EgressSelectorMode": config.text("egress-selector-mode"),
        "EmbeddedRegistry": config.enabled("embedded-registry"),
        "EncryptProvider": config.text("secrets-encryption-provider"),
        "SupervisorMetrics": config.enabled("supervisor-metrics"),
    }


def cluster_settings(config: Config) -> Json:
    ports = {"HTTPSPort": 6443, "SupervisorPort": 9345}
    return critical_settings(config) | ports | {"DisableKubeProxy": config.enabled("disable-kube-proxy")}


def issue_node_certificate(config: Config, name: str, node: str, addresses: list[str]) -> bytes:
    if name == "serving-kubelet":
        return pki.issue(config.tls / "server-ca", node, names=[node, "localhost", "127.0.0.1", *addresses])
    if name == "client-kubelet":
        return pki.issue(config.tls / "client-ca", f"system:node:{node}", "system:nodes")
    return pki.issue(config.tls / "client-ca", f"system:{name.removeprefix('client-')}")


class SupervisorServer(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, config: Config, kube: Kube, password: str) -> None:
        super().__init__(("", 9345), Handler)
        self.config, self.kube, self.etcd = config, kube, Etcd(config)
        # Loaded once: after a rotation a running server still takes the old ones.
        self.passwords = {SERVER: password, AGENT: credentials.agent_password(config, password)}
        self.ready = threading.Event()
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(config.tls / "serving-kube-apiserver.crt", config.tls / "serving-kube-apiserver.key")
        context.load_verify_locations(config.tls / "client-ca.crt")
        context.verify_mode = ssl.CERT_OPTIONAL
        self.socket = context.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)

    def handle_error(self, request: Any, client_address: Any) -> None:
        """Port probes end in failed handshakes, which are not worth a line."""


class Handler(BaseHTTPRequestHandler):
    server: SupervisorServer
    timeout = 30

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def _routes(self) -> dict[str, tuple[str, Callable[[], object]]]:
        config = self.server.config
        encryption = Encryption(config, self.server.kube)
        return {
            "/ping": ("", lambda: b"pong"),
            "/cacerts": ("", (config.tls / "server-ca.crt").read_bytes),
            "/v1-rke2/readyz": (AGENT, self._require_ready),
            "/v1-rke2/config": (AGENT, lambda: cluster_settings(config)),
            "/v1-rke2/apiservers": (AGENT, self._apiservers),
            "/v1-rke2/server-ca.crt": (AGENT, (config.tls / "server-ca.crt").read_bytes),
            "/v1-rke2/client-ca.crt": (AGENT, (config.tls / "client-ca.crt").read_bytes),
            **{f"/v1-rke2/{name}.crt": (AGENT, self._node_certificate) for name in NODE_CERTIFICATES},
            "/v1-rke2/server-bootstrap": (SERVER, self._bootstrap),
            "/v1-rke2/encrypt/status": (SERVER, encryption.status),
            "/v1-rke2/encrypt/config": (SERVER, lambda: encryption.advance(self._body()["stage"])),
            "/v1-rke2/token": (SERVER, self._rotate_token),
            "/db/info": (SERVER, self._members),
            "/db/snapshot": (SERVER, self._snapshot),
        }

    def _handle(self) -> None:
        status = 200
        try:
            role, action = self._routes().get(self.path.partition("?")[0], (AGENT, None))
            if role and self._authenticate() != role:
                raise ApiError(403, "forbidden")
            if not action:
                raise ApiError(404, "page not found")
            answer = action()
        except Exception as error:
            status = error.status if isinstance(error, ApiError) else 500
            answer = {"kind": "Status", "apiVersion": "v1", "status": "Failure", "message": str(error), "code": status}
        body = answer if isinstance(answer, bytes) else json.dumps(answer).encode()
        self.send_response(status)
        self.send_header("Content-Type", "text/plain" if isinstance(answer, bytes) else "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_POST = do_PUT = _handle

    def _body(self) -> Json:
        return dict(json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}"))

    def _authenticate(self) -> str:
        scheme, _, value = self.headers.get("Authorization", "").partition(" ")
        if scheme == "Basic":
            user, _, password = base64.b64decode(value).decode().partition(":")
            if self.server.passwords.get(user) == password:
                return user
        elif "system:nodes" in str(self.connection.getpeercert()) or self._is_bootstrap_token(value):
            return AGENT
        if scheme:
            raise ApiError(401, "not authorized")
        return ""

    def _is_bootstrap_token(self, token: str) -> bool:
        if not BOOTSTRAP_TOKEN.fullmatch(token):
            return False
        data = secret_data(self.server.kube.find(f"{SYSTEM}/secrets/bootstrap-token-{token[:6]}") or {})
        usable = data.get("usage-bootstrap-authentication") == "true" and data.get("expiration", "9") > timestamp()
        return usable and data.get("token-secret") == token[7:]

    def _require_managed_etcd(self) -> None:
        if self.server.config.datastore in (Datastore.EXTERNAL, Datastore.SQLITE):
            raise ApiError(400, "etcd datastore disabled")

    def _bootstrap(self) -> bytes:
        self._require_managed_etcd()
        return credentials.export_shared(self.server.config)

    def _members(self) -> Json:
        self._require_managed_etcd()
        return self.server.etcd.membership()

    def _snapshot(self) -> object:
        self._require_managed_etcd()
        request = self._body()
        if request["operation"] == "save" and not self.server.etcd.initialized:
            raise ApiError(500, "etcd database not found in data dir")
        return snapshots.serve(self.server.config, request)

    def _require_ready(self) -> bytes:
        if not self.server.ready.is_set():
            raise ApiError(503, "runtime core not ready")
        return b"ok"

    def _apiservers(self) -> list[str]:
        self._require_ready()
        endpoints = self.server.kube.get("/apis/discovery.k8s.io/v1/namespaces/default/endpointslices/kubernetes")
        return [f"{address}:6443" for entry in endpoints["endpoints"] or [] for address in entry["addresses"]]

    def _node_certificate(self) -> bytes:
        name = self.path.removeprefix("/v1-rke2/").removesuffix(".crt")
        node, password = self.headers.get("rke2-Node-Name", "").lower(), self.headers.get("rke2-Node-Password", "")
        if name.endswith("kubelet"):
            if not (node and password):
                raise ApiError(400, "node name or password not set")
            self._require_ready()
            if not node_passwords.verify(self.server.kube, node, password):
                log(f"unable to verify password for node {node}: hash does not match", "error")
                raise ApiError(403, f"unable to verify password for node {node}: hash does not match")
        addresses = list(filter(None, self.headers.get("rke2-Node-IP", "").split(",")))
        return issue_node_certificate(self.server.config, name, node, addresses)

    def _rotate_token(self) -> bytes:
        if self.command != "PUT":
            raise ApiError(HTTPStatus.METHOD_NOT_ALLOWED, "method not allowed")
        config, etcd = self.server.config, self.server.etcd
        new = password_of(self._body().get("newToken") or secrets.token_hex(16))
        old = password_of((config.server / "token").read_text().strip())
        credentials.unseal(old, etcd.bootstrap_data())
        credentials.write_tokens(config, new)
        etcd.ctl("put", credentials.storage_key(new), stdin=credentials.seal(new, credentials.export_shared(config)))
        if new != old:
            etcd.ctl("del", credentials.storage_key(old))
        return b""
