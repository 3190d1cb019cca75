"""Making the plan: named phases that decide from wanted and observed state, and contact nothing."""

from __future__ import annotations

from ....module_utils._base._errors import KubemeshError
from ..._base._errors import InvalidValue, grouped
from ..settings import _inventory
from ..settings._config_layers import uses_cilium
from ..settings._version import Version
from . import (
    _addon,
    _api_steps,
    _control_plane,
    _health_notes,
    _identity,
    _kubeconfig,
    _maintenance,
    _membership,
    _rewritten,
    _shared,
    _upgrade,
    _waves,
)
from ._addon import Addons
from ._other_runs import Claim
from ._plan import Lease, Plan, Reported, Server
from ._planning import Planning, Request
from ._state import Cluster, Findings, Host, playbook
from .host import _artifacts, _causes, _host_steps, _patch_steps, _preflight, _slurm_steps
from .host._host_steps import DEFER, JOIN


def select_hosts(run: Planning, addons: Addons) -> None:
    for host in run.cluster.hosts.values():
        host.selected = host.settings is not None and f"rke2_{host.role}" in run.parts and not host.in_maintenance
        try:
            if host.reachable:
                __ = host.disk_config, host.live_config
        except InvalidValue as error:
            if host.in_maintenance and host.role == "agent":
                host.observed, host.error = None, str(error)
            else:
                run.findings.refuse(host, str(error))
        if host.reachable and host.rke2["restoring"]:
            run.findings.refuse(host, f"a restore has begun here and did not finish. Run {playbook('restore')} again.")
    for addon in addons:
        addon.select(run)
    run.ended = bool(run.findings.refusals)


def check_cluster(run: Planning, addons: Addons) -> None:
    for check in (
        _identity.assign,
        _maintenance.name_nodes,
        _membership.check_roles,
        _membership.check_one_cluster,
        _membership.check_stale_members,
        _control_plane.check,
        _preflight.check_clocks,
        _health_notes.collect,
    ):
        check(run.cluster, run.findings)
    for addon in addons:
        addon.check(run)


def choose_founder_and_version(run: Planning, _addons: Addons) -> None:
    cluster, findings = run.cluster, run.findings
    founder = _membership.founder(cluster, findings)
    for problem in _inventory.only_when_new(cluster.inventory) if founder else ():
        findings.refuse(None, " ".join(problem))
    holder = _membership.token_holder(cluster, findings) or founder
    offline = founder.wanted["rke2_artifacts_dir"] if founder else None
    newest = str(_artifacts.Folder(offline).newest()) if offline else run.request.from_channel
    version = _upgrade.for_newcomers(cluster, founder, newest)
    if holder and version:
        run.version, run.plan.version, run.plan.new_cluster = version, str(version), founder is not None
        run.context = _host_steps.Context(cluster, founder, holder, _shared.config_to_copy(cluster, findings))
        return
    run.ended = True
    if offline:
        findings.refuse(founder, f"rke2_artifacts_dir {offline} holds no release. Run {playbook('download')}.")
    elif founder:
        url = f"{founder.wanted['rke2_channel_url']}/{founder.wanted['rke2_channel']}"
        run.plan.ask_channel = {"host": founder.name, "url": url}
        for host in cluster.changeable:
            _preflight.check_newcomer(host, findings)
    elif holder:
        findings.refuse(None, "No server can tell its RKE2 version. Set rke2_version to the one that they ran.")


def plan_hosts(run: Planning, addons: Addons) -> None:
    cluster, plan = run.cluster, run.plan
    targets = {host.name: _upgrade.target(host, cluster, run.version) for host in cluster.changeable}
    _upgrade.check(cluster, targets, run.findings)
    run.context.patches = _patch_steps.plan(cluster, run.findings)
    for addon in addons:
        addon.plan_hosts(run)
    for name, version in targets.items():
        plan.hosts[name] = _host_steps.decide(cluster.hosts[name], version, run.context, run.findings)
    for name, steps in plan.hosts.items():
        steps.probes = _host_steps.probes(cluster.hosts[name], cluster, plan.hosts) if steps.action == JOIN else []


def order_waves(run: Planning, _addons: Addons) -> None:
    run.plan.waves = _waves.arrange(run.cluster, run.plan.hosts, run.findings)
    run.ended = any(not host.node_ip for host in run.cluster.changeable)


