"""`rke2 etcd-snapshot`, a client of the running server."""

from __future__ import annotations

import json

from support.kube import resource
from support.runtime import Fatal, Json, log

from .access import LOCAL_SUPERVISOR, Supervisor, Token
from .config import Config
from .snapshots import bucket_of

OPERATIONS = {"save": "save", "delete": "delete", "prune": "prune", "ls": "list", "list": "list", "l": "list"}
ALIASES = {"name": "etcd-snapshot-name", "dir": "etcd-snapshot-dir"}


def _as_resource(config: Config, snapshot: Json) -> Json:
    remote, size = snapshot["location"].startswith("s3:"), snapshot["size"]
    spec = {"snapshotName": snapshot["name"], "location": snapshot["location"]}
    spec["nodeName"] = "s3" if remote else config.node_name
    quantity = f"{size // 1000}k" if size and size % 1000 == 0 else str(size)
    status = {"size": quantity, "creationTime": snapshot["created"], "readyToUse": True}
    name = f"{'s3' if remote else 'local'}-{snapshot['name']}"
    return resource("k3s.cattle.io/v1", "ETCDSnapshotFile", name, spec=spec, status=status)


def _print_list(config: Config, snapshots: list[Json]) -> None:
    if config.text("output") == "json":
        print(json.dumps({"kind": "List", "apiVersion": "v1", "items": [_as_resource(config, s) for s in snapshots]}))
        return
    print("Name Location Size Created")
    for snapshot in snapshots:
        print(*snapshot.values())


def run(config: Config, operands: list[str]) -> None:
    if not operands or operands[0] not in OPERATIONS:
        raise Fatal("usage: rke2 etcd-snapshot save|ls|delete|prune")
    if config.enabled("help"):
        print("OPTIONS:\n   --name value\n   --s3-retention value, --etcd-s3-retention value (default: 5)")
        return
    operation, names = OPERATIONS[operands[0]], operands[1:]
    if operation == "delete" and not names:
        raise Fatal("no snapshots given for removal")
    for flag, values in config.flags.items():
        config.values[ALIASES.get(flag, f"etcd-{flag}" if flag.startswith(("s3", "snapshot-")) else flag)] = values
    request = {
        "operation": operation,
        "names": names,
        "name": config.text("etcd-snapshot-name", "on-demand"),
        "dir": config.text("etcd-snapshot-dir"),
        "compress": config.enabled("etcd-snapshot-compress"),
        "retention": int(config.text("etcd-snapshot-retention", "5")),
        "s3": bucket_of(config),
    }
    token = Token.parse(config.text("etcd-token") or (config.server / "token").read_text().strip())
    server = Supervisor(config.text("etcd-server", LOCAL_SUPERVISOR), token, "server")
    answer = json.loads(server.request("/db/snapshot", "POST", request, timeout=150))
    if operation == "list":
        _print_list(config, answer)
        return
    for name in answer:
        log(f"Snapshot {name} {'saved' if operation == 'save' else 'deleted'}.")
    for name in set(names) - set(answer):
        log(f"Snapshot {name} not found.", "warning")
