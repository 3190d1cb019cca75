"""Traffic to Services and host ports. Where Cilium uses eBPF, the stand-in has iptables and the real kube-proxy."""

from __future__ import annotations

import os
import subprocess
from pathlib import Path

from support.kube import NODES, Kube
from support.runtime import KUBERNETES, link, run

# Real routes vanish with cilium_host. These carry a mark by which rke2-killall.sh finds them.
ROUTE_PROTOCOL = "111"


def bring_own_iptables() -> None:
    """Cilium's image has them, whether or not the host does."""
    for name in (f"{family}tables{ending}" for family in ("ip", "ip6") for ending in ("", "-save", "-restore")):
        link(Path("/tmp/bin", name), Path("/usr/sbin/xtables-nft-multi"))
    os.environ["PATH"] = f"/tmp/bin:{os.environ['PATH']}"


def _fill(chain: str, rules: list[str]) -> None:
    lines = ["*nat", f":{chain} - [0:0]", *(f"-A {chain} {rule}" for rule in rules), "COMMIT", ""]
    run("iptables-restore", "--noflush", stdin="\n".join(lines))


def masquerade(own_pods: str, all_pods: str) -> None:
    _fill("CILIUM_POST_nat", [f"-s {own_pods} ! -d {all_pods} -j MASQUERADE"])


class HostPorts:
    CHAIN = "CILIUM_HOST_PORTS"

    def __init__(self, kube: Kube, node: str) -> None:
        self.kube, self.node = kube, node
        self.rules: list[str] | None = None

    def carry(self) -> None:
        pods = self.kube.items(f"/api/v1/pods?resourceVersion=0&fieldSelector=spec.nodeName={self.node}")
        rules = [
            f"-p tcp --dport {port['hostPort']} -j DNAT --to-destination {address}:{port['containerPort']}"
            for pod in pods
            for address in (entry["ip"] for entry in pod["status"].get("podIPs", []))
            for port in pod["spec"]["containers"][0].get("ports", [])
            if "hostPort" in port and ":" not in address and not pod["spec"].get("hostNetwork")
        ]
        if rules != self.rules:
            _fill(self.CHAIN, rules)
            if self.CHAIN not in run("iptables", "-t", "nat", "-S", "PREROUTING"):
                run(
                    "iptables",
                    "-t",
                    "nat",
                    "-A",
                    "PREROUTING",
                    "-m",
                    "addrtype",
                    "--dst-type",
                    "LOCAL",
                    "-j",
                    self.CHAIN,
                )
            self.rules = rules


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
