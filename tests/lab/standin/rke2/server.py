"""`rke2 server`."""

from __future__ import annotations

import json
import signal
import urllib.request
from contextlib import suppress

from helm.controller import HelmController
from support import lease
from support.kube import NODES, Kube
from support.runtime import Fatal, forever, log, retry, spawn, write

from . import credentials, node, node_passwords, packaged, pki, static_pods, supervisor
from .access import Supervisor, Token
from .config import Config
from .etcd import Etcd
from .manifests import ManifestFolder
from .node_controller import MEMBER_ADDRESS, MEMBER_NAME, NodeController

UNSUPPORTED = ("disable-etcd", "disable-apiserver", "disable-agent", "datastore-endpoint")


def _join(config: Config, etcd: Etcd) -> None:
    if not config.secret("token"):
        raise Fatal("token is required to join a cluster")
    token, url = Token.parse(config.secret("token")), config.text("server")
    try:
        peer = Supervisor(url, token, "server")
        shared, members = peer.request("/v1-rke2/server-bootstrap"), json.loads(peer.request("/db/info"))["members"]
        as_agent = Token(token.ca_hash, credentials.agent_password(config, token.password))
        theirs = json.loads(Supervisor(url, as_agent, "node").request("/v1-rke2/config"))
    except OSError as error:
        raise Fatal(f"starting kubernetes: preparing server: failed to bootstrap cluster data: {error}") from error
    if differing := [key for key, value in supervisor.critical_settings(config).items() if theirs[key] != value]:
        for key in differing:
            log(f"critical configuration mismatched: {key}", "warning")
        raise Fatal("failed to validate server configuration: critical configuration value mismatch between servers")
    credentials.import_shared(config, shared)
    credentials.ensure_leaves(config)
    etcd.join(members)


def _set_aside_if_removed(config: Config, etcd: Etcd, password: str) -> None:
    """A removed member's data is useless; upstream notices through a tombstone file."""
    if etcd.initialized and config.text("server"):
        with suppress(OSError):
            peer = Supervisor(config.text("server"), Token(password=password), "server")
            if etcd.was_removed(json.loads(peer.request("/db/info", timeout=5))):
                log("tombstone file has been detected, removing data dir to rejoin the cluster")
                etcd.move_aside("backup-")


def _prepare_datastore(config: Config, etcd: Etcd, password: str) -> None:
    _set_aside_if_removed(config, etcd, password)
    if etcd.initialized:
        log("Managed etcd cluster bootstrap already complete and initialized")
        if not (config.tls / "server-ca.crt").exists() or password != _password_on_disk(config):
            # Checked on a copy, since a cluster without quorum could not answer.
            with etcd.offline(etcd.folder, copy=True) as endpoint:
                if stored := etcd.bootstrap_data(endpoint):
                    credentials.import_shared(config, credentials.unseal(password, stored))
    elif config.text("server"):
        log("Managed etcd cluster not yet initialized")
        static_pods.kill_control_plane(config)
        _join(config, etcd)
    else:
        log("Managed etcd cluster initializing")
        static_pods.kill_control_plane(config)
        credentials.ensure_shared(config)
        etcd.found()
    credentials.ensure_leaves(config)
    credentials.write_tokens(config, password)


def _password_on_disk(config: Config) -> str:
    file = config.server / "token"
    return Token.parse(file.read_text().strip()).password if file.exists() else ""


def _wait_for_etcd(config: Config, etcd: Etcd, password: str) -> None:
    def check() -> None:
        static_pods.wait_until_running(config, "etcd")
        etcd.confirm_membership()
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open("http://127.0.0.1:2381/health", timeout=5)
        if stored := etcd.bootstrap_data():
            credentials.unseal(password, stored)
        else:
            sealed = credentials.seal(password, credentials.export_shared(config))
            etcd.ctl("put", credentials.storage_key(password), stdin=sealed)

    retry(check, "Failed to test etcd connection")
    log("ETCD server is now running")


def _start_node(config: Config) -> None:
    for name in ("server-ca.crt", "client-ca.crt"):
        write(config.agent / name, (config.tls / name).read_bytes())
    for name in supervisor.NODE_CERTIFICATES:
        bundle = supervisor.issue_node_certificate(config, name, config.node_name, config.node_ips)
        pki.store(config.agent / name, bundle)
    node.start(config, supervisor.cluster_settings(config))


def _wait_for_apiserver(config: Config, kube: Kube) -> None:
    def check() -> None:
        static_pods.wait_until_running(config, "kube-apiserver")
        kube.get("/readyz")

    retry(check, "Waiting for API server to become available")
    log("Kube API server is now running")


def _register(config: Config, kube: Kube, etcd: Etcd) -> None:
    if not retry(lambda: node_passwords.verify(kube, config.node_name, node.password()), "Waiting for secrets"):
        log(f"Deferred node password secret validation failed for node {config.node_name}", "warning")
    roles = ["control-plane", "etcd", *(["master"] if config.kubernetes_version < "1.34" else [])]
    metadata = {
        "labels": {f"node-role.kubernetes.io/{role}": "true" for role in roles},
        "annotations": {MEMBER_NAME: etcd.name, MEMBER_ADDRESS: config.node_ips[0]},
    }
    retry(lambda: kube.patch(f"{NODES}/{config.node_name}", {"metadata": metadata}), "Waiting for the node")
    node.annotate(config)


def _run_controllers(config: Config, kube: Kube, etcd: Etcd) -> None:
    nodes, helm = NodeController(config, kube, etcd), HelmController(kube)

    def step() -> None:
        if nodes.still_a_server() and lease.hold(kube, "rke2", config.node_name):
            helm.reconcile()
            nodes.reconcile()

    forever(step, 1.5, "Failed to run controllers")


def run(config: Config) -> None:
    notifier, etcd = node.Notifier(), Etcd(config)
    for key in UNSUPPORTED:
        if config.text(key) not in ("", "false"):
            raise Fatal(f"the stand-in does not implement {key}")
    node.check_profile(config)
    supervisor.critical_settings(config)
    log(f"Starting rke2 {config.release} (stand-in)")
    config.server.mkdir(0o700, parents=True, exist_ok=True)
    password = credentials.server_password(config)
    node.password()
    _prepare_datastore(config, etcd, password)
    (config.server / "db/reset-flag").unlink(missing_ok=True)
    credentials.write_admin_kubeconfig(config)
    packaged.stage(config)

    kube = Kube.local(config.tls / "server-ca.crt", config.tls / "client-supervisor")
    endpoints = supervisor.SupervisorServer(config, kube, password)
    spawn(endpoints.serve_forever)
    static_pods.etcd(config, etcd.arguments())
    static_pods.apiserver(config)
    static_pods.stop_outdated(config, "kube-apiserver")
    static_pods.stop_outdated(config, "etcd")
    _start_node(config)
    _wait_for_etcd(config, etcd, password)
    _wait_for_apiserver(config, kube)
    static_pods.controllers(config)
    retry(lambda: packaged.install_base(kube), "Waiting to create CRDs")
    endpoints.ready.set()
    spawn(forever, ManifestFolder(config, kube).scan, 2, "Failed to process config")
    spawn(_run_controllers, config, kube, etcd)
    spawn(_register, config, kube, etcd)
    log("rke2 is up and running")
    notifier.ready()
    while True:
        signal.pause()
