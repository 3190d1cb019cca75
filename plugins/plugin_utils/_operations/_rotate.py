"""rotate_token.yml and rotate_certs.yml. Both only leave restarts pending, and the core's roll does those."""

from __future__ import annotations

import secrets
from typing import TypedDict

from ...module_utils._base import _paths
from ...module_utils._rke2 import _backups, _token
from .._base import _yaml
from .._base._errors import some
from .._rke2.plan import _membership
from .._rke2.plan._state import Cluster, Findings, Host
from .._rke2.settings import _config
from . import _operation
from ._operation import Controller, Operation, Place


class CertificateSteps(TypedDict):
    hosts: list[str]


class TokenSteps(TypedDict):
    stage: dict[str, str]  # data folders, by server
    seen_with: dict[str, str]  # the ids of their tokens
    rotator: Place | None
    mend_first: bool  # by a converge with the old token


def certificates(cluster: Cluster, controller: Controller, findings: Findings) -> Operation:
    hosts = [host.name for host in cluster.changeable if host.member and not host.in_maintenance]
    if not hosts:
        findings.refuse(None, "No host of this run has joined a cluster, so none has certificates. Run site.yml.")
        return Operation()
    changed = _operation.variant(cluster)
    for name in hosts:
        changed.hosts[name].seen["rke2"]["renew_certificates"] = True
    deferred = [name for name in hosts if not cluster.hosts[name].wanted["rke2_allow_restart"]]
    renewed = [name for name in hosts if name not in deferred]
    return Operation(
        lines=[f"{some(hosts)}: ask for new leaf certificates", *_operation.preview(changed, controller, findings)],
        closing=[
            *([f"New certificates are in use on {some(renewed)}. The CAs are as they were."] if renewed else []),
            *([f"{some(deferred)} get theirs once site.yml may restart them."] if deferred else []),
        ],
        steps=CertificateSteps(hosts=hosts),
        lease=_operation.lease(cluster, controller, findings),
        stats={"renewed": renewed, "pending": deferred},
    )


def token(cluster: Cluster, controller: Controller, findings: Findings) -> Operation:
    """Makes the cluster's token that of rke2_token, or a random one. A rotation that is under way is finished."""
    _operation.check_settled(cluster, findings)
    _operation.require_every_server(
        cluster, "would not start again with the old token. Include every server.", findings
    )
    servers = [server for server in cluster.members if server.rke2["token"]]
    if not (servers or findings.refusals):
        findings.refuse(None, "There is no cluster yet. Run site.yml.")
    if findings.refusals:
        return Operation()

    held = {server.password for server in servers}
    asked = _token.password_of(cluster.leading["rke2_token"] or "")
    under_way = _under_way(cluster, servers, findings)
    new = under_way or asked or secrets.token_hex(32)
    rotator = None if new in held else cluster.api_server
    if new not in held and (stuck := [s.name for s in servers if not s.up and _configured(s) not in {"", *held}]):
        return Operation(
            lines=[
                f"{some(stuck)} restarted in the middle of a rotation. First, the old token is put back.",
                *_operation.preview(cluster, controller, findings),
                "Then the token is rotated.",
            ],
            steps=TokenSteps(stage={}, seen_with={}, rotator=None, mend_first=True),
            lease=_operation.lease(cluster, controller, findings),
        )
    if new not in held:
        check_ready(cluster, "would not start again with the old token", findings)
    elif not under_way:
        line = (
            "The cluster's token is rke2_token already. To rotate it, change rke2_token, or unset it for a random one."
        )
        return Operation(
            lines=[line],
            has_work=False,
            steps=TokenSteps(stage={}, seen_with={}, rotator=None, mend_first=False),
            stats={"rotated": False},
        )

    credentials = {server.name: _credentials(server, new, findings) for server in servers}
    if findings.refusals:
        return Operation()
    changed = _after(cluster, credentials, rotator, new)
    kept = some(sorted(_backups.path_of(password) for password in held - {new})) or _backups.TOKENS
    first = f"Rotate to {'rke2_token' if asked else 'a random token'} on {rotator.name}" if rotator else None
    _note_agents(cluster, servers[0], findings)
    waiting = [server.name for server in servers if not server.wanted["rke2_allow_restart"]]
    old = f"Earlier snapshots need the old token. The servers keep it in {kept}, where restore.yml finds it."
    return Operation(
        lines=[
            f"{first or 'Finish the rotation that is under way'}.",
            old,
            *_operation.preview(changed, controller, findings),
        ],
        closing=[
            f"The token is rotated. The new one is in {servers[0].rke2['data_dir']}/server/token on the servers.",
            old,
            *([f"{some(waiting)} take the old token until site.yml may restart them."] if waiting else []),
        ],
        steps=TokenSteps(
            stage={s.name: s.rke2["data_dir"] for s in servers if rotator or _configured(s) != new},
            seen_with={server.name: _backups.token_id(server.password) for server in servers},
            rotator=_operation.address(rotator) if rotator else None,
            mend_first=False,
        ),
        secrets={"credentials": credentials, "token": new},
        lease=_operation.lease(cluster, controller, findings),
        stats={"rotated": True, "old_token_file": kept},
    )


