"""The plan: a pure function of wanted and observed state."""

from __future__ import annotations

from dataclasses import asdict, dataclass, field
from typing import Any, Callable

from ....module_utils._base._errors import KubemeshError
from ....module_utils._kube import _lease
from ..._api_vip import _kube_vip
from ..._base._errors import InvalidValue, grouped, some
from ..._gpu import _steps as _gpu_steps
from ..settings import _config, _inventory
from ..settings._config_layers import uses_cilium
from ..settings._version import Version
from . import (
    _api_steps,
    _control_plane,
    _health_notes,
    _identity,
    _kubeconfig,
    _membership,
    _rewritten,
    _shared,
    _upgrade,
    _waves,
)
from ._state import Cluster, Findings, Host, playbook
from .host import _artifacts, _host_steps, _preflight, _slurm_steps
from .host._host_steps import DEFER, JOIN, NOTHING, REPAIR, Steps

PARTS = ("rke2_server", "rke2_agent", "cilium_l2", "nvidia_gpu")


@dataclass
class Request:
    """What the run is asked to do, and what it found on the controller."""

    parts: tuple[str, ...] = PARTS  # none for a run that only verifies
    from_channel: str | None = None
    kubeconfig: str | None = None
    is_dead: Callable[[str], bool] = lambda _holder: False


@dataclass
class Plan:
    """Holds no secret. The manifests' text, which may, is returned beside it."""

    refusals: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    ask_channel: dict[str, str] = field(default_factory=dict)  # when set, nothing else is decided yet
    name: str = ""
    version: str = ""
    new_cluster: bool = False
    timeout: int = 0
    has_work: bool = False
    hosts: dict[str, Steps] = field(default_factory=dict)
    waves: list[_waves.Wave] = field(default_factory=list)
    manifests: dict[str, dict[str, Any]] = field(default_factory=dict)
    metadata: list[dict[str, Any]] = field(default_factory=list)
    l2: dict[str, Any] = field(default_factory=dict)
    gpu: dict[str, Any] = field(default_factory=dict)  # empty with no GPU host in this run
    kubeconfig: dict[str, Any] = field(default_factory=dict)
    cilium: dict[str, Any] = field(default_factory=dict)  # empty with another CNI
    api_vip: str = ""
    api_vip_image: dict[str, Any] = field(default_factory=dict)  # a new one, to try before the manifest changes
    copies_differ: bool = False  # whether RKE2 may rewrite a manifest on one server and not on another
    first_slurm: bool = False
    lease: dict[str, Any] = field(default_factory=dict)  # empty when none is needed
    servers: list[dict[str, Any]] = field(default_factory=list)  # those that run or will, the best for API work first
    token_server: dict[str, Any] = field(default_factory=dict)
    nodes: dict[str, dict[str, Any]] = field(default_factory=dict)  # the hosts to verify and report on

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)


def make(cluster: Cluster, request: Request) -> tuple[Plan, dict[str, str]]:
    """Returns the plan, and the text of each manifest by file name."""
    findings = Findings(notes=[("", note) for note in _inventory.notes(cluster.inventory)])
    plan = Plan(name=cluster.leading["rke2_cluster_name"], timeout=cluster.leading["rke2_timeout"])
    manifests: dict[str, str] = {}
    for host in cluster.hosts.values():
        host.selected = host.settings is not None and f"rke2_{host.role}" in request.parts
        _check_readable(host, findings)
        if host.reachable and host.rke2["restoring"]:
            findings.refuse(host, f"a restore has begun here and did not finish. Run {playbook('restore')} again.")
    _gpu_steps.select(cluster, request.parts, findings)
    if not findings.refusals:
        try:
            manifests = _decide(plan, cluster, request, findings)
        except (InvalidValue, KubemeshError) as error:
            findings.refuse(None, f"What the cluster holds cannot be used: {error}")
    if findings.refusals:
        return Plan(refusals=grouped(findings.refusals)), {}
    plan.notes = grouped(findings.notes)
    return plan, manifests


def _check_readable(host: Host, findings: Findings) -> None:
    try:
        if host.reachable:
            __ = host.disk_config, host.live_config
    except InvalidValue as error:
        findings.refuse(host, str(error))


