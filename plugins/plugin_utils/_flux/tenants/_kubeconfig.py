"""Whether Flux can use a kubeconfig. It does so from a pod, which has neither our files nor our programs."""

from __future__ import annotations

import base64
import ipaddress
import time
from collections.abc import Iterator
from urllib.parse import urlsplit

from ....module_utils._base import _x509
from ....module_utils._base._data import Object
from ....module_utils._base._errors import KubemeshError
from ..._base._errors import InvalidValue, some
from ..._base.kube import _kubeconfig_file

_FILES = ("certificate-authority", "client-certificate", "client-key", "tokenFile")
_USE_A_TOKEN = "Use a ServiceAccount's token or a client certificate."


def usable(text: str, context: str | None = None) -> Object:
    """A kubeconfig with that context alone, so that no other cluster's credential goes to Git."""
    try:
        config = _kubeconfig_file.load(text)
        contexts = _kubeconfig_file.entries(config, "context")
        name = context or config.get("current-context") or (next(iter(contexts)) if len(contexts) == 1 else None)
        if name not in contexts:
            lacks = f'no context "{name}"' if name else "no current context"
            raise InvalidValue(f"has {lacks}. Set context to one of: {some(map(str, contexts)) or '(it has none)'}.")
        cluster = dict(_kubeconfig_file.entries(config, "cluster")[contexts[name]["cluster"]])
        user = dict(_kubeconfig_file.entries(config, "user").get(contexts[name].get("user")) or {})
        reasons = [*_cluster_reasons(cluster), *_user_reasons(user)]
    except (KeyError, TypeError, ValueError, AttributeError, KubemeshError):
        raise InvalidValue("is damaged: its context leads to no cluster with a server, or to no valid user.") from None
    if files := [key for key in _FILES if cluster.get(key) or user.get(key)]:
        fix = "Embed them: kubectl config view --minify --flatten --raw"
        reasons.append(f"It refers to files ({', '.join(files)}), which Flux's pod does not have. {fix}")
    if reasons:
        raise InvalidValue(f"cannot be used by Flux. {' '.join(reasons)}")
    return {
        "apiVersion": "v1",
        "kind": "Config",
        "current-context": name,
        "clusters": [{"name": name, "cluster": cluster}],
        "users": [{"name": name, "user": user}],
        "contexts": [{"name": name, "context": {"cluster": name, "user": name}}],
    }


def server(config: Object) -> str:
    return str(config["clusters"][0]["cluster"]["server"]).rstrip("/")


def _is_loopback(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host.removeprefix("::ffff:"))
    except ValueError:
        return f".{host.rstrip('.')}".endswith((".localhost", ".localhost.localdomain"))
    return address.is_loopback or address.is_unspecified


def _cluster_reasons(cluster: Object) -> Iterator[str]:
    for key, url in {"server": cluster["server"], "proxy-url": cluster.get("proxy-url")}.items():
        host = urlsplit(url if "//" in url else f"//{url}").hostname if url else None
        if host and _is_loopback(host):
            yield f"Its {key} is the loopback address {host}, which is Flux's own pod. Use one that pods can reach."
    if cluster.get("insecure-skip-tls-verify"):
        yield "Flux ignores its insecure-skip-tls-verify. Give certificate-authority-data instead."


def _user_reasons(user: Object) -> Iterator[str]:
    if user.get("exec"):
        yield f'It logs in through the exec plugin "{user["exec"].get("command")}", and Flux runs none. {_USE_A_TOKEN}'
    elif user.get("auth-provider"):
        yield f"It logs in through an auth-provider, which Flux ignores. {_USE_A_TOKEN}"
    elif not any(user.get(key) for key in ("token", "client-key-data", "password", *_FILES)):
        yield f"It holds no credential. {_USE_A_TOKEN}"
    chain = _x509.certificates(base64.b64decode(user.get("client-certificate-data") or "").decode())
    if chain and chain[0].expires < time.time():
        yield f"Its client certificate expired on {time.strftime('%Y-%m-%d', time.gmtime(chain[0].expires))}. Renew it."
