"""rotate_encryption_key.yml. Every server has the new key before any uses it, so Secrets stay readable throughout."""

from __future__ import annotations

from typing import TypedDict

from ...module_utils._rke2 import _encryption
from .._base._errors import some
from .._rke2.plan._state import Cluster, Findings
from .._rke2.settings import _config
from . import _operation, _rotate
from ._operation import Controller, Operation, Place

_SAID = {
    "prepare": "add a new key",
    "rotate": "encrypt new Secrets with it",
    "reencrypt": "encrypt all Secrets with it, and drop the old key",
    "rotate-keys": "add a new key, encrypt all Secrets with it, and drop the old key",
}


class KeySteps(TypedDict):
    leader: Place
    stages: list[str]
    catch_up: bool  # some servers are yet to get the leader's keys
    has_followers: bool
    readers: dict[str, str]  # the data folders of the servers with an API
    snapshot: str  # the server that takes one; empty for none
    snapshot_dirs: dict[str, str]


def decide(cluster: Cluster, controller: Controller, findings: Findings) -> Operation:
    _operation.check_settled(cluster, findings)
    _operation.require_every_server(cluster, "could not read the Secrets afterwards. Include every server.", findings)
    if not findings.refusals:
        _rotate.check_ready(cluster, "could not read the Secrets afterwards", findings)
    if findings.refusals:
        return Operation()
    servers, newest = cluster.members, cluster.newest_keys
    ahead = [server for server in servers if server.rke2["encryption_keys"] == newest and server.serves_api]
    secretbox = _config.text(servers[0].live_config, "secrets-encryption-provider") == "secretbox"
    _check(cluster, bool(ahead), findings)
    if findings.refusals:
        return Operation()

    leader, passed = ahead[0], _encryption.progress(newest)[1]
    catch_up = any(server.rke2["encryption_keys"] != newest for server in servers)
    resuming = catch_up or passed < len(_encryption.STAGES)
    stages = list(_encryption.STAGES[passed if resuming else 0 :])
    # RKE2 has the stages for aescbc alone.
    stages = ["rotate-keys"] if secretbox and stages else stages
    followers = [server.name for server in servers if server is not leader]
    restart = f", then restart {some(followers)} one at a time" if followers else ""
    saver = next((server.name for server in servers if server.shape.etcd and not resuming), "")
    if secretbox and len([server for server in servers if server.shape.api]) > 1:
        findings.note(None, f"With secretbox, {some(followers)} cannot read Secrets until they have restarted.")
    lines = ["Finish the rotation that is under way."] if resuming else ["Take an etcd snapshot."] * bool(saver)
    lines += [f"Restart the servers that lack the keys of {leader.name}."] * catch_up
    lines += [f"{leader.name}: {_SAID[stage]}{restart}" for stage in stages]
    return Operation(
        lines=lines + (_operation.preview(cluster, controller, findings, ("rke2_server",)) if followers else []),
        closing=[
            "Every Secret is encrypted with a new key. Earlier snapshots hold the old key, and can still be restored."
        ],
        steps=KeySteps(
            leader=_operation.address(leader),
            stages=stages,
            catch_up=catch_up,
            has_followers=bool(followers),
            readers={server.name: server.rke2["data_dir"] for server in servers if server.shape.api},
            snapshot=saver,
            snapshot_dirs=_operation.snapshot_dirs(servers),
        ),
        lease=_operation.lease(cluster, controller, findings),
        stats={"rotated": True},
    )


def _check(cluster: Cluster, has_leader: bool, findings: Findings) -> None:
    if not (has_leader and 0 < len(cluster.newest_keys) < 3):
        findings.refuse(
            None,
            f"The servers have {len(cluster.newest_keys)} encryption keys in use, or the newest is on no server with "
            "an API. See `rke2 secrets-encrypt status` on each.",
        )
    for server in cluster.members:
        arguments = _config.flags("kube-apiserver-arg", server.live_config.get("kube-apiserver-arg"))
        for argument in (argument for argument in arguments if argument.startswith("encryption-provider-config")):
            findings.refuse(
                server, f'"kube-apiserver-arg" has "{argument}", so RKE2 does not manage its keys. Remove it.'
            )
        if len(cluster.members) > 1 and not server.wanted["rke2_allow_restart"]:
            findings.refuse(
                server, "rke2_allow_restart is false, and it must restart. Pass -e rke2_allow_restart=true."
            )
