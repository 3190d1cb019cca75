"""Reading the API with the credentials in RKE2's own kubeconfig. Starting kubectl costs many times what a read does."""

from __future__ import annotations

import base64
import json
import os
import re
import ssl
import time
from http.client import HTTPException, HTTPResponse, HTTPSConnection
from urllib.parse import urlsplit

from .._base import _files
from .._base._data import Object
from .._base._errors import KubemeshError

_FIELDS = ("server", "certificate-authority-data", "client-certificate-data", "client-key-data")


class Reader:
    def __init__(self, server: str, authority: bytes, pair: bytes) -> None:
        self.server = urlsplit(server).netloc
        self.context = ssl.create_default_context(cadata=authority.decode())
        self.context.verify_flags &= ~ssl.VERIFY_X509_STRICT
        # ssl takes a key only from a file. This one exists in memory alone.
        with open(os.memfd_create("client"), "wb", buffering=0) as stream:
            stream.write(pair)
            self.context.load_cert_chain(f"/proc/self/fd/{stream.fileno()}")

    def get(self, path: str, timeout: float) -> Object | None:
        """None for what does not exist. Like kubectl, it asks again when told to, as for a new CRD."""
        deadline = time.monotonic() + timeout
        while True:
            answer, found = self._ask(path, timeout)
            pause = answer.getheader("Retry-After", "")
            if answer.status < 429 or not pause.isdigit() or time.monotonic() + int(pause) > deadline:
                break
            time.sleep(int(pause))
        if answer.status not in (200, 404):
            raise KubemeshError(f"{answer.reason}: {str(found.get('message', '')).strip()}")
        return found if answer.status == 200 else None

    def _ask(self, path: str, timeout: float) -> tuple[HTTPResponse, Object]:
        connection = HTTPSConnection(self.server, timeout=timeout, context=self.context)
        try:
            connection.request("GET", path, headers={"Accept": "application/json", "User-Agent": "kubemesh"})
            answer = connection.getresponse()
            body = answer.read()
            return answer, json.loads(body) if body.startswith(b"{") else {"message": body.decode()}
        except (OSError, HTTPException, ValueError) as error:
            raise KubemeshError(f"{self.server}: {error}") from error
        finally:
            connection.close()


def of(kubeconfig: str) -> Reader | None:
    """None unless the file is as RKE2 writes it: one server, and one user with a certificate."""
    try:
        text = _files.read(kubeconfig) or ""
        ((server,), (authority,), (certificate,), (key,)) = (
            re.findall(rf"""^\s+{name}: ["']?([^\s"']+)""", text, re.M) for name in _FIELDS
        )
        return Reader(
            server, base64.b64decode(authority), base64.b64decode(certificate) + b"\n" + base64.b64decode(key)
        )
    except (OSError, ValueError, AttributeError):  # the last from a Python that was built without memfd_create
        return None