def _configured(server: Host) -> str:
    return "".join(_config.flags("token", server.disk_config.get("token"))[-1:])


def _under_way(cluster: Cluster, servers: list[Host], findings: Findings) -> str | None:
    """The token that the cluster has already been given, while some server still runs the old one."""
    held = {server.password for server in servers}
    if len(held) == 1:
        stale = any(
            _configured(server) in held and _config.differing(server.disk_config, server.live_config, ["token"])
            for server in servers
        )
        return held.pop() if stale else None
    if holder := _membership.token_holder(cluster, Findings()):
        return holder.password
    # After `rke2 token rotate` by hand, one token file has what no config has.
    unconfigured = held - set(map(_configured, servers))
    if len(unconfigured) != 1:
        findings.refuse(
            None,
            "The servers hold different tokens, and it is not clear which is the cluster's. Put the right one in "
            f"{_paths.CREDENTIALS} on every server, and restart them one at a time.",
        )
    return min(unconfigured or held)


def check_ready(cluster: Cluster, otherwise: str, findings: Findings) -> None:
    _operation.api_server(cluster, findings)
    for server in cluster.members:
        if not (server.up and server.healthy):
            findings.refuse(server, "rke2-server or its etcd is down. Bring it up with site.yml first.")
        elif server.foreign or server.rke2["running"] is None:
            findings.refuse(server, "it does not run the configuration that site.yml gives it. Run site.yml first.")
    if strangers := sorted(
        {m["node"] or m["address"] for m in cluster.etcd_members} - {s.node_name for s in cluster.members}
    ):
        findings.refuse(
            None,
            f"etcd also has {some(strangers)}, which {otherwise}. Add it to the "
            "inventory, or remove it with playbooks/remove_node.yml.",
        )


def _full_token(server: Host, password: str) -> str:
    return f"K10{_token.parse(str(server.rke2['token'])).ca_hash}::server:{password}"


def _credentials(server: Host, password: str, findings: Findings) -> str:
    present = _yaml.load_map(server.files.get(_paths.CREDENTIALS))
    text = _paths.HEADER + _yaml.dump({**present, "token": _full_token(server, password)})
    result = _config.effective({**server.files, _paths.CREDENTIALS: text})
    for key in _config.differing({"token": password}, result, ("token", "token-file")):
        findings.refuse(server, f'a file in {_paths.DROP_IN_DIR} sets "{key}", and would undo the rotation. Remove it.')
    return text


def _after(cluster: Cluster, credentials: dict[str, str], rotator: Host | None, password: str) -> Cluster:
    changed = _operation.variant(cluster)
    for name, text in credentials.items():
        changed.hosts[name].seen["rke2"]["files"][_paths.CREDENTIALS] = text
    if rotator:
        held = changed.hosts[rotator.name].rke2
        held["token"] = _full_token(rotator, password)
        held["agent_token"] = held["token"] if _is_shared(rotator) else held["agent_token"]
    return changed


def _is_shared(server: Host) -> bool:
    """Whether the cluster has no agent token, so that agents hold the server's."""
    return _token.password_of(server.rke2["agent_token"] or "") == server.password


def _note_agents(cluster: Cluster, server: Host, findings: Findings) -> None:
    reached = {agent.name for agent in cluster.agents if agent.changeable}
    missed = [name for name in cluster.inventory.agents if name not in reached]
    if missed and _is_shared(server):
        findings.note(None, f"{some(missed)} keep the old token, and cannot restart until site.yml has run on them.")
