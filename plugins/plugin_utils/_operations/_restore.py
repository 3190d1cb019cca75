"""restore.yml: where the snapshot is, whether it fits, and which server loads it."""

from __future__ import annotations

import json
import os
from typing import TypedDict

from ...module_utils._base import _paths
from ...module_utils._operations import _restore, _snapshot_file, _uninstall
from ...module_utils._rke2 import _backups, _token
from .._addons import ADDONS
from .._base._errors import InvalidValue, some
from .._base.kube import _kubeconfig_file
from .._rke2.plan import _identity, _membership, _phases
from .._rke2.plan._state import Cluster, Findings, Host, playbook
from .._rke2.plan.host import _host_steps, _node_config
from .._rke2.settings import _config, _version
from .._rke2.settings._version import Version
from . import _bootstrap, _operation, _reset
from ._operation import Controller, Forget, Operation, Place

CONTROLLER = "the controller"


class Answer(_restore.Copy, total=False):
    """Of the module rke2_restore_info."""

    tokens: list[str]
    msg: str


Answers = dict[str, Answer]  # by server, and one for the controller


class Question(Place):
    snapshot: str  # empty for a server that is asked for its tokens alone
    snapshot_dir: str


class LookSteps(TypedDict):
    calls: list[Question]


class RestoreSteps(TypedDict):
    first: str
    hosts: dict[str, _host_steps.Steps]
    data_dirs: dict[str, str]
    snapshot_dirs: dict[str, str]
    agents: list[str]
    upload: str
    source: str
    digest: str
    nodes: list[str]
    admit: bool
    replaced: list[str]
    forget: Forget


def local_path(cluster: Cluster) -> str | None:
    settings = cluster.leading
    wanted = settings["rke2_restore_from"] == "controller" and settings["rke2_restore_snapshot"]
    return os.path.abspath(os.path.expanduser(wanted)) if wanted else None


def look(cluster: Cluster, controller: Controller, findings: Findings) -> Operation:
    """What can be refused at once, and what to ask of each server."""
    settings = cluster.leading
    name, place = settings["rke2_restore_snapshot"], settings["rke2_restore_from"]
    consequence = "A restore stops every server, and undoes all that has happened since the snapshot."
    _operation.confirm(cluster, settings["rke2_cluster_name"], consequence, findings)
    lease = _operation.lease(cluster, controller, findings)
    _operation.check_has_snapshots(cluster, findings)
    if not name:
        listing = playbook("snapshot", snapshot_action="list")
        findings.refuse(None, f"rke2_restore_snapshot is not set. Give a name or a path; {listing} shows them.")
    _operation.require_every_server(
        cluster,
        "would go on with the old data. Include every server. Take one that is gone for good out of the inventory, "
        "and never let it start again.",
        findings,
    )
    if place == "s3" and not _operation.has_bucket(cluster):
        findings.refuse(
            None,
            "rke2_restore_from is s3, and rke2_server_config lacks etcd-s3-bucket, etcd-s3-access-key or "
            "etcd-s3-secret-key. Set them, or download the snapshot and restore from the controller.",
        )
    chosen = _operation.chosen_server(cluster, "rke2_restore_server", findings)
    if chosen and not chosen.holds_data:
        findings.refuse(chosen, "it is rke2_restore_server, and runs no etcd. Choose a server that does.")
    if findings.refusals:
        return Operation()
    able = [chosen] if chosen else _with_etcd(cluster)
    asked = {"server": able, "s3": able[:1]}.get(place, [])
    bucket = _operation.bucket(cluster, able[0]) if place == "s3" else {}
    calls: list[Question] = [
        {
            **_operation.address(server),
            "snapshot": name if server in asked else "",
            "snapshot_dir": server.rke2["snapshot_dir"],
        }
        for server in cluster.servers
    ]
    return Operation(
        steps=LookSteps(calls=calls), secrets={"bucket": json.dumps(bucket) if bucket else ""}, lease=lease
    )


