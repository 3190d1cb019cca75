"""Whether a host can run RKE2 and Cilium, and what its kernel needs for that."""

from __future__ import annotations

import re
from typing import Any

from ..module_utils import _paths
from ._errors import some
from ._state import Cluster, Findings, Host

ARCHITECTURES = {"x86_64": "amd64", "aarch64": "arm64", "arm64": "arm64"}
MAX_CLOCK_SKEW = 30
GIB = 1 << 30
NEEDED_DISK = 5 * GIB

_OLDEST = {"debian": (11,), "ubuntu": (22, 4)}
_PORTS = {"server": (2379, 2380, 2381, 6443, 9345, 10250), "agent": (6443, 10250)}
_AT_LEAST = {
    "net.ipv4.ip_forward": 1,
    "net.bridge.bridge-nf-call-iptables": 1,
    "net.bridge.bridge-nf-call-ip6tables": 1,
    "fs.inotify.max_user_instances": 8192,
    "fs.inotify.max_user_watches": 524288,
}


def _numbers(text: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", text)[:2]))


def check_newcomer(host: Host, findings: Findings) -> None:
    machine = host.machine
    _check_system(host, findings)
    if machine["selinux_enforcing"] and not machine["selinux_policy"]:
        findings.refuse(host, "SELinux is enforcing, and RKE2's policy is missing. Install the package rke2-selinux.")
    if machine["modules"]["overlay"] == "missing":
        findings.refuse(host, f"the kernel {machine['kernel']} has no overlay module. Install its modules, or reboot.")
    busy = [str(port) for port in _PORTS[host.role] if port in machine["listening"]]
    if busy and not (host.service["enabled"] or host.service["state"] in ("active", "activating")):
        findings.refuse(host, f"RKE2 needs port {', '.join(busy)}, which is in use. Find the program with `ss -ltnp`.")
    if machine["ufw"] or host.rke2["firewalld"]:
        findings.note(
            host, "a host firewall is on, and is left as it is. It must pass the ports in docs/networking.md."
        )


def _check_system(host: Host, findings: Findings) -> None:
    machine = host.machine
    system, kernel = machine["os"], machine["kernel"]
    name = f"{system['id']} {system['version']}".strip() or "unknown"
    if system["version"] and _numbers(system["version"]) < _OLDEST.get(system["id"], ()):
        findings.refuse(host, f"the system is {name}. Use Debian 11, Ubuntu 22.04, or later.")
    elif not _OLDEST.keys() & {system["id"], *system["like"].split()}:
        findings.note(host, f"the system is {name}. It gets the tarball, as Debian and Ubuntu do; that is untested.")
    if _numbers(kernel) < (5, 10) and ".el8_10" not in kernel:
        findings.refuse(host, f"the kernel is {kernel}, and Cilium needs 5.10 or later. Upgrade it.")


def check_install(host: Host, findings: Findings) -> None:
    machine = host.machine
    if machine["machine"] not in ARCHITECTURES:
        findings.refuse(host, f"the architecture is {machine['machine']}. RKE2 exists for amd64 and arm64 only.")
    if machine["free_bytes"] < NEEDED_DISK:
        free = f"{machine['free_bytes'] / GIB:.1f} GiB"
        findings.refuse(
            host, f"{host.rke2['data_dir']} has {free} free, and RKE2 needs {NEEDED_DISK // GIB}. Make room."
        )
    if host.rke2["binary"] == "/usr/bin/rke2":
        findings.refuse(host, "RKE2 came from an RPM here, and this release installs tarballs. Upgrade the package.")
    elif not host.rke2["binary"] and not machine["prefix_writable"]:
        findings.refuse(host, f"{_paths.PREFIX} is read-only, and RKE2 is installed there. Make it writable.")


def check_clocks(cluster: Cluster, findings: Findings) -> None:
    """Each offset is known only within the time that observing took, so only a certain skew counts."""
    servers = cluster.members or [server for server in cluster.servers if server.reachable]
    if not servers:
        return
    reference = sorted(servers, key=lambda server: server.seen["clock"])[len(servers) // 2]
    earliest, latest = reference.seen["clock"]
    for host in cluster.hosts.values():
        if (
            host.reachable
            and (skew := max(host.seen["clock"][0] - latest, earliest - host.seen["clock"][1])) > MAX_CLOCK_SKEW
        ):
            report = findings.refuse if host.changeable and not host.member else findings.note
            report(host, f"its clock is {skew:.0f} s off {reference.name}'s, which breaks certificates. Turn on NTP.")


def check_l2_interfaces(cluster: Cluster, findings: Findings) -> None:
    patterns = cluster.leading["cilium_l2_interfaces"]
    for host in cluster.hosts.values():
        if patterns and host.settings and host.reachable:
            names = [
                name for name in host.machine["interfaces"] if not name.startswith(("lxc", "cilium_")) and name != "lo"
            ]
            if not any(re.search(pattern, name) for pattern in patterns for name in names):
                findings.refuse(
                    host,
                    f"cilium_l2_interfaces {patterns} matches none of its interfaces: {some(names, 12)}. "
                    "Add a pattern for it, or leave the variable empty to announce on all.",
                )


def kernel_steps(host: Host) -> dict[str, Any]:
    """The modules to load and the sysctls to set, now or for the next boot. A higher limit is never lowered."""
    machine = host.machine
    available = [name for name, state in machine["modules"].items() if state != "missing"]
    wanted = {**_AT_LEAST, **({"net.ipv6.conf.all.forwarding": 1} if ":" in "".join(host.node_ip) else {})}
    sysctls = {}
    for name, least in wanted.items():
        now = machine["sysctls"][name]
        if name.startswith("net.bridge.") and "br_netfilter" not in available:
            continue
        # A switch that is on may have been turned on by a program, and be off after a reboot.
        if (now or 0) < least or (least == 1 and name not in machine["sysctls_at_boot"]):
            sysctls[name] = least
    at_boot = _paths.HEADER + "".join(f"{name}\n" for name in sorted(available))
    return {
        "modules": [name for name in available if machine["modules"][name] == "loadable"],
        "modules_at_boot": at_boot if at_boot.splitlines() != machine["modules_at_boot"] else "",
        "sysctls": sysctls,
    }