def choose_api_servers(run: Planning, _addons: Addons) -> None:
    """First is one whose API answers, or else the first that is to have one."""
    cluster, plan = run.cluster, run.plan
    starting = (name for wave in plan.waves for name in wave.hosts if cluster.hosts[name].shape.api)
    first = cluster.api_server.name if cluster.api_server else next(starting, None)
    run.running = sorted(
        (server for server in cluster.servers if server.member or server.changeable),
        key=lambda server: (server.name != first, not server.serves_api, server.in_maintenance, not server.shape.api),
    )
    plan.servers, plan.token_server = list(map(_server, run.running)), _server(run.context.token_holder)
    plan.api_server = _kubeconfig.api_line_of(run.running[0])
    for name, steps in plan.hosts.items():
        host = cluster.hosts[name]
        own = steps.role == "server" and (host.serves_api or (cluster.api is None and host.shape.api))
        api = host if own else run.running[0]
        spares = [server for server in run.running if server.serves_api and server is not api][:2]
        steps.api_servers = [{"host": server.name, "data_dir": server.data_dir} for server in (api, *spares)]


def plan_manifests(run: Planning, addons: Addons) -> None:
    cluster, plan = run.cluster, run.plan
    writable = run.servers_in_run if set(run.parts) - {"rke2_agent"} else []
    version = run.chart_version = _chart_version(plan, cluster, run.version)
    if writable:
        _upgrade.check_ingress(cluster, version, run.findings)
    run.manifests, plan.manifests = _shared.manifests(
        cluster, _manifests_of(addons, run), writable, version, run.findings
    )
    plan.copies_differ = len(run.running) > 1 and _rewritten.can_differ(run.manifests)


def plan_api_work(run: Planning, _addons: Addons) -> None:
    cluster, plan = run.cluster, run.plan
    plan.metadata = _api_steps.node_metadata(cluster, plan.hosts)
    plan.maintenance = _maintenance.moves(cluster, run.parts, run.findings)
    # Under a limit without a server, Slurm still needs one.
    needed = run.servers_in_run or (cluster.inventory.slurm.hosts and run.request.kubeconfig is None)
    wanted = cluster.leading["rke2_job"] or (needed and "rke2_server" in run.parts)
    if wanted and run.running and run.running[0].shape.api and cluster.leading.kubeconfig:
        plan.kubeconfig = _api_steps.kubeconfig(cluster, run.running, run.request.kubeconfig, run.findings)
    plan.has_slurm = _slurm_steps.is_installed(cluster)
    plan.first_slurm = bool(cluster.inventory.slurm.hosts) and not plan.has_slurm


def plan_addons(run: Planning, addons: Addons) -> None:
    for addon in addons:
        if share := addon.plan(run):
            run.plan.addons[addon.name] = share
            run.plan.addon_roles += [addon.name] if addon.has_role else []


def choose_checks(run: Planning, _addons: Addons) -> None:
    cluster = run.cluster
    if uses_cilium(cluster.server_config):
        run.plan.cilium = {
            "kube_proxy_replacement": bool(cluster.server_config.get("disable-kube-proxy")),
            "annotations": _shared.cilium_annotations(run.manifests),
        }
    for host in cluster.servers + cluster.agents:
        joined = host.member and not any(part.startswith("rke2_") for part in run.parts)
        if host.settings and (host.selected or f"rke2_{host.role}" in run.parts or joined or not run.parts):
            run.plan.nodes[host.name] = _reported(host, cluster)


def decide_lease(run: Planning, _addons: Addons) -> None:
    cluster, plan = run.cluster, run.plan
    claim = Claim(cluster, run.request.identity, run.request.is_dead)
    gone = claim.replaces(claim.lease)
    if _changes_anything(plan):
        claim.check(run.findings)
    # A run that was killed after its last restart leaves only its Lease, which would keep other controllers out.
    plan.has_work = _changes_anything(plan) or bool(gone and run.parts)
    waits = [*(steps.slurm for steps in plan.hosts.values()), *(move["slurm"] for move in plan.maintenance)]
    jobs = max((wait["timeout"] for wait in waits if wait), default=0)
    patching = max((2 * steps.patch["timeout"] for steps in plan.hosts.values() if steps.patch), default=0)
    seconds = 3 * plan.timeout + jobs + patching  # one node's drain, restart and return
    if gone or any(wave.lease for wave in plan.waves) or (cluster.api and (plan.manifests or plan.maintenance)):
        plan.lease = Lease(
            identity=claim.identity,
            replaces=gone,
            seconds=seconds,
            at_start=cluster.api is not None,
            release=not claim.is_ours(claim.lease),
        )
    locks = [server.rke2["lock"] for server in cluster.servers if server.reachable]
    if plan.has_work and not any(map(claim.is_ours, locks)) and (cluster.api is None or any(locks)):
        plan.lock = claim.lock(seconds, founding=plan.new_cluster)


