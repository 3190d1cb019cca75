"""A server's own etcd member. RKE2 ships no etcdctl, so this uses etcd's two plain HTTP endpoints."""

from __future__ import annotations

import json
import re
import ssl
import urllib.error
import urllib.parse
import urllib.request
from http.client import HTTPException
from typing import TypedDict

from .._base._data import Object


class Member(TypedDict):
    name: str
    node: str
    address: str
    learner: bool


class Etcd(TypedDict):
    healthy: bool
    members: list[Member] | None  # None when this member is not running


def _opener(context: ssl.SSLContext | None = None) -> urllib.request.OpenerDirector:
    return urllib.request.build_opener(urllib.request.ProxyHandler({}), urllib.request.HTTPSHandler(context=context))


def get(url: str, context: ssl.SSLContext | None = None, timeout: float = 8) -> bytes | None:
    """The answer of a service on this host, past any proxy; None for an error."""
    try:
        with _opener(context).open(url, timeout=timeout) as answer:
            return bytes(answer.read())
    except (OSError, HTTPException):
        return None


def on_loopback(scheme: str, place: str, context: ssl.SSLContext | None = None) -> bytes | None:
    """RKE2 binds ::1 instead of 127.0.0.1 in a cluster whose first ranges are IPv6."""
    answers = (get(f"{scheme}://{address}:{place}", context) for address in ("127.0.0.1", "[::1]"))
    return next((answer for answer in answers if answer is not None), None)


def healthy() -> bool:
    """Whether this member serves a read that needs quorum."""
    answer = on_loopback("http", "2381/health")
    return answer is not None and json.loads(answer).get("health") == "true"


def complaint() -> str:
    """Why this member says that it is not healthy, such as `ALARM NOSPACE`; empty if it does not."""
    for address in ("127.0.0.1", "[::1]"):
        try:
            _opener().open(f"http://{address}:2381/health", timeout=10).close()
        except urllib.error.HTTPError as error:
            found = re.search(r'"reason":\s*"(.*)"', error.read().decode(errors="replace"))
            return found[1] if found else ""
        except (OSError, HTTPException):
            continue
    return ""


def members(data_dir: str) -> list[Member] | None:
    """The member list as this member knows it, which needs no quorum; None when it is not running."""
    folder = f"{data_dir}/server/tls/etcd"
    try:
        context = ssl.create_default_context(cafile=f"{folder}/peer-ca.crt")
        context.load_cert_chain(f"{folder}/peer-server-client.crt", f"{folder}/peer-server-client.key")
    except OSError:
        return None
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    answer = on_loopback("https", "2380/members", context)
    return None if answer is None else [_member(member) for member in json.loads(answer)]


def _member(member: Object) -> Member:
    name = member.get("name", "")  # "<node>-<8 hex>", or empty until the member first starts
    return {
        "name": name,
        "node": name.rpartition("-")[0],
        "address": urllib.parse.urlsplit(member["peerURLs"][0]).hostname or "",
        "learner": bool(member.get("isLearner")),
    }


def observe(data_dir: str) -> Etcd:
    return {"healthy": healthy(), "members": members(data_dir)}
