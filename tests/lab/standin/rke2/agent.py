"""`rke2 agent`."""

from __future__ import annotations

import json
from http import HTTPStatus
from urllib.parse import urlsplit

from support.kube import ApiError
from support.runtime import Fatal, Json, forever, log, retry, spawn, write

from . import hardening, node, pki
from .access import Supervisor, Token
from .balancer import Balancer
from .config import Config

REJECTED = (
    f"Node password rejected, duplicate hostname or contents of '{node.PASSWORD_FILE}' may not match server "
    "node-passwd entry, try enabling a unique node name with the --with-node-id flag"
)


class Agent:
    def __init__(self, config: Config) -> None:
        if not config.secret("token"):
            raise Fatal("--token is required")
        if not config.text("server"):
            raise Fatal("--server is required")
        self.config, self.token = config, Token.parse(config.secret("token"))
        self.state = config.agent / "etc/rke2-agent-load-balancer.json"
        saved = json.loads(self.state.read_text()) if self.state.exists() else {}
        known = saved["ServerAddresses"] if saved.get("ServerURL") == config.text("server") else []
        self.proxy = Balancer(6443, [address.rpartition(":")[0] for address in known])

    def connect(self) -> Supervisor:
        """Servers seen before come first, so a joined agent outlives the one in `server`."""
        for address in self.proxy.servers:
            try:
                return self._supervisor(f"https://{address}:9345")
            except OSError:
                continue
        return self._supervisor(self.config.text("server"))

    def _supervisor(self, url: str) -> Supervisor:
        return Supervisor(
            url, self.token, "node", self.config.agent / "client-kubelet" if self.token.bootstrap else None
        )

    def learn_servers(self) -> None:
        found = [entry.rpartition(":")[0] for entry in json.loads(self.connect().request("/v1-rke2/apiservers"))]
        self.proxy.servers = found or self.proxy.servers or [urlsplit(self.config.text("server")).hostname or ""]
        addresses = [f"{address}:9345" for address in self.proxy.servers]
        write(self.state, json.dumps({"ServerURL": self.config.text("server"), "ServerAddresses": addresses}), 0o644)

    def fetch_configuration(self) -> Json:
        supervisor, config = self.connect(), self.config
        cluster: Json = json.loads(supervisor.request("/v1-rke2/config"))
        for name in ("server-ca.crt", "client-ca.crt"):
            write(config.agent / name, supervisor.request(f"/v1-rke2/{name}"))
        identity = {
            "rke2-Node-Name": config.node_name,
            "rke2-Node-Password": node.password(),
            "rke2-Node-IP": ",".join(config.node_ips + config.each("node-external-ip")),
        }
        for name in ("serving-kubelet", *node.KUBECONFIGS.values()):
            try:
                pki.store(config.agent / name, supervisor.request(f"/v1-rke2/{name}.crt", headers=identity))
            except ApiError as error:
                raise (OSError(REJECTED) if error.status == HTTPStatus.FORBIDDEN else error) from None
        self.learn_servers()
        return cluster


def run(config: Config) -> None:
    notifier, agent = node.Notifier(), Agent(config)
    hardening.check_profile(config)
    log(f"Starting rke2 agent {config.release} (stand-in)")
    retry(agent.connect, "Failed to validate connection to cluster", 2)
    cluster = retry(agent.fetch_configuration, "Waiting to retrieve agent configuration; server is not ready", 2)
    spawn(agent.proxy.serve)
    node.start(config, cluster)
    node.annotate(config)
    log("rke2 agent is up and running")
    notifier.ready()
    forever(agent.learn_servers, 5, "Failed to list apiservers")
