"""Whether a host can run RKE2 and Cilium, and what its kernel needs for that."""

from __future__ import annotations

import re
import shlex

from .....module_utils._base import _paths
from .....module_utils._rke2 import _host_files
from ...settings import _charts
from ...settings._config_layers import as_list
from .._state import Cluster, Findings, Host

MAX_CLOCK_SKEW = 30
GIB = 1 << 30
NEEDED_DISK = 5 * GIB

_OLDEST = {"debian": (11,), "ubuntu": (22, 4)}
_FAMILIES = {*_OLDEST, "rhel", "centos", "fedora", "suse", "opensuse"}


def _numbers(text: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", text)[:2]))


def check_newcomer(host: Host, findings: Findings) -> None:
    machine = host.machine
    _check_system(host, findings)
    data_dir = host.wanted.data_dir
    if machine["selinux_enforcing"] and data_dir not in (_paths.DEFAULT_DATA_DIR, *machine["selinux_aliases"]):
        findings.refuse(
            host,
            f'SELinux is enforcing, and RKE2\'s policy does not label data-dir "{data_dir}". Run '
            f"`semanage fcontext --add --equal {_paths.DEFAULT_DATA_DIR} {shlex.quote(data_dir)}` there, or mount the "
            "disk at the default path.",
        )
    if machine["modules"]["overlay"] == "missing":
        findings.refuse(host, f"the kernel {machine['kernel']} has no overlay module. Install its modules, or reboot.")
    ports = [*((2379, 2380, 2381) if host.shape.etcd else ()), 6443, *((9345,) if host.role == "server" else ()), 10250]
    busy = [str(port) for port in ports if port in machine["listening"]]
    if busy and not (host.service["enabled"] or host.service["state"] in ("active", "activating")):
        findings.refuse(host, f"RKE2 needs port {', '.join(busy)}, which is in use. Find the program with `ss -ltnp`.")
    if host.wanted["rke2_artifacts_dir"] and not machine["default_route"]:
        findings.note(host, "it has no default route, and RKE2 needs one, even to nowhere. See docs/air-gap.md.")


def _check_system(host: Host, findings: Findings) -> None:
    machine = host.machine
    system, kernel = machine["os"], machine["kernel"]
    name = f"{system['id']} {system['version']}".strip() or "unknown"
    if system["version"] and _numbers(system["version"]) < _OLDEST.get(system["id"], ()):
        findings.refuse(host, f"the system is {name}. Use Debian 11, Ubuntu 22.04, or later.")
    elif not _FAMILIES & {system["id"], *system["like"].split()}:
        findings.note(host, f"the system is {name}. It is of no family that we know, and gets the tarball.")
    if _numbers(kernel) < (5, 10) and ".el8_10" not in kernel:
        findings.refuse(host, f"the kernel is {kernel}, and Cilium needs 5.10 or later. Upgrade it.")


def check_install(host: Host, findings: Findings) -> None:
    machine = host.machine
    if not host.architecture:
        findings.refuse(host, f"the architecture is {machine['machine']}. RKE2 exists for amd64 and arm64 only.")
    if machine["free_bytes"] < NEEDED_DISK:
        free = f"{machine['free_bytes'] / GIB:.1f} GiB"
        findings.refuse(
            host, f"{host.rke2['data_dir']} has {free} free, and RKE2 needs {NEEDED_DISK // GIB}. Make room."
        )
    if host.install_method == "tarball" and not machine["prefix_writable"]:
        findings.refuse(host, f"{machine['prefix']} is read-only, and RKE2 is installed there. Make it writable.")


def check_files(host: Host, findings: Findings) -> None:
    for path in (path for path in host.seen["missing_files"] if path not in host.wanted["rke2_host_files"]):
        findings.refuse(host, f"its RKE2 config names {path}, which is not on the host. Add it to rke2_host_files.")
    for path in (path for path, text in host.seen["host_files"].items() if text is None):
        findings.refuse(host, f'rke2_host_files has the dest "{path}", which is a folder there. Name a file.')
    config = [str(item) for value in host.wanted.config.values() for item in as_list(value)]
    for path in _host_files.among(host.files).keys() - host.wanted["rke2_host_files"].keys():
        if any(item == path or item.endswith(f"={path}") for item in config):
            findings.refuse(
                host, f"{path} has left rke2_host_files, and its RKE2 config still names it. Put it back, or drop both."
            )


def check_netfilter(host: Host, cluster: Cluster, findings: Findings) -> None:
    """Without it the node turns Ready, and no pod with a host port starts. RKE2's RPMs bring it along."""
    needed = _charts.needs_from_host(cluster.leading.values, cluster.server_config)
    if needed and not set(needed) & set(host.machine["netfilter"]) and host.install_method != "rpm":
        report = findings.note if host.member else findings.refuse
        report(
            host,
            f"it lacks {' or '.join(needed)}, which this network plugin needs for host ports such as the ingress's. "
            "Install the package iptables.",
        )


def clock_problem(host: Host, cluster: Cluster) -> str:
    """Each offset is known only within the time that observing took, so only a certain skew counts."""
    servers = cluster.members or [server for server in cluster.servers if server.reachable]
    if not (servers and host.reachable):
        return ""
    reference = sorted(servers, key=lambda server: server.seen["clock"])[len(servers) // 2]
    earliest, latest = reference.seen["clock"]
    skew = max(host.seen["clock"][0] - latest, earliest - host.seen["clock"][1])
    problem = f"its clock is {skew:.0f} s off {reference.name}'s, which breaks certificates. Turn on NTP."
    return problem if skew > MAX_CLOCK_SKEW else ""


def check_clocks(cluster: Cluster, findings: Findings) -> None:
    for host in cluster.hosts.values():
        if problem := clock_problem(host, cluster):
            (findings.refuse if host.changeable and not host.member else findings.note)(host, problem)
