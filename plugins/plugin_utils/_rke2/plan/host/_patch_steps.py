"""What patch.yml adds to a host's restart."""

from __future__ import annotations

from typing import TypedDict

from .....module_utils._operations._patch import Pending
from ...._base._errors import some
from .._state import Cluster, Findings, Host


class Patch(TypedDict):
    packages: bool
    driver: bool
    download: bool  # before any node is drained
    ask_reboot: bool
    may_reboot: bool
    timeout: int


def plan(cluster: Cluster, findings: Findings) -> dict[str, Patch]:
    """By host. Those hosts get their reasons to restart."""
    hosts = [(host, host.pending) for host in cluster.changeable if host.pending]
    # Otherwise `always` would start again with the hosts that an interrupted run has done.
    resuming = any(pending["begun"] for __, pending in hosts)
    found = {host.name: _of(host, pending, resuming, findings) for host, pending in hosts}
    patches = {name: patch for name, patch in found.items() if patch}
    if len(cluster.nodes) == 1 and any(patch["may_reboot"] for patch in patches.values()):
        findings.announce(None, "The cluster has one node, so a reboot stops all its pods.")
    return patches


def _of(host: Host, pending: Pending, resuming: bool, findings: Findings) -> Patch | None:
    wanted, when = host.wanted, host.wanted["rke2_patch_reboot"]
    if pending["problem"]:
        fix = "Mend that, or set rke2_patch_packages to false for this host."
        findings.refuse(host, f"its updates cannot be listed: {pending['problem'].rstrip('.')}. {fix}")
        return None
    if not (host.member and host.up):
        findings.note(host, "RKE2 does not run there yet, so it is not patched. Run patch.yml again afterwards.")
        return None
    ask = when == "always" and not resuming
    reboot = [*pending["reboot"], *["rke2_patch_reboot is always"] * ask]
    if reboot and when == "never":
        findings.note(host, f"it needs a reboot ({some(reboot)}), and rke2_patch_reboot is never.")
    count = len(pending["packages"])
    reasons = [f"update {count} package{'s' * (count > 1)}: {some(pending['packages'], 4)}"] if count else []
    reasons += ["update the GPU driver"] if pending["driver"] else []
    if when != "never" and (reboot or reasons):
        reasons.append(f"reboot: {some(reboot)}" if reboot else "reboot if that calls for it")
    reasons = reasons or ["finish an interrupted patch"] * pending["begun"]
    if not reasons:
        return None
    if not wanted["rke2_allow_restart"]:
        findings.refuse(host, "rke2_allow_restart is false, and a patch restarts it. Pass -e rke2_allow_restart=true.")
    host.restart_reasons += reasons
    return Patch(
        # An interrupted run may have left packages half installed, which then count as up to date.
        packages=bool(count or (pending["begun"] and wanted["rke2_patch_packages"])),
        driver=bool(pending["driver"]),
        download=bool(count) and not pending["begun"],
        ask_reboot=ask,
        may_reboot=when != "never",
        timeout=wanted["rke2_patch_timeout"],
    )
