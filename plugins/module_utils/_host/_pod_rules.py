"""Netfilter rules that the pods need, and that firewalld would break."""

from __future__ import annotations

import contextlib
import os
import re
import shutil
from collections.abc import Iterator

from .._base import _files, _paths, _process, _systemd

UNIT, _RULES = "kubemesh-untracked.service", "/etc/kubemesh-untracked.nft"
_OF_PODS = re.compile(r"\b(CILIUM_|OLD_CILIUM_|CNI-|KUBE-|cali-|FLANNEL-)")


def untracked() -> list[str]:
    """The pod ranges for which our rule is in force."""
    text = _files.read(_RULES)
    return re.findall(r"daddr (\S+) ct state", text) if text and _systemd.unit(UNIT).state == "active" else []


def untrack(ranges: list[str]) -> None:
    """Cilium sends a pod's reply to an outside client past conntrack, which then finds the client's packets invalid.

    firewalld drops those ahead of any rule of its own. Marked as untracked, they reach our policy for the pods.
    """
    rules = "".join(f"    {'ip6' if ':' in each else 'ip'} daddr {each} ct state invalid notrack\n" for each in ranges)
    chain = f"  chain untracked {{\n    type filter hook prerouting priority -190\n{rules}  }}\n"
    _files.write(
        _RULES,
        f"{_paths.HEADER}table inet kubemesh\nflush table inet kubemesh\ntable inet kubemesh {{\n{chain}}}\n",
        0o644,
    )
    nft = shutil.which("nft", path=_paths.SERVICE_PATH)
    unit = (
        "[Unit]\nDescription=Let LoadBalancer connections to pods pass firewalld\nAfter=nftables.service\n"
        f"[Service]\nType=oneshot\nRemainAfterExit=yes\nExecStart={nft} -f {_RULES}\n"
        f"ExecStop=-{nft} delete table inet kubemesh\n[Install]\nWantedBy=multi-user.target\n"
    )
    _systemd.install(UNIT, unit)
    _process.run(["systemctl", "restart", UNIT])


def remove() -> None:
    _systemd.uninstall(UNIT)
    with contextlib.suppress(FileNotFoundError):
        os.unlink(_RULES)


def lost(before: str, after: str) -> str:
    """From two outputs of iptables-save: what puts the network plugin's and kube-proxy's rules back."""

    def tables(text: str) -> dict[str, list[str]]:
        found = re.findall(r"^\*(\w+)\n(.*?)^COMMIT", re.sub(r" \[\d+:\d+\]$", " [0:0]", text, flags=re.M), re.M | re.S)
        return {table: [line for line in body.splitlines() if _OF_PODS.search(line)] for table, body in found}

    text, present = "", tables(after)
    for table, lines in tables(before).items():
        there = set(present.get(table, ()))
        if missing := [line for line in lines if line not in there]:
            text += "\n".join([f"*{table}", *missing, "COMMIT\n"])
    return text


@contextlib.contextmanager
def kept() -> Iterator[None]:
    """firewalld empties iptables as it reloads or stops. Cilium would mend that in half an hour, and portmap never."""
    saved = {tool: _process.attempt([f"{tool}-save"]).stdout for tool in ("iptables", "ip6tables")}
    try:
        yield
    finally:
        for tool, before in saved.items():
            if text := lost(before, _process.attempt([f"{tool}-save"]).stdout):
                _process.run([f"{tool}-restore", "--noflush"], stdin=text)
