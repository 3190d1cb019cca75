"""Tokens, and the client side of the supervisor on port 9345."""

from __future__ import annotations

import base64
import hashlib
import http.client
import json
import re
import ssl
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from support.kube import ApiError
from support.runtime import Fatal

from . import http_proxy, pki

BOOTSTRAP_TOKEN = re.compile(r"[a-z0-9]{6}\.[a-z0-9]{16}")
LOCAL_SUPERVISOR = "https://127.0.0.1:9345"


@dataclass(frozen=True)
class Token:
    ca_hash: str = ""
    password: str = ""
    bootstrap: str = ""

    @classmethod
    def parse(cls, text: str) -> Token:
        if not text:
            raise Fatal("token must not be empty")
        if not text.startswith("K10"):
            return cls(bootstrap=text) if BOOTSTRAP_TOKEN.fullmatch(text) else cls(password=text)
        ca_hash, separator, credentials = text[3:].partition("::")
        if not separator:
            ca_hash, credentials = "", ca_hash
        if len(ca_hash) not in (0, 64):
            raise Fatal("invalid token CA hash length")
        if BOOTSTRAP_TOKEN.fullmatch(credentials):
            return cls(ca_hash, bootstrap=credentials)
        if not (password := credentials.partition(":")[2]):
            raise Fatal("invalid token format")
        return cls(ca_hash, password)


def password_of(text: str) -> str:
    if not (password := Token.parse(text).password):
        raise Fatal(
            "failed to normalize server token; must be in format K10<CA-HASH>::<USERNAME>:<PASSWORD> or <PASSWORD>"
        )
    return password


def full_token(ca: Path, credentials: str) -> str:
    return f"K10{hashlib.sha256(ca.read_bytes()).hexdigest()}::{credentials}"


class Supervisor:
    """A connection that trusts the CA which the token names; a short token trusts any."""

    def __init__(self, url: str, token: Token, user: str, pair: Path | None = None, *, direct: bool = True) -> None:
        parts = urlsplit(url)
        if parts.scheme != "https":
            raise Fatal(f"only https:// URLs are supported, invalid scheme: {url}")
        self.url, self._netloc, self._headers = url, parts.netloc, {}
        self._proxy = "" if direct else http_proxy.for_host(parts.hostname or "")
        self._context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        self._context.check_hostname, self._context.verify_mode = False, ssl.CERT_NONE
        try:
            self.ca = self.request("/cacerts", timeout=3)
        except OSError as error:
            raise OSError(f"failed to get CA certs: {error}") from error
        found = hashlib.sha256(self.ca).hexdigest()
        if token.ca_hash not in ("", found):
            raise OSError(f"token CA hash does not match the Cluster CA certificate hash: {token.ca_hash} != {found}")
        self._context = ssl.create_default_context(cadata=self.ca.decode())
        if pair and pki.crt(pair).exists():
            self._context.load_cert_chain(pki.crt(pair), pki.key(pair))
        basic = base64.b64encode(f"{user}:{token.password}".encode()).decode()
        self._headers = {"Authorization": f"Bearer {token.bootstrap}" if token.bootstrap else f"Basic {basic}"}

    def request(
        self,
        path: str,
        method: str = "GET",
        body: object = None,
        headers: dict[str, str] | None = None,
        timeout: int = 20,
    ) -> bytes:
        connection = http.client.HTTPSConnection(self._proxy or self._netloc, context=self._context, timeout=timeout)
        if self._proxy:
            connection.set_tunnel(self._netloc)
        try:
            connection.request(
                method, path, None if body is None else json.dumps(body), self._headers | (headers or {})
            )
            response = connection.getresponse()
            data = response.read()
        except (OSError, http.client.HTTPException) as error:
            raise OSError(f'{method.title()} "{self.url}{path}": {error}') from error
        finally:
            connection.close()
        if response.status != http.client.OK:
            detail = json.loads(data)["message"] if data.startswith(b"{") else ""
            raise ApiError(response.status, f"{self.url}{path}: {response.status} {response.reason}: {detail}")
        return data
