"""How a server comes by the cluster's CAs and keys, for each kind of datastore."""

from __future__ import annotations

import json
from contextlib import suppress

from support.runtime import Fatal, Json, forever, log, spawn, write

from . import credentials, static_pods, supervisor
from .access import Supervisor, Token
from .balancer import Balancer
from .config import Config, Datastore
from .etcd import Etcd, addresses


def _from_peer(config: Config) -> list[Json]:
    """Copies the shared files from `server`, and returns etcd's members."""
    if not config.secret("token"):
        raise Fatal("token is required to join a cluster")
    token, url = Token.parse(config.secret("token")), config.text("server")
    try:
        peer = Supervisor(url, token, "server", direct=False)
        shared, members = peer.request("/v1-rke2/server-bootstrap"), json.loads(peer.request("/db/info"))["members"]
        as_agent = Token(token.ca_hash, credentials.agent_password(config, token.password))
        theirs = json.loads(Supervisor(url, as_agent, "node", direct=False).request("/v1-rke2/config"))
    except OSError as error:
        raise Fatal(f"starting kubernetes: preparing server: failed to bootstrap cluster data: {error}") from error
    if differing := [key for key, value in supervisor.critical_settings(config).items() if theirs[key] != value]:
        for key in differing:
            log(f"critical configuration mismatched: {key}", "warning")
        raise Fatal("failed to validate server configuration: critical configuration value mismatch between servers")
    credentials.import_shared(config, shared)
    credentials.ensure_leaves(config)
    return list(members)


def _set_aside_if_removed(config: Config, etcd: Etcd, password: str) -> None:
    """A removed member's data is useless; upstream notices through a tombstone file."""
    if etcd.initialized and config.text("server"):
        with suppress(OSError):
            peer = Supervisor(config.text("server"), Token(password=password), "server", direct=False)
            if etcd.was_removed(json.loads(peer.request("/db/info", timeout=5))):
                log("tombstone file has been detected, removing data dir to rejoin the cluster")
                etcd.move_aside("backup-")


def _password_on_disk(config: Config) -> str:
    file = config.server / "token"
    return Token.parse(file.read_text().strip()).password if file.exists() else ""


def _embedded(config: Config, etcd: Etcd, password: str) -> None:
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
        etcd.join(_from_peer(config))
    else:
        log("Managed etcd cluster initializing")
        static_pods.kill_control_plane(config)
        credentials.ensure_shared(config)
        etcd.found()


def _other_servers(config: Config, etcd: Etcd, password: str) -> None:
    """As upstream, such a server joins anew at every start, and reaches etcd only while this process runs."""
    log("Managed etcd disabled on this node")
    balancer = Balancer(2379, addresses(_from_peer(config)))

    def learn() -> None:
        balancer.servers = addresses(etcd.membership()["members"])

    spawn(balancer.serve)
    spawn(forever, learn, 5, "Failed to get etcd client URLs")


def _external(config: Config, etcd: Etcd, password: str) -> None:
    """The token alone decides: `server` is not asked, and no settings are compared."""
    try:
        if stored := etcd.bootstrap_data():
            credentials.import_shared(config, credentials.unseal(password, stored))
        else:
            credentials.ensure_shared(config)
            credentials.write_tokens(config, password)
            store(config, etcd, password)
    except OSError as error:
        raise Fatal(f"starting kubernetes: preparing server: failed to bootstrap cluster data: {error}") from error


def _sqlite(config: Config, etcd: Etcd, password: str) -> None:
    write(config.server / "db/state.db", "")
    _embedded(config, etcd, password)


def store(config: Config, etcd: Etcd, password: str) -> None:
    """Puts the shared files into a new datastore, or checks the token against an old one and takes its keys."""
    if stored := etcd.bootstrap_data():
        files = json.loads(credentials.unseal(password, stored))
        for name in (credentials.ENCRYPTION, credentials.ENCRYPTION_STATE):
            if (config.server / name).read_text() != files[name]:
                log(f"Updating bootstrap data on disk from datastore: {name}")
                write(config.server / name, files[name])
    else:
        sealed = credentials.seal(password, credentials.export_shared(config))
        etcd.ctl("put", credentials.storage_key(password), stdin=sealed)


def prepare(config: Config, etcd: Etcd, password: str) -> None:
    ways = {
        Datastore.EMBEDDED: _embedded,
        Datastore.OTHER_SERVERS: _other_servers,
        Datastore.EXTERNAL: _external,
        Datastore.SQLITE: _sqlite,
    }
    ways[config.datastore](config, etcd, password)
    credentials.ensure_leaves(config)
    credentials.write_tokens(config, password)
