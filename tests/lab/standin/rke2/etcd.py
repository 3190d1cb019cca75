"""This server's etcd member: founding, joining, and the calls that the stand-in makes."""

from __future__ import annotations

import base64
import json
import secrets
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit

from images import real
from support.runtime import PROGRAMS, Fatal, Json, log, retry, run, write

from .config import Config, Datastore


def program(config: Config, name: str) -> Path:
    """LAB_REAL's etcd 3.6 for the releases that have that, and Debian's 3.5 otherwise."""
    newer = real.program("etcd", name) if config.facts["etcd"].startswith("3.6") else None
    return newer or PROGRAMS / name


class Etcd:
    def __init__(self, config: Config) -> None:
        self.config = config
        # An etcd of one member, in a folder of its own, plays SQLite.
        self.folder = config.server / ("db/sqlite" if config.datastore is Datastore.SQLITE else "db/etcd")
        self.local = f"https://{config.loopback}:2379"
        self.endpoints = config.text("datastore-endpoint", self.local)
        self._origin = self.folder / "config"

    @property
    def initialized(self) -> bool:
        return (self.folder / "member/wal").is_dir()

    @property
    def name(self) -> str:
        file = self.folder / "name"
        if not file.exists():
            self.folder.mkdir(0o700, parents=True, exist_ok=True)
            write(file, f"{self.config.node_name}-{secrets.token_hex(4)}")
        return file.read_text()

    def url(self, port: int, scheme: str = "https") -> str:
        address = self.config.node_ips[0]
        return f"{scheme}://[{address}]:{port}" if ":" in address else f"{scheme}://{address}:{port}"

    @property
    def client_files(self) -> dict[str, str]:
        """A client's cafile, certfile and keyfile, as far as it has them."""
        names = {"cafile": "server-ca.crt", "certfile": "client.crt", "keyfile": "client.key"}
        if self.config.datastore is Datastore.EXTERNAL:
            return {kind: path for kind in names if (path := self.config.text(f"datastore-{kind}"))}
        return {kind: str(self.config.tls / "etcd" / name) for kind, name in names.items()}

    def ctl(self, *args: str, endpoints: str = "", stdin: str = "", timeout: int = 5) -> str:
        endpoints, flags = endpoints or self.endpoints, {"cafile": "cacert", "certfile": "cert", "keyfile": "key"}
        secure = [f"--{flags[kind]}={path}" for kind, path in self.client_files.items()]
        options = [f"--endpoints={endpoints}", f"--command-timeout={timeout}s", "--write-out=json"]
        options += secure if endpoints.startswith("https") else []
        return run(program(self.config, "etcdctl"), *options, *args, stdin=stdin)

    def membership(self, endpoints: str = "") -> Json:
        return dict(json.loads(self.ctl("member", "list", endpoints=endpoints)))

    def bootstrap_data(self, endpoints: str = "") -> dict[str, str]:
        found = json.loads(self.ctl("get", "--prefix", "/bootstrap/", endpoints=endpoints)).get("kvs", [])
        return {base64.b64decode(kv["key"]).decode(): base64.b64decode(kv["value"]).decode() for kv in found}

    def apiservers(self) -> list[str]:
        found = json.loads(self.ctl("get", "--prefix", "--keys-only", "/registry/masterleases/")).get("kvs", [])
        return [base64.b64decode(kv["key"]).decode().rpartition("/")[2] for kv in found]

    def remember(self, cluster: str, state: str, token: str = "") -> None:
        """Keeps the first start's options, so that a restart leaves the pod as it is."""
        origin = {
            "initial-cluster": cluster,
            "initial-cluster-state": state,
            "initial-cluster-token": token or "joined",
        }
        write(self._origin, json.dumps(origin))

    def found(self) -> None:
        log("Starting etcd for new cluster, cluster-reset=false")
        self.remember(f"{self.name}={self.url(2380)}", "new", secrets.token_hex(8))

    def join(self, members: list[Json]) -> None:
        endpoints = _client_urls(members)
        retry(lambda: self._add_learner(endpoints), "Waiting for other members to finish joining etcd cluster", 1)

    def _add_learner(self, endpoints: str) -> None:
        members, cluster = self.membership(endpoints)["members"], {self.name: self.url(2380)}
        for member in members:
            name = member.get("name", "")
            if name != self.name and name.rpartition("-")[0] == self.config.node_name:
                (self.folder / "name").unlink()
                raise Fatal(
                    "etcd cluster join failed: duplicate node name found, please use a unique name for this node"
                )
            if member["peerURLs"] != [self.url(2380)]:
                cluster[name or f"{member['ID']:x}"] = member["peerURLs"][0]
        if all(member["peerURLs"] != [self.url(2380)] for member in members):
            self.ctl("member", "add", self.name, "--learner", f"--peer-urls={self.url(2380)}", endpoints=endpoints)
            log(f"Adding member {self.name}={self.url(2380)} to etcd cluster {[m.get('name') for m in members]}")
        self.remember(",".join(f"{name}={url}" for name, url in cluster.items()), "existing")

    def confirm_membership(self) -> None:
        """Passes once this member votes at its own address; promotes it while it is a learner."""
        membership = self.membership(self._known_endpoints())
        members = membership["members"]
        mine = next((m for m in members if m["peerURLs"] == [self.url(2380)] and m.get("name") == self.name), None)
        if not mine:
            found = " ".join(f"{member.get('name', '')}={member['peerURLs'][0]}" for member in members)
            expected = f"{self.name}={self.url(2380)}"
            raise OSError(f"this server is a not a member of the etcd cluster. Found [{found}], expect: {expected}")
        if mine.get("isLearner"):
            # etcdctl 3.5 crashes when it prints a promotion as JSON.
            self.ctl("member", "promote", f"{mine['ID']:x}", "--write-out=simple", endpoints=_client_urls(members))
            log(f"Promoted learner {self.name}")
        write(self.folder / "cluster-id", str(membership["header"]["cluster_id"]))

    def _known_endpoints(self) -> str:
        """A learner cannot list members, so until its promotion the others are asked."""
        peers = [
            entry.partition("=")[2] for entry in json.loads(self._origin.read_text())["initial-cluster"].split(",")
        ]
        others = [peer.replace(":2380", ":2379") for peer in peers if peer != self.url(2380)]
        return ",".join(others) if others and not (self.folder / "cluster-id").exists() else self.local

    def was_removed(self, membership: Json) -> bool:
        file = self.folder / "cluster-id"
        same_cluster = file.exists() and file.read_text() == str(membership["header"]["cluster_id"])
        return same_cluster and all(member.get("name") != self.name for member in membership["members"])

    def remove_member(self, name: str) -> str:
        """Returns the URL that it had, if it was one."""
        members = self.membership()["members"]
        for member in members:
            if member.get("name") == name:
                if len(members) == 1:
                    raise OSError("etcdserver: re-configuration failed due to not enough started members")
                log(f"Removing name={name} id={member['ID']} address={member['peerURLs'][0]} from etcd")
                self.ctl("member", "remove", f"{member['ID']:x}")
                return str(member["peerURLs"][0])
        return ""

    def move_aside(self, label: str) -> None:
        if self.folder.exists():
            log(f"Pre-existing etcd data moved to {self.folder.rename(f'{self.folder}-{label}{int(time.time())}')}")

    def arguments(self) -> list[str]:
        tls, loopback = self.config.tls / "etcd", self.config.loopback
        metrics = f"http://{loopback}:2381"
        if self.config.enabled("etcd-expose-metrics"):
            metrics += f",{self.url(2381, 'http')}"
        defaults = json.loads(self._origin.read_text()) | {
            "name": self.name,
            "data-dir": self.folder,
            "advertise-client-urls": self.url(2379),
            "initial-advertise-peer-urls": self.url(2380),
            "listen-client-urls": f"{self.local},{self.url(2379)}",
            "listen-client-http-urls": f"https://{loopback}:2382",
            "listen-peer-urls": f"https://{loopback}:2380,{self.url(2380)}",
            "listen-metrics-urls": metrics,
            "cert-file": tls / "server-client.crt",
            "key-file": tls / "server-client.key",
            "trusted-ca-file": tls / "server-ca.crt",
            "client-cert-auth": True,
            "peer-cert-file": tls / "peer-server-client.crt",
            "peer-key-file": tls / "peer-server-client.key",
            "peer-trusted-ca-file": tls / "peer-ca.crt",
            "peer-client-cert-auth": True,
            "heartbeat-interval": 300,
            "election-timeout": 3000,
            "snapshot-count": 10000,
            "log-level": "warn",
        }
        return self.config.arguments("etcd-arg", defaults)

    @contextmanager
    def offline(self, folder: Path, *, copy: bool) -> Iterator[str]:
        """Serves a data folder, or a copy, as a cluster of one on loopback, and yields its endpoint."""
        endpoint = "http://127.0.0.1:2399"
        with tempfile.TemporaryDirectory(dir=self.folder.parent) as scratch:
            if copy:
                folder = shutil.copytree(folder, Path(scratch, "etcd"), ignore=shutil.ignore_patterns("*.tmp"))
            argv = [str(program(self.config, "etcd")), f"--data-dir={folder}", f"--name={self.name}"]
            argv += ["--force-new-cluster"]
            argv += [f"--listen-client-urls={endpoint}", f"--advertise-client-urls={endpoint}"]
            argv += ["--listen-peer-urls=http://127.0.0.1:2400", "--heartbeat-interval=20", "--election-timeout=100"]
            with subprocess.Popen(argv, stderr=subprocess.DEVNULL) as process:
                try:
                    with suppress(OSError):
                        self.ctl("endpoint", "health", endpoints=endpoint, timeout=20)
                    yield endpoint
                finally:
                    process.terminate()


def addresses(members: list[Json]) -> list[str]:
    return [host for url in _client_urls(members).split(",") if (host := urlsplit(url).hostname)]


def _client_urls(members: list[Json]) -> str:
    return ",".join(url for member in members if not member.get("isLearner") for url in member.get("clientURLs", []))
