"""The plain causes of a sick node, which one look at its host shows."""

from __future__ import annotations

import time

from .._state import Cluster, Host, playbook
from . import _preflight

# By default, the kubelet evicts pods when less than this share of its disk is free.
LOW_DISK = 0.05


def plain(host: Host, cluster: Cluster, with_service: bool = True) -> list[str]:
    found = [_service(host) if with_service else "", _disk(host), _certificate(host)]
    return list(filter(None, [*found, _preflight.clock_problem(host, cluster)]))


def _service(host: Host) -> str:
    if host.up:
        return ""
    name, state = f"rke2-{host.role}", host.service["state"]
    advice = "It keeps failing, or waits for something." if state == "activating" else "site.yml starts it."
    log = "".join(f"\n    {line}" for line in host.rke2["last_words"])
    return f"{name} is {state}. {advice}" + (f" Its log:{log}" if log else f" See `journalctl -u {name}`.")


def _disk(host: Host) -> str:
    free, size = host.machine["free_bytes"], host.machine["disk_bytes"]
    return full_disk(host.rke2["data_dir"], free, size) if free < LOW_DISK * size else ""


def full_disk(path: str, free: int, size: int) -> str:
    return f"the disk of {path} is nearly full: {free >> 20:,} of {size >> 20:,} MiB are free. Make room there."


def _certificate(host: Host) -> str:
    expiry = host.rke2["first_expiry"]
    return expiry_text(host) if expiry and expiry["time"] < host.seen["time"] else ""


def expiry_text(host: Host) -> str:
    """Of the certificate that ends first."""
    expiry = host.rke2["first_expiry"]
    if expiry is None:
        return ""
    verb = "expired" if expiry["time"] < host.seen["time"] else "expires"
    day = time.strftime("%Y-%m-%d", time.gmtime(expiry["time"]))
    is_ca = expiry["path"].endswith("-ca.crt")
    fix = "Rotate the CA, as RKE2's manual describes" if is_ca else f"Renew it with {playbook('rotate_certs')}"
    return f"{expiry['path']} {verb} on {day}. {fix}."