def decide(cluster: Cluster, controller: Controller, findings: Findings, answers: Answers) -> Operation:
    bucket = look(cluster, controller, findings).secrets["bucket"]
    holder = _holder(cluster, answers, findings)
    if holder is None:
        return Operation()
    source, snapshot = answers[holder]["source"], answers[holder]["snapshot"]
    lease = _operation.lease(cluster, controller, findings)
    strangers = sorted({m["node"] for m in cluster.etcd_members} - {"", *(s.node_name for s in cluster.servers)})

    cluster = _without_api(cluster, findings)
    first = cluster.hosts.get(holder) or _operation.chosen_server(cluster, "rke2_restore_server", findings)
    first = first or _with_etcd(cluster)[0]
    replaced = _check_clusters(cluster, snapshot, controller, findings)
    _check_settings(cluster, snapshot, findings)
    tokens = _tokens(cluster, snapshot, answers, findings)
    version = _choose_version(cluster, snapshot, findings)
    if tokens is None or version is None or findings.refusals:
        return Operation()

    context = _host_steps.Context(cluster, first, first, None)
    hosts = {server.name: _host_steps.decide(server, version, context, findings) for server in cluster.servers}
    findings.refusals += _phases.rehearse(context, version, ADDONS)
    files = _files(first, hosts[first.name], tokens, findings)
    agents = [agent.name for agent in cluster.agents if agent.changeable and agent.member]
    _note_left_out(cluster, strangers, findings)
    others = [server.name for server in cluster.servers if server is not first]
    joining = [host for host in cluster.changeable if host is not first and not host.rke2["node_password"]]
    if joining and not first.shape.api:
        findings.note(None, "A reinstalled agent whose Node is in the snapshot joins only after remove_node.yml.")
    origin = "S3" if bucket else holder
    return Operation(
        lines=[
            f"Restore {source} from {origin} on {first.name}, with RKE2 {version}. Its checksum and token are right.",
            f"{some(hosts)}: stop RKE2 and all pods, move the data to {_uninstall.SET_ASIDE}<time> in the data folder",
            *([f"{some(others)}: join {first.name} afresh"] if others else []),
            *([f"{some(agents)}: stop RKE2 and start it again; pods keep running"] if agents else []),
            "Then the rest is converged and verified, as site.yml would.",
        ],
        closing=[
            f"The cluster is restored from {source}. Delete the {_uninstall.SET_ASIDE}* folders when you trust it."
        ],
        steps=RestoreSteps(
            first=first.name,
            hosts=hosts,
            data_dirs={server.name: server.rke2["data_dir"] for server in cluster.servers},
            snapshot_dirs=_operation.snapshot_dirs(cluster.servers),
            agents=agents,
            upload=source if holder == CONTROLLER else "",
            source=_restore.STAGED if holder == CONTROLLER else source,
            digest=snapshot["digest"],
            nodes=[host.node_name for host in cluster.changeable],
            admit=first.shape.api,
            replaced=[host.node_name for host in joining],
            forget={"path": cluster.leading.kubeconfig, "cas": replaced},
        ),
        secrets={"bucket": bucket, "files": json.dumps(files)},
        lease=lease,
        stats={"snapshot": source, "server": first.name, "version": str(version)},
    )


def _with_etcd(cluster: Cluster) -> list[Host]:
    """Those that have an API too come first."""
    return sorted((server for server in cluster.servers if server.shape.etcd), key=lambda server: not server.shape.api)


