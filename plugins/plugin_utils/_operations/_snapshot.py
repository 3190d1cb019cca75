"""snapshot.yml: which servers take, list or prune snapshots."""

from __future__ import annotations

import json
import os
import re
from typing import TypedDict

from ...module_utils._base._data import Vars
from .._base._errors import some
from .._base._local_files import lost_with_a_job
from .._rke2.plan._state import Cluster, Findings, Host
from .._rke2.run import _report
from .._rke2.settings import _config
from . import _operation
from ._operation import Controller, Operation, Place


class Call(Place):
    snapshot_dir: str
    s3: bool
    s3_from_secret: bool
    reads_bucket: bool


class SnapshotSteps(TypedDict):
    action: str
    name: str
    keep: int
    calls: list[Call]
    fetch_dir: str


def decide(cluster: Cluster, _controller: Controller, findings: Findings) -> Operation:
    settings = cluster.leading
    action, name, keep = (settings[f"rke2_snapshot_{key}"] for key in ("action", "name", "keep"))
    folder = settings["rke2_snapshot_fetch_dir"]
    _check_values(action, name, keep, folder, findings)
    if folder and settings["rke2_job"] and (lost := lost_with_a_job("rke2_snapshot_fetch_dir", folder)):
        findings.refuse(None, lost)
    _operation.check_has_snapshots(cluster, findings)
    if findings.refusals:
        return Operation()
    if action != "list":
        _operation.check_settled(cluster, findings)
    servers = _servers(cluster, action, findings)
    calls = [_call(server, cluster, findings) for server in servers]
    bucket = {}
    if action == "list" and calls:
        # One server lists the bucket for all. With none running, it is read with the inventory's keys.
        lister = next((call for call in calls if call["s3"]), None)
        calls = [{**call, "s3": call is lister} for call in calls]
        if lister is None and settings["rke2_snapshot_s3"] is not False:
            bucket = _operation.bucket(cluster, servers[0]) if _operation.has_bucket(cluster) else {}
    for call in calls:
        call["reads_bucket"] = bool(bucket) and call is calls[0]
    where = some(call["host"] for call in calls) + (" and in S3" if bucket or any(c["s3"] for c in calls) else "")
    lines = {"save": [f"Take the snapshot {name} on {where}."], "list": [f"List the snapshots on {where}."]}.get(
        action, []
    )
    lines += [f"Keep the newest {keep} named {name} on {where}."] if keep and action != "list" else []
    folder = os.path.abspath(os.path.expanduser(folder)) if folder else ""
    lines += [f"Copy it to {folder} on the controller, with the token that it needs."] if folder else []
    return Operation(
        lines=lines,
        has_work=action == "save",
        steps=SnapshotSteps(action=action, name=name, keep=keep or 0, calls=calls, fetch_dir=folder),
        secrets={"bucket": json.dumps(bucket) if bucket else ""},
    )


def _call(server: Host, cluster: Cluster, findings: Findings) -> Call:
    secret, bucket = (_config.text(server.disk_config, f"etcd-s3-{key}") for key in ("config-secret", "bucket"))
    return {
        **_operation.address(server),
        "snapshot_dir": server.rke2["snapshot_dir"],
        "s3": _uses_s3(server, cluster, findings),
        "s3_from_secret": bool(secret and not bucket),
        "reads_bucket": False,
    }


def _check_values(action: str, name: str, keep: int | None, folder: str | None, findings: Findings) -> None:
    if not re.fullmatch(r"[A-Za-z0-9][\w.-]{0,62}", name, re.ASCII):
        findings.refuse(None, f"rke2_snapshot_name is \"{name}\". Use up to 63 letters, digits, '-', '_' and '.'.")
    if (keep is not None and keep < 1) or (keep is None and action == "prune"):
        stated = "not set" if keep is None else keep
        findings.refuse(None, f"rke2_snapshot_keep is {stated}. Give the number of snapshots to keep, at least 1.")
    if folder and action != "save":
        findings.refuse(None, f"rke2_snapshot_fetch_dir copies a new snapshot, and the action is {action}. Unset it.")


def _servers(cluster: Cluster, action: str, findings: Findings) -> list[Host]:
    chosen = _operation.chosen_server(cluster, "rke2_snapshot_server", findings)
    asked = [s for s in ([chosen] if chosen else cluster.servers) if s.shape.etcd and (chosen or s.selected)]
    able = [s for s in asked if s.reachable and (action == "list" or (s.member and s.up and s.etcd_healthy))]
    unable = [server for server in asked if server not in able]
    for server in unable if not able or action != "save" else []:
        cause = "rke2-server or its etcd is down" if server.reachable else "it could not be observed"
        (findings.note if able else findings.refuse)(server, f"{cause}. Bring it up with site.yml.")
    if not asked:
        findings.refuse(
            None, "No server with etcd is chosen or inside --limit, and only those have snapshots. Include one."
        )
    return able[:1] if action == "save" else able


def _uses_s3(server: Host, cluster: Cluster, findings: Findings) -> bool:
    configured, asked = (
        bool(_config.flags("etcd-s3", server.disk_config.get("etcd-s3"))),
        cluster.leading["rke2_snapshot_s3"],
    )
    if asked and not configured and cluster.leading["rke2_snapshot_action"] != "list":
        findings.refuse(
            server,
            "rke2_snapshot_s3 is true, and the server has no bucket. Put etcd-s3: true and the etcd-s3-* keys in "
            "rke2_server_config, and run site.yml.",
        )
    return configured and asked is not False and server.up and server.etcd_healthy


def report(answers: list[Vars], copy: str | None, check_mode: bool) -> tuple[list[str], Vars]:
    """The closing lines and the stats, from each server's rke2_snapshot and the path of the controller's copy."""
    snapshots = [
        {**snapshot, "server": "s3" if snapshot["location"].startswith("s3://") else answer["item"]["host"]}
        for answer in answers
        for snapshot in answer["snapshots"]
    ]
    snapshots.sort(key=lambda snapshot: (snapshot["created"], snapshot["name"]))
    pruned = [name for answer in answers for name in answer.get("pruned", [])]
    columns = ("name", "created", "server", "location")
    rows = [[snapshot[column] for column in columns] for snapshot in snapshots]
    lines = _report.table([[column.upper() for column in columns], *rows]) if rows else []
    lines += [f"{'Would delete' if check_mode else 'Deleted'} {name}" for name in pruned]
    lines += (
        [f"Copied to {copy}. Guard it and its .token file: together they hold all the cluster's secrets."]
        if copy
        else []
    )
    return lines or ["No snapshot was listed, taken or deleted."], {
        "snapshots": snapshots,
        "pruned": pruned,
        "copy": copy,
    }