PHASES = (
    select_hosts,
    check_cluster,
    choose_founder_and_version,
    plan_hosts,
    order_waves,
    choose_api_servers,
    plan_manifests,
    plan_api_work,
    plan_addons,
    choose_checks,
    decide_lease,
)


def make(cluster: Cluster, request: Request, addons: Addons) -> tuple[Plan, dict[str, str]]:
    """Returns the plan, and the text of each manifest by file name."""
    findings = Findings(notes=[("", note) for note in _inventory.notes(cluster.inventory)])
    plan = Plan(name=cluster.leading["rke2_cluster_name"], timeout=cluster.leading["rke2_timeout"])
    run = Planning(cluster, request, _addon.roles(addons) if request.parts is None else request.parts, findings, plan)
    try:
        for phase in PHASES:
            if not run.ended:
                phase(run, addons)
    except (InvalidValue, KubemeshError) as error:
        findings.refuse(None, f"What the cluster holds cannot be used: {error}")
    if findings.refusals:
        return Plan(refusals=grouped(findings.refusals)), {}
    plan.notes, plan.only_verifies = grouped(findings.notes), not run.parts
    plan.lasting_notes = grouped(note for note in findings.notes if note[1] not in findings.passing)
    return plan, run.manifests


def rehearse(context: _host_steps.Context, version: Version, addons: Addons) -> list[tuple[str, str]]:
    """What the converge after a restore would refuse. By then, the other servers have been emptied."""
    cluster = context.cluster
    run = Planning(cluster, Request(), _addon.roles(addons), Findings())
    run.chart_version = version
    for addon in addons:
        addon.check(run)
        addon.plan_hosts(run)
    for agent in cluster.agents:
        if agent.changeable and agent.node_ip:
            _host_steps.decide(agent, _upgrade.target(agent, cluster, version), context, run.findings)
    _shared.manifests(cluster, _manifests_of(addons, run), cluster.servers, version, run.findings)
    return run.findings.refusals


def _manifests_of(addons: Addons, run: Planning) -> dict[str, str]:
    return {name: text for addon in addons for name, text in addon.manifests(run).items()}


def _changes_anything(plan: Plan) -> bool:
    return bool(
        plan.waves
        or plan.manifests
        or plan.metadata
        or plan.maintenance
        or (plan.kubeconfig and plan.kubeconfig["write"])
        or any(share["changes"] for share in plan.addons.values())
        or any(steps.preparation or steps.before_start for steps in plan.hosts.values())
    )


def _server(server: Host) -> Server:
    shape = server.shape
    return Server(
        host=server.name,
        node=server.node_name,
        data_dir=server.data_dir,
        member=server.member,
        etcd=shape.etcd,
        api=shape.api,
    )


def _reported(host: Host, cluster: Cluster) -> Reported:
    status, error = "", ""
    # What this run is about to mend is no cause of what it finds afterwards.
    causes = _causes.plain(host, cluster, with_service=not host.selected) if host.member else []
    if host.in_maintenance:
        status, causes = "maintenance", []
    elif not host.reachable:
        status, error = "UNREACHABLE", "could not be observed, with the error above"
    elif not (host.member or host.selected):
        status, error = "NOT JOINED", "has not joined the cluster. Run site.yml."
    elif not host.selected and host.service["state"] in ("inactive", "failed"):
        status, error = "STOPPED", causes.pop(0)
    address = ",".join(host.node_ip)
    return Reported(role=host.role, name=host.node_name, address=address, error=error, status=status, causes=causes)


def _chart_version(plan: Plan, cluster: Cluster, version: Version) -> Version:
    """The newest release that a server will run when this run ends: its charts are the ones in force."""
    after = [
        _upgrade.target(server, cluster, version)
        if server.name in plan.hosts and plan.hosts[server.name].action != DEFER
        else _upgrade.last_run(server, cluster)
        for server in cluster.members
    ]
    return max(filter(None, after), default=version)
