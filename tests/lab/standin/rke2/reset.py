"""`rke2 server --cluster-reset`, with or without a snapshot to restore."""

from __future__ import annotations

import os
import secrets
import shutil
import socket
import time
import zipfile
from contextlib import suppress
from pathlib import Path

from support import runtime
from support.runtime import Fatal, log, write

from . import credentials, snapshots, static_pods
from .config import Config
from .etcd import Etcd, program
from .s3 import Bucket


def _check(config: Config, flag: Path) -> None:
    token_file = config.server / "token"
    if config.text("server"):
        raise Fatal(
            "cannot perform cluster-reset while server URL is set - remove server from configuration before resetting"
        )
    if config.text("cluster-reset-restore-path") and not config.secret("token") and not token_file.exists():
        raise Fatal(f"{token_file} does not exist, please pass --token to complete the restoration")
    if flag.exists():
        raise Fatal(
            "Managed etcd cluster membership was previously reset, please remove the cluster-reset flag and start "
            f"rke2 normally. If you need to perform another cluster reset, "
            f"you must first manually delete the file at {flag}"
        )
    with suppress(ConnectionError), socket.create_connection(("127.0.0.1", 9345), 2):
        raise Fatal("starting kubernetes: preparing server: listen tcp :9345: bind: address already in use")


def _snapshot_file(config: Config) -> Path:
    file = Path(config.text("cluster-reset-restore-path"))
    if settings := snapshots.bucket_of(config):
        log(f"Retrieving etcd snapshot {file} from S3")
        data, file = Bucket(settings).request("GET", str(file)), snapshots.default_folder(config) / file.name
        write(file, data)
    # Upstream has changed into the server folder by now, so a relative path starts there.
    file = config.server / file
    if not file.is_file():
        raise Fatal(f"starting kubernetes: preparing server: etcd: snapshot path does not exist: {file}")
    if file.suffix == ".zip":
        with zipfile.ZipFile(file) as archive:
            return Path(archive.extract(archive.namelist()[0], file.parent))
    return file


def _restore(etcd: Etcd, snapshot: Path) -> None:
    name, token = f"{etcd.config.node_name}-{secrets.token_hex(4)}", secrets.token_hex(8)
    etcd.move_aside("old-")
    options = [f"--data-dir={etcd.folder}", f"--name={name}", f"--initial-cluster={name}={etcd.url(2380)}"]
    options += [f"--initial-advertise-peer-urls={etcd.url(2380)}", f"--initial-cluster-token={token}"]
    runtime.run(program(etcd.config, "etcdutl"), "snapshot", "restore", snapshot, *options)
    write(etcd.folder / "name", name)
    etcd.remember(f"{name}={etcd.url(2380)}", "new", token)


def run(config: Config) -> None:
    etcd, flag = Etcd(config), config.server / "db/reset-flag"
    _check(config, flag)
    log(f"Starting rke2 {config.release} (stand-in)")
    password = credentials.server_password(config)
    os.makedirs(config.server / "db", 0o700, exist_ok=True)
    snapshot = _snapshot_file(config) if config.text("cluster-reset-restore-path") else None
    if not snapshot and not etcd.initialized:
        raise Fatal("there is no etcd data to reset")
    static_pods.kill_control_plane(config)
    if snapshot:
        _restore(etcd, snapshot)
    # As upstream, a wrong token shows only now, after the data has been replaced.
    write(flag, "")
    with etcd.offline(etcd.folder, copy=False) as endpoint:
        member = etcd.membership(endpoint)["members"][0]
        etcd.ctl("member", "update", f"{member['ID']:x}", f"--peer-urls={etcd.url(2380)}", endpoints=endpoint)
        stored = etcd.bootstrap_data(endpoint)
    write(etcd.folder / "cluster-id", "reset")
    shared = credentials.unseal(password, stored)
    if config.tls.exists():
        shutil.copytree(config.tls, f"{config.tls}-{int(time.time())}")
    log("Updating bootstrap data on disk from datastore")
    credentials.import_shared(config, shared)
    credentials.write_tokens(config, password)
    log(
        "Managed etcd cluster membership has been reset, restart without --cluster-reset flag now. "
        "Backup and delete ${datadir}/server/db on each peer etcd server and rejoin the nodes"
    )
