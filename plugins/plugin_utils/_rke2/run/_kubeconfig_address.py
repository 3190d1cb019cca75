"""Moving the kubeconfig to the cluster's API address, never trading a way in that works for one that does not."""

from __future__ import annotations

import socket
import ssl
from typing import Callable
from urllib.parse import urlsplit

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
