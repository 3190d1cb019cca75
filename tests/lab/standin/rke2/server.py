"""`rke2 server`."""

from __future__ import annotations

import signal
import urllib.request

from support import lease
from support.kube import NODES, Kube
from support.runtime import Fatal, Json, forever, log, retry, spawn, write

from . import (
    bootstrap,
    credentials,
    etcd_upgrade,
    hardening,
    helm_charts,
    http_proxy,
    node,
    node_passwords,
    packaged,
    pki,
    static_pods,
    supervisor,
)
from .balancer import Balancer
from .config import Config, Datastore
from .encryption import Encryption
from .etcd import Etcd
from .manifests import ManifestFolder
from .node_controller import MEMBER_ADDRESS, MEMBER_NAME, NodeController


def _wait_for_etcd(config: Config, etcd: Etcd, password: str) -> None:
    def check() -> None:
        static_pods.wait_until_running(config, "etcd")
        etcd.confirm_membership()
        health = f"http://{config.loopback}:2381/health"
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(health, timeout=5)
        bootstrap.store(config, etcd, password)
        etcd_upgrade.after_start(etcd)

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
        if not config.enabled("disable-apiserver"):
            static_pods.wait_until_running(config, "kube-apiserver")
        kube.get("/readyz")

    retry(check, "Waiting for API server to become available")
    log("Kube API server is now running")


def _register(config: Config, kube: Kube, etcd: Etcd) -> None:
    if not retry(lambda: node_passwords.verify(kube, config.node_name, node.password()), "Waiting for secrets"):
        log(f"Deferred node password secret validation failed for node {config.node_name}", "warning")
    roles, annotations = [], {}
    if not config.enabled("disable-apiserver"):
        roles += ["control-plane", *(["master"] if config.minor < 34 else [])]
    if config.datastore is Datastore.EMBEDDED:
        roles.append("etcd")
        annotations = {MEMBER_NAME: etcd.name, MEMBER_ADDRESS: config.node_ips[0]}
    labels = {f"node-role.kubernetes.io/{role}": "true" for role in roles}
    metadata: Json = {"labels": labels, "annotations": annotations}
    retry(lambda: kube.patch(f"{NODES}/{config.node_name}", {"metadata": metadata}), "Waiting for the node")
    retry(Encryption(config, kube).annotate, "Waiting to record the encryption stage")
    node.annotate(config)


def _run_controllers(config: Config, kube: Kube, etcd: Etcd) -> None:
    nodes, has_api = NodeController(config, kube, etcd), not config.enabled("disable-apiserver")
    reconcile_charts = helm_charts.start(config, kube) if has_api else None

    def step() -> None:
        if nodes.still_a_server() and reconcile_charts and lease.hold(kube, "rke2", config.node_name):
            reconcile_charts()
            nodes.reconcile()

    forever(step, 1.5, "Failed to run controllers")


def _balance_apiservers(etcd: Etcd) -> None:
    """A server without an apiserver finds the others in etcd, and offers them on loopback."""
    balancer = Balancer(6443, [])

    def learn() -> None:
        balancer.servers = etcd.apiservers() or balancer.servers

    spawn(balancer.serve)
    spawn(forever, learn, 2, "Failed to get apiserver address from etcd")


def _check(config: Config) -> None:
    if config.enabled("disable-agent"):
        raise Fatal("the stand-in does not implement disable-agent")
    if config.datastore is Datastore.EXTERNAL:
        if config.enabled("disable-apiserver"):
            raise Fatal("invalid flag use; cannot use --disable-apiserver with --datastore-endpoint")
        if not config.text("datastore-endpoint").startswith(("http://", "https://")):
            raise Fatal("the stand-in implements only etcd as an external datastore")
    hardening.check_profile(config)


def run(config: Config) -> None:
    notifier, etcd = node.Notifier(), Etcd(config)
    _check(config)
    http_proxy.exempt(supervisor.critical_settings(config))
    log(f"Starting rke2 {config.release} (stand-in)")
    config.data.mkdir(0o755, parents=True, exist_ok=True)
    config.server.mkdir(0o700, exist_ok=True)
    password = credentials.server_password(config)
    node.password()
    bootstrap.prepare(config, etcd, password)
    (config.server / "db/reset-flag").unlink(missing_ok=True)
    credentials.write_admin_kubeconfig(config)
    kube = Kube.local(config.tls / "server-ca.crt", config.tls / "client-supervisor")
    packaged.place(config, kube)

    endpoints = supervisor.SupervisorServer(config, kube, password)
    spawn(endpoints.serve_forever)
    has_api = not config.enabled("disable-apiserver")
    has_etcd = config.datastore in (Datastore.EMBEDDED, Datastore.SQLITE)
    if has_api:
        static_pods.apiserver(config, etcd)
        static_pods.stop_outdated(config, "kube-apiserver")
    else:
        static_pods.remove(config, "kube-apiserver")
        _balance_apiservers(etcd)
    if has_etcd:
        static_pods.etcd(config, etcd.arguments())
        static_pods.stop_outdated(config, "etcd")
    else:
        static_pods.remove(config, "etcd")
    _start_node(config)
    if has_etcd:
        _wait_for_etcd(config, etcd, password)
    if not has_api:
        # As upstream, this is before the cluster has any API.
        notifier.ready()
    _wait_for_apiserver(config, kube)
    static_pods.controllers(config)
    if has_api:
        retry(lambda: packaged.install_base(kube, config), "Waiting to create CRDs")
        spawn(forever, ManifestFolder(config, kube).scan, 15, "Failed to process config")
    endpoints.ready.set()
    spawn(_run_controllers, config, kube, etcd)
    spawn(_register, config, kube, etcd)
    log("rke2 is up and running")
    notifier.ready()
    while True:
        signal.pause()
