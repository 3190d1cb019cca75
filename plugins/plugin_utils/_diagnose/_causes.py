"""From symptoms to causes. What follows from a cause that is already named is left out."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ...module_utils._diagnose._host import Evidence
from .._base._errors import grouped, some
from .._gpu._host import host_problem
from .._rke2.plan import _maintenance
from .._rke2.plan._state import Cluster, Host, playbook
from .._rke2.plan.host import _causes
from ._case import Case

_KERNEL = {
    r"NVRM: Xid .*": "the GPU driver reported an error",
    r"(?<!cgroup )Out of memory: Killed process \d+ \S+": "the host ran out of memory",
    r"(I/O error, dev \w+|EXT4-fs error.*|XFS .*Corruption.*)": "a disk reported an error",
}
_ALARMS = {
    "NOSPACE": "etcd is at its quota, and takes no writes. Raise quota-backend-bytes in etcd-arg, or compact "
    "and defragment it. Then disarm the alarm.",
    "CORRUPT": f"etcd has found its data corrupt. Replace this server, or use {playbook('restore')}.",
}


def find(case: Case) -> list[str]:
    cluster, found = case.cluster, []
    for host in (host for host in cluster.servers + cluster.agents if not host.in_maintenance):
        symptoms = case.api["nodes"].get(host.node_name, []) if case.api else []
        causes = list(_of_host(host, case)) or _unexplained(host, symptoms, cluster)
        found += [(host.name, f"{f'({some(symptoms)}) ' if symptoms else ''}{cause}") for cause in causes]
    named = {host.node_name for host in cluster.hosts.values()}
    named |= _maintenance.nodes(cluster)
    for node, symptoms in case.api["nodes"].items() if case.api else ():
        if symptoms and node not in named:
            found.append((node, f"({some(symptoms)}) it is not among the hosts of this run, so it was not looked at."))
    return [*_of_the_api(cluster), *grouped(found), *(case.api["problems"] if case.api else [])]


def _of_the_api(cluster: Cluster) -> list[str]:
    voters = [member for member in cluster.etcd_members if not member["learner"]]
    running = {server.node_name for server in cluster.members if server.etcd_members is not None}
    down = sorted(member["node"] for member in voters if member["node"] not in running)
    if cluster.api or not (cluster.members or any(not server.reachable for server in cluster.servers)):
        return []
    if down and len(voters) - len(down) <= len(voters) // 2:
        fix = f"Bring them back. If they are gone for good, use {playbook('restore')}."
        return [f"The API is down: etcd has no quorum without {some(down)}. {fix}"]
    return ["The API answers on no server, so only the hosts were looked at."]


def _of_host(host: Host, case: Case) -> Iterator[str]:
    if not host.reachable:
        full = re.search("No space left|No usable temporary directory", host.error or "")
        yield f"{'its disk is full' if full else 'it cannot be reached, or Ansible cannot run there'}: {host.error}"
        return
    if host.name in case.damaged:
        yield f"RKE2 cannot start with its config: {case.damaged[host.name]}"
    if not host.member and not host.service["enabled"]:
        yield "it has not joined the cluster. Run site.yml."
        return
    evidence = case.hosts.get(host.name)
    yield from _causes.plain(host, case.cluster)
    if host.name in case.silent:
        yield f"its logs could not be read: {case.silent[host.name]}"
    if evidence:
        yield from _of_the_machine(host, evidence)
        yield from _of_rke2(host, evidence, case.cluster)
    has_gpus = host.settings and host.name in case.cluster.inventory.gpu_hosts
    if has_gpus and (problem := host_problem(host.wanted.values, host.seen["gpu"])):
        yield f"GPUs: {problem}"
    yield from (
        f"Cilium: {problem}" for problem in (case.api["cilium"].get(host.node_name, []) if case.api and host.up else [])
    )


def _of_the_machine(host: Host, evidence: Evidence) -> Iterator[str]:
    for disk in evidence["disks"]:
        if disk["free"] < _causes.LOW_DISK * disk["size"] and disk["path"] != host.rke2["data_dir"]:
            yield _causes.full_disk(disk["path"], disk["free"], disk["size"])
        if disk["free_inodes"] < _causes.LOW_DISK:
            yield f"the disk of {disk['path']} is nearly out of inodes. Delete some of its many small files."
    if evidence["free_memory"] < 0.02:
        yield f"only {evidence['free_memory']:.1%} of its memory is free."
    for pattern, meaning in _KERNEL.items():
        if said := [match[0] for match in re.finditer(pattern, evidence["files"].get("kernel.log", ""))]:
            yield f"{meaning} within the last day: {said[-1][:200]}"


def _of_rke2(host: Host, evidence: Evidence, cluster: Cluster) -> Iterator[str]:
    if evidence["blocked"]:
        yield f"it cannot reach {some(evidence['blocked'])}. Check the firewalls and the network between them."
    if not host.up:
        return
    if evidence["kubelet"]:
        yield f"its kubelet is not running. {evidence['kubelet']}"
    if host.shape.etcd and not host.etcd_healthy:
        alarm = next((text for name, text in _ALARMS.items() if name in evidence["etcd"]), "")
        if alarm or host.etcd_members is None:
            yield alarm or "its etcd is not running. See the log of its etcd pod, in /var/log/pods."
        elif cluster.api:
            yield f"its etcd member is cut off from the others: {evidence['etcd'] or 'it does not answer'}"
    elif host.shape.api and not host.serves_api:
        yield "its API server does not answer. See the log of its kube-apiserver pod, in /var/log/pods."


def _unexplained(host: Host, symptoms: list[str], cluster: Cluster) -> list[str]:
    node = cluster.nodes.get(host.node_name)
    if cluster.api and node is None and host.member:
        return [f"the cluster has no Node {host.node_name}. Restart rke2-{host.role} there."]
    said = f" Kubernetes says: {node['why_not_ready']}" if node and not node["ready"] else ""
    return [f"the host shows no cause.{said}"] if symptoms else []