def _decide(plan: Plan, cluster: Cluster, request: Request, findings: Findings) -> dict[str, str]:
    _identity.assign(cluster, findings)
    _membership.check_roles(cluster, findings)
    _membership.check_one_cluster(cluster, findings)
    _membership.check_stale_members(cluster, findings)
    _control_plane.check(cluster, findings)
    _preflight.check_clocks(cluster, findings)
    _preflight.check_l2_interfaces(cluster, findings)
    _health_notes.collect(cluster, findings)
    founder = _membership.founder(cluster, findings)
    holder = _membership.token_holder(cluster, findings) or founder
    offline = founder.wanted["rke2_artifacts_dir"] if founder else None
    newest = str(_artifacts.Folder(offline).newest()) if offline else request.from_channel
    version = _upgrade.for_newcomers(cluster, founder, newest)
    if holder is None or version is None:
        if offline:
            findings.refuse(founder, f"rke2_artifacts_dir {offline} holds no release. Run {playbook('download')}.")
        elif founder:
            settings = founder.wanted
            plan.ask_channel = {
                "host": founder.name,
                "url": f"{settings['rke2_channel_url']}/{settings['rke2_channel']}",
            }
            for host in cluster.changeable:
                _preflight.check_newcomer(host, findings)
        elif holder:
            findings.refuse(None, "No server can tell its RKE2 version. Set rke2_version to the one that they ran.")
        return {}

    plan.version, plan.new_cluster = str(version), founder is not None
    context = _host_steps.Context(cluster, founder, holder, _shared.config_to_copy(cluster, findings))
    targets = {host.name: _upgrade.target(host, cluster, version) for host in cluster.changeable}
    _upgrade.check(cluster, targets, findings)
    gpus = _gpu_steps.plan_hosts(cluster, request.parts, findings)
    plan.hosts = {name: _host_steps.decide(cluster.hosts[name], to, context, findings) for name, to in targets.items()}
    for name, steps in plan.hosts.items():
        steps.probes = _host_steps.probes(cluster.hosts[name], cluster, plan.hosts) if steps.action == JOIN else []
    plan.gpu = _gpu_steps.summary(cluster, request.parts, gpus, plan.hosts, findings)
    _hold_back_agents(plan, cluster, findings)
    _check_api_address(plan, cluster, findings)
    plan.waves = _waves.arrange(cluster, plan.hosts, findings)
    if any(not host.node_ip for host in cluster.changeable):
        return {}

    running = _best_first(plan, cluster)
    plan.servers, plan.token_server = [_address(server) for server in running], _address(holder)
    for name, steps in plan.hosts.items():
        own = steps.role == "server" and (
            cluster.hosts[name].serves_api or (cluster.api is None and cluster.hosts[name].shape.api)
        )
        api = _address(cluster.hosts[name] if own else running[0])
        steps.api_host, steps.api_data_dir = api["host"], api["data_dir"]
    manifests = _decide_addons(plan, cluster, request, running, _chart_version(plan, cluster, version), findings)
    plan.first_slurm = bool(cluster.inventory.slurm.hosts) and not _slurm_steps.is_installed(cluster)
    plan.nodes = _nodes_to_report(cluster, request.parts)
    plan.has_work = bool(
        plan.waves
        or plan.manifests
        or plan.metadata
        or plan.l2.get("changes")
        or any(gpu.tasks for gpu in gpus.values())
        or plan.kubeconfig.get("write")
        or any(steps.preparation for steps in plan.hosts.values())
    )
    _decide_lease(plan, cluster, request, findings)
    return manifests


def _best_first(plan: Plan, cluster: Cluster) -> list[Host]:
    """The servers that run or will. First is one whose API answers, or else the first that is to have one."""
    starting = (name for wave in plan.waves for name in wave.hosts if cluster.hosts[name].shape.api)
    first = cluster.api_server.name if cluster.api_server else next(starting, None)
    return sorted(
        (server for server in cluster.servers if server.member or server.changeable),
        key=lambda server: (server.name != first, not server.serves_api, not server.shape.api),
    )


def _nodes_to_report(cluster: Cluster, parts: tuple[str, ...]) -> dict[str, dict[str, Any]]:
    """A node with an `error` is left out of every wait, and fails the run at the end."""
    nodes = {}
    for host in cluster.servers + cluster.agents:
        joined = host.member and not any(part.startswith("rke2_") for part in parts)
        if host.selected or (host.settings and (joined or not parts)):
            node = {"role": host.role, "name": host.node_name, "address": ",".join(host.node_ip), "error": None}
            if not host.reachable:
                node.update(status="UNREACHABLE", error=f"could not be observed: {host.error}")
            elif not (host.member or host.selected):
                node.update(status="NOT JOINED", error="has not joined the cluster. Run site.yml.")
            nodes[host.name] = node
    return nodes


def _address(server: Host) -> dict[str, Any]:
    data_dir = server.rke2["data_dir"] if server.member else server.wanted.data_dir
    return {
        "host": server.name,
        "node": server.node_name,
        "data_dir": data_dir,
        "member": server.member,
        **server.shape._asdict(),
    }


def _chart_version(plan: Plan, cluster: Cluster, version: Version) -> Version:
    """The newest release that a server will run when this run ends: its charts are the ones in force."""
    after = [
        _upgrade.target(server, cluster, version)
        if server.name in plan.hosts and plan.hosts[server.name].action != DEFER
        else _upgrade.last_run(server, cluster)
        for server in cluster.members
    ]
    return max(filter(None, after), default=version)