def _holder(cluster: Cluster, answers: Answers, findings: Findings) -> str | None:
    """Who has a good copy."""
    for name, answer in answers.items():
        if "tokens" not in answer:
            findings.refusals.append((name, f"the snapshot and the kept tokens could not be read: {answer.get('msg')}"))
    good = [name for name, answer in sorted(answers.items()) if "snapshot" in answer]
    wanted = cluster.leading["rke2_restore_snapshot"]
    if len({answers[name]["snapshot"]["digest"] for name in good}) > 1:
        findings.refuse(None, f'{some(good)} have different snapshots as "{wanted}". Choose with rke2_restore_server.')
    bad = [(name, answer) for name, answer in answers.items() if "problem" in answer]
    for name, answer in [] if good else bad:
        findings.refusals.append((name, f"{answer['source']} cannot be restored: {answer['problem']}. Use another."))
    if not (good or bad or findings.refusals):
        findings.refuse(
            None,
            f'rke2_restore_snapshot is "{wanted}", which was not found on the servers. List them with '
            f"{playbook('snapshot', snapshot_action='list')}, or set rke2_restore_from to s3 or controller.",
        )
    return good[0] if good and not findings.refusals else None


def _without_api(cluster: Cluster, findings: Findings) -> Cluster:
    """What today's API holds is about to be replaced, so it decides nothing."""
    offline = _operation.variant(cluster)
    for host in offline.hosts.values():
        host.node_ip = []
        if host.reachable:
            host.seen["cluster"] = None
    _identity.assign(offline, findings)
    _membership.check_roles(offline, findings)
    return offline


def _is_foreign(host: Host, snapshot: _snapshot_file.Contents) -> bool:
    ca = host.reachable and host.rke2["ca"]
    return bool(ca and snapshot["ca"] and ca.strip() != snapshot["ca"].strip())


def _check_clusters(
    cluster: Cluster, snapshot: _snapshot_file.Contents, controller: Controller, findings: Findings
) -> list[str]:
    """Servers may hold another cluster, such as one that site.yml founded on blank hosts. Returns its CA."""
    for agent in cluster.agents:
        if _is_foreign(agent, snapshot):
            findings.refuse(
                agent,
                f"it joined another cluster than the snapshot's. If the snapshot is right, clear the host first with "
                f"{playbook('reset')} --limit {agent.name}.",
            )
    foreign = [server for server in cluster.servers if _is_foreign(server, snapshot)]
    for server in foreign:
        findings.note(server, "it holds another cluster than the snapshot's, which the restored one replaces.")
    replaced = sorted({server.rke2["ca"] or "" for server in foreign})
    try:
        left = _reset.without(_operation.admin_kubeconfig(cluster, controller), replaced)
        if snapshot["ca"]:
            _kubeconfig_file.check_owner(left, cluster.leading["rke2_cluster_name"], snapshot["ca"])
    except InvalidValue as error:
        path = cluster.leading.kubeconfig
        findings.refuse(None, f"{path} {error}, and is not overwritten. Set rke2_kubeconfig_path, or delete the file.")
    return replaced


def _check_settings(cluster: Cluster, snapshot: _snapshot_file.Contents, findings: Findings) -> None:
    then, now = snapshot["settings"], cluster.server_config
    if then is None:
        return
    for key in _config.differing(then, now, _snapshot_file.SETTINGS):
        findings.refuse(
            None,
            f'"{key}" is {_config.shown(key, now.get(key))} in the inventory and {_config.shown(key, then[key])} in '
            "the snapshot, and cannot change. Set the snapshot's value.",
        )


def _tokens(
    cluster: Cluster, snapshot: _snapshot_file.Contents, answers: Answers, findings: Findings
) -> dict[str, str] | None:
    """The tokens of the snapshot's time, as the first server's config is to hold them."""
    asked = _token.password_of(cluster.leading["rke2_token"] or "")
    known = [asked, *(token for answer in answers.values() for token in answer["tokens"])]
    current = [server.password for server in cluster.servers if server.rke2["token"]]
    token = next(
        (token for token in known + current if token and _backups.token_id(token) in snapshot["bootstrap"]), None
    )
    if token is None:
        kept = f"{_backups.TOKENS}/{min(snapshot['bootstrap'])}.json"
        findings.refuse(
            None,
            f"The snapshot needs the token of its time, and {'rke2_token is another' if asked else 'none here fits'}. "
            f"Set rke2_token to it. A copy may be in <snapshot>.token on the controller, or in {kept} on a server.",
        )
        return None
    if asked and asked != token:
        findings.refuse(
            None,
            "rke2_token is not the token of the snapshot's time, which was found. Restore with -e rke2_token= to use "
            f"that one, then go back to yours with {playbook('rotate_token')}.",
        )
    if current and token not in current:
        findings.note(None, "The cluster goes back to the token of the snapshot's time. If that leaked, rotate again.")
    agent = _agent_token(
        cluster, _bootstrap.agent_password(snapshot["bootstrap"][_backups.token_id(token)], token), findings
    )
    return {"token": token, "agent-token": agent} if agent and agent != token else {"token": token}


