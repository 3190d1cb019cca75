"""Traffic to Services. Where Cilium uses eBPF, the stand-in runs the real kube-proxy inside the agent's pod."""

from __future__ import annotations

import subprocess

from support.kube import NODES, Kube
from support.runtime import KUBERNETES, run

# Real routes vanish with cilium_host. These carry a mark by which rke2-killall.sh finds them.
ROUTE_PROTOCOL = "111"


def carry_services(kube: Kube, name: str) -> None:
    version = kube.get(f"{NODES}/{name}")["status"]["nodeInfo"]["kubeletVersion"]
    flags = {
        "conntrack-max-per-core": 0,
        "conntrack-tcp-timeout-close-wait": "0s",
        "conntrack-tcp-timeout-established": "0s",
        "detect-local-mode": "InterfaceNamePrefix",
        "pod-interface-name-prefix": "veth",
        "healthz-bind-address": "",
        "hostname-override": name,
        "iptables-localhost-nodeports": False,
        "metrics-bind-address": "",
        "oom-score-adj": 0,
        "proxy-mode": "iptables",
    }
    program = KUBERNETES / version.removeprefix("v").partition("+")[0] / "kube-proxy"
    subprocess.run([program, *(f"--{flag}={value}" for flag, value in flags.items())], check=True)


def answer_arp_for(addresses: set[str]) -> None:
    """A local route makes the kernel answer, and as with Cilium no interface shows the address."""
    marked = ("table", "local", "dev", "lo", "proto", ROUTE_PROTOCOL)
    present = {line.split()[1] for line in run("ip", "route", "show", *marked).splitlines()}
    for address in addresses ^ present:
        run("ip", "route", "add" if address in addresses else "del", "local", address, *marked)