def _decide_addons(
    plan: Plan, cluster: Cluster, request: Request, running: list[Host], version: Version, findings: Findings
) -> dict[str, str]:
    in_run = [server for server in running if server.settings]
    writable = in_run if set(request.parts) - {"rke2_agent"} else []
    if writable:
        _upgrade.check_ingress(cluster, version, findings)
    _gpu_steps.plan_manifest(cluster, request.parts, findings)
    _kube_vip.plan(cluster, findings)
    plan.api_vip = cluster.leading["rke2_api_vip"] or ""
    manifests, steps = _shared.manifests(cluster, writable, version, findings)
    folders = {server["host"]: server["data_dir"] for server in plan.servers}
    plan.manifests = {
        name: {**step, "data_dir": folders[name], "first": not cluster.hosts[name].rke2["data_dir_exists"]}
        for name, step in steps.items()
    }
    plan.copies_differ = len(running) > 1 and _rewritten.can_differ(manifests)
    # An image that comes from an archive is there only after the node's next start.
    if plan.manifests and not any(host.images.get("copy") for host in plan.hosts.values()):
        plan.api_vip_image = _kube_vip.new_image(cluster, manifests)
    plan.metadata = _api_steps.node_metadata(cluster, plan.hosts)
    if "cilium_l2" in request.parts or not request.parts:
        plan.l2 = _api_steps.l2(cluster, [server for server in in_run if server.shape.api], findings)
        if plan.l2 and not request.parts:
            plan.l2["changes"] = []
    if in_run and running[0].shape.api and "rke2_server" in request.parts and _kubeconfig.path(cluster.leading):
        plan.kubeconfig = _api_steps.kubeconfig(cluster, running, request.kubeconfig, findings)
    if uses_cilium(cluster.server_config):
        plan.cilium = {
            "kube_proxy_replacement": bool(cluster.server_config.get("disable-kube-proxy")),
            "annotations": _shared.cilium_annotations(manifests),
        }
    return manifests


def rehearse(context: _host_steps.Context, version: Version, findings: Findings) -> None:
    """Refuse now what the converge after a restore would: by then, the other servers have been emptied."""
    cluster, later = context.cluster, Findings()
    _gpu_steps.plan_hosts(cluster, PARTS, later)
    for agent in cluster.agents:
        if agent.changeable and agent.node_ip:
            _host_steps.decide(agent, _upgrade.target(agent, cluster, version), context, later)
    _gpu_steps.plan_manifest(cluster, PARTS, later)
    _kube_vip.plan(cluster, later)
    _shared.manifests(cluster, cluster.servers, version, later)
    findings.refusals += later.refusals


def _hold_back_agents(plan: Plan, cluster: Cluster, findings: Findings) -> None:
    """While a server's upgrade is deferred, no agent may start, or be able to boot, the newer version."""
    waiting = [
        server.name
        for server in cluster.members
        if server.name in plan.hosts
        and plan.hosts[server.name].action == DEFER
        and plan.hosts[server.name].version != str(_upgrade.last_run(server, cluster))
    ]
    for name, steps in plan.hosts.items():
        if waiting and steps.role == "agent" and steps.action != NOTHING:
            if steps.action == DEFER:
                steps.install = False
            elif steps.action != REPAIR or steps.install:
                findings.refuse(
                    cluster.hosts[name], f"it would start {steps.version} before {some(waiting)}. Allow their restart."
                )


def _check_api_address(plan: Plan, cluster: Cluster, findings: Findings) -> None:
    """Agents are pointed at the address only once every server's certificate names it."""
    address = cluster.leading.api_address
    variable = "rke2_api_address" if cluster.leading["rke2_api_address"] else "rke2_api_vip"
    lacking = [
        server.name
        for server in cluster.members
        if address not in (None, *server.node_ip, *_config.flags("tls-san", server.live_config.get("tls-san")))
        and (server.name not in plan.hosts or plan.hosts[server.name].action == DEFER)
    ]
    if lacking and any(steps.role == "agent" for steps in plan.hosts.values()):
        findings.refuse(
            None,
            f'{variable} is "{address}", which {some(lacking)} must be restarted for. Run on the servers first.',
        )


def _decide_lease(plan: Plan, cluster: Cluster, request: Request, findings: Findings) -> None:
    held = (cluster.api or {}).get("lease")
    gone = held and (cluster.leading["rke2_break_lease"] or request.is_dead(held["identity"]))
    if held and not gone and plan.has_work:
        findings.refuse(None, f"Nothing is done, since {_lease.held_message(held)}")
    # A run that was killed after its last restart leaves only its Lease, which would keep other controllers out.
    plan.has_work = plan.has_work or bool(gone and request.parts)
    if gone or any(wave.lease for wave in plan.waves) or (cluster.api and plan.manifests):
        jobs = max((steps.slurm["timeout"] for steps in plan.hosts.values() if steps.slurm), default=0)
        plan.lease = {
            "replaces": held["identity"] if held and gone else "",
            "seconds": 3 * plan.timeout + jobs,  # one node's drain, restart and return
            "at_start": cluster.api is not None,
        }