def _agent_token(cluster: Cluster, recorded: str | None, findings: Findings) -> str | None:
    """With any other than the recorded one, RKE2 finds its password file newer than etcd's, and will not restart."""
    asked = _token.password_of(cluster.server_config.get("agent-token", ""))
    if recorded and asked and asked != recorded:
        findings.refuse(None, '"agent-token" in the inventory is not the snapshot\'s. Put that back, or remove it.')
    held = [server.rke2["agent_token"] for server in cluster.servers]
    held += [agent.disk_config.get("token") for agent in cluster.agents if agent.member]
    passwords = [recorded, asked, *(_token.password_of(str(token)) for token in held if token)]
    found = next((password for password in passwords if password and not _token.BOOTSTRAP.fullmatch(password)), None)
    if found is None:
        findings.refuse(
            None,
            "The snapshot's agent token could not be read. Set agent-token in rke2_server_config to it, or to the "
            "server token if the cluster had none.",
        )
    return found


def _choose_version(cluster: Cluster, snapshot: _snapshot_file.Contents, findings: Findings) -> Version | None:
    """rke2_version, or else the newest of the snapshot's and those of the nodes that have survived."""
    taken = max(filter(None, map(_version.read, snapshot["versions"])), default=None)
    survivors = [host for host in cluster.hosts.values() if host.member and not _is_foreign(host, snapshot)]
    newest = max(filter(None, [taken, *(host.installed for host in survivors)]), default=None)
    version = _version.read(cluster.leading["rke2_version"]) or newest
    if version is None:
        findings.refuse(None, "The snapshot does not tell its RKE2 version. Set rke2_version to the one that took it.")
        return None
    if taken and not (taken <= version and version.minor <= taken.minor + 1):
        findings.refuse(
            None,
            f"The snapshot is from {taken}, and {version} would load it. Data is not migrated back, and no minor may "
            f"be skipped: set rke2_version to {taken}.",
        )
    for agent in survivors:
        if agent.role == "agent" and agent.installed and agent.installed > version:
            findings.refuse(
                agent,
                f"it has {agent.installed}, ahead of the servers' {version}. Clear it first with {playbook('reset')} "
                f"--limit {agent.name}; the restore then joins it again.",
            )
    return version


def _files(first: Host, steps: _host_steps.Steps, tokens: dict[str, str], findings: Findings) -> dict[str, str | None]:
    """RKE2 refuses to restore while `server` is set, and takes the token from its config."""
    alone = {key: value for key, value in steps.config.items() if key != "server"}
    files = _node_config.files(first.wanted, alone, steps.no_proxy, tokens, first.files)
    result = _config.effective(_node_config.overlay(first.files, files))
    for key in _config.differing(tokens, result, ("server", "token", "token-file")):
        findings.refuse(first, f'a file in {_paths.DROP_IN_DIR} sets "{key}", which a restore must set. Remove it.')
    return files


def _note_left_out(cluster: Cluster, strangers: list[str], findings: Findings) -> None:
    if strangers:
        findings.note(None, f"etcd also has {some(strangers)}, which the inventory lacks. Keep those hosts off.")
    reached = {agent.name for agent in cluster.agents if agent.changeable}
    if missed := [name for name in cluster.inventory.agents if name not in reached]:
        findings.note(None, f"Restart rke2-agent on {some(missed)} afterwards: this run cannot.")
