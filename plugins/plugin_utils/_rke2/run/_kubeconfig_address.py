"""Moving the kubeconfig to the cluster's API address, never trading a way in that works for one that does not."""

from __future__ import annotations

import base64
import functools
import socket
import ssl
from typing import Callable
from urllib.parse import urlsplit

from ....module_utils._base import _files
from ..._base.kube import _kubeconfig_file
from ..plan import _kubeconfig
from ..plan._api_steps import KubeconfigTarget
from ..plan._state import Cluster

Address = dict[str, str]  # `server`, and perhaps `tls-server-name`


def answers(address: Address, ca: str) -> bool:
    """Whether the controller finds a server of this cluster there, with a certificate for that name."""
    context = ssl.create_default_context(cadata=ca)
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    try:
        url = urlsplit(address["server"])
        with socket.create_connection((url.hostname, url.port or 443), timeout=5) as plain:
            context.wrap_socket(plain, server_hostname=address.get("tls-server-name", url.hostname)).close()
    except (OSError, ValueError):
        return False
    return True


def choose(
    wanted: Address, present: Address, direct: Address, proven: bool, works: Callable[[Address], bool]
) -> Address:
    """`present` is what the file has, and `direct` is a server's own address.

    `proven` is whether the run has done all that `wanted` needs. That decides where the controller reaches none of
    them, as from behind a jump host.
    """
    if not present or present == wanted:
        return wanted if proven or present else direct
    if proven and (works(wanted) or not works(present)):
        return wanted
    return present if works(present) or not works(direct) else direct


def for_target(target: KubeconfigTarget, existing: str | None, admin: str, proven: bool) -> dict[str, str]:
    if not target["fallback"]:
        return dict(target["address"])
    ca = base64.b64decode(_kubeconfig_file.load(admin)["clusters"][0]["cluster"]["certificate-authority-data"]).decode()
    present = _kubeconfig.address_in(existing, target["name"])
    works = functools.partial(answers, ca=ca)
    return choose(target["address"], present, target["fallback"], proven, works)


def write_for_a_job(cluster: Cluster, target: KubeconfigTarget) -> None:
    """From what was observed, so also in check mode and under a limit."""
    if admin := next((server.rke2["kubeconfig"] for server in cluster.members if server.rke2["kubeconfig"]), None):
        _files.write(
            target["path"], _kubeconfig.render(None, [admin], target["name"], for_target(target, None, admin, True))
        )
