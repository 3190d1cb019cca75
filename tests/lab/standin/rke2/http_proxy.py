"""The proxy variables, read as Go reads them."""

from __future__ import annotations

import ipaddress
import os
from urllib.parse import urlsplit

from support.runtime import Json


def _variable(name: str) -> str:
    return os.environ.get(name) or os.environ.get(name.lower(), "")


def variables() -> dict[str, str]:
    """What static pods inherit."""
    return {name: value for name, value in sorted(os.environ.items()) if "proxy" in name.lower()}


def exempt(cluster: Json) -> None:
    """As upstream, this adds the cluster's ranges and domain, and not the nodes."""
    given = [entry for name in ("NO_PROXY", "no_proxy") for entry in os.environ.pop(name, "").split(",") if entry]
    own = [".svc", f".{cluster['ClusterDomain']}", *cluster["ClusterIPRanges"], *cluster["ServiceIPRanges"]]
    os.environ["NO_PROXY"] = ",".join(dict.fromkeys(given + own))


def for_containerd() -> dict[str, str]:
    own = {name.removeprefix("CONTAINERD_"): v for name, v in os.environ.items() if name.startswith("CONTAINERD_")}
    return {**os.environ, **own}


def _covers(entry: str, host: str) -> bool:
    try:
        return ipaddress.ip_address(host) in ipaddress.ip_network(entry, strict=False)
    except ValueError:
        return entry in ("*", host) or host.endswith("." + entry.lstrip("*."))


def for_host(host: str) -> str:
    """The host and port of the proxy through which HTTPS reaches a host, or nothing."""
    entries = ["localhost", "127.0.0.0/8", "::1", *_variable("NO_PROXY").replace(" ", "").split(",")]
    url = _variable("HTTPS_PROXY")
    if not url or any(_covers(entry, host) for entry in entries if entry):
        return ""
    return urlsplit(url if "://" in url else f"//{url}").netloc.rpartition("@")[2]
