"""Changing the server token. `rke2 token rotate` would take it in argv, so this makes that command's one request."""

from __future__ import annotations

import base64
import json
import ssl
from http.client import HTTPException, HTTPSConnection

from .._base import _paths
from .._base._errors import KubemeshError
from .._rke2 import _backups, _config_store

SUPERVISOR_PORT = 9345


def stage(data_dir: str, credentials: str, replaces: str | None) -> bool:
    """Keep the old token for the old snapshots, and have the next start use the new one."""
    if replaces and _backups.token_id(_backups.current(data_dir) or "") != replaces:
        raise KubemeshError("this server's token has changed since this run looked at it. Run again.")
    _backups.keep_token(data_dir)
    return bool(_config_store.store("rke2-server", {_paths.CREDENTIALS: credentials}))


def rotate(data_dir: str, password: str, timeout: int) -> bool:
    """Have this server encrypt the cluster's bootstrap data with the new token."""
    current = _backups.current(data_dir)
    if current is None:
        raise KubemeshError(f"{data_dir}/server/token is missing. Restart rke2-server, which writes it again.")
    if current == password:
        return False
    context = ssl.create_default_context(cafile=f"{data_dir}/server/tls/server-ca.crt")
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    basic = base64.b64encode(f"server:{current}".encode()).decode()
    connection = HTTPSConnection("127.0.0.1", SUPERVISOR_PORT, context=context, timeout=timeout)
    try:
        body = json.dumps({"newToken": password})
        connection.request("PUT", "/v1-rke2/token", body, {"Authorization": f"Basic {basic}"})
        answer = connection.getresponse()
        cause = "" if answer.status == 200 else f"{answer.status} {answer.reason}"
    except (OSError, HTTPException) as error:
        cause = str(error)
    finally:
        connection.close()
    if cause:
        raise KubemeshError(
            f"RKE2 did not rotate the token ({cause}); see `journalctl -u rke2-server`. Restart no server until you "
            "have run rotate_token.yml again, or site.yml to go back to the old token."
        )
    return True
