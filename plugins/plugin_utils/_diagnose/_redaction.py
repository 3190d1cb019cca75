"""Keeping secrets out of a support bundle. Logs quote them inside other words, and encoded."""

from __future__ import annotations

import base64
import contextlib
import re
from collections.abc import Iterable
from typing import Callable
from urllib.parse import quote

from ...module_utils._base import _secrets
from ...module_utils._rke2 import _inputs, _token
from .._base import _spec, _yaml
from .._base._errors import InvalidValue
from .._rke2.settings import _keys
from ._case import Case

# A shorter one is blanked only as a whole word.
_SHORTEST = 8
_SHAPES = (
    r"(?i)((?:passw(?:or)?d|secret|token|(?:secret|access|api)[-_]?key)\w*\\*[\"']?(?:=|: ?)\\*[\"']?)[^\s\"'\\,]{6,}",
    r"(?i)(\b(?:Bearer|Basic) )[\w.~+/=-]{12,}",
    # The kubelet logs the whole spec of a container that cannot start.
    r"(\bValue:).*?(?=,ValueFrom:|$)",
    r"(\b(?:Command|Args):\[).*?(?=\],[A-Z]|$)",
    r"()(?<![\w+/])[\w+/]{43}=",  # a key of 32 bytes
    r"()\beyJ[\w-]+\.[\w-]+\.[\w-]+",
)


def _in_file(text: str) -> set[str]:
    """Such as the logins in registries.yaml. The pattern is for its key `auth`, and for a file that is damaged."""
    found = {*_secrets.within(text), *re.findall(r"(?i)(?:password|auth|token)[\"']?:[ \t]*[\"']?([^\s\"',{}]+)", text)}
    with contextlib.suppress(InvalidValue):
        found.update(_secrets.within(_yaml.load_all(text)))
    return found


def known_secrets(case: Case) -> set[str]:
    found = set(case.api["secrets"] if case.api else ())
    for host in case.cluster.hosts.values():
        if host.settings:
            for name, value in host.settings.values.items():
                found.update(_secrets.within(value, _spec.is_secret(name)))
            found.update(*map(_in_file, host.settings["rke2_registries"].values()))
        if host.reachable:
            found.update(_inputs.secrets(host.files), *map(_in_file, host.files.values()))
            found.update(_token.password_of(token or "") for token in (host.rke2["token"], host.rke2["agent_token"]))
            found.update(_secrets.within({k: v for k, v in host.disk_config.items() if _keys.is_secret(k, v)}, True))
    return found


def redactor(secrets: Iterable[str]) -> Callable[[str], str]:
    known = set(secrets)
    long = {secret for secret in known if len(secret) >= _SHORTEST}
    encoded = {form for each in long for form in (quote(each, safe=""), base64.b64encode(each.encode()).decode())}
    forms = sorted(long | encoded | {repr(each)[1:-1] for each in long}, key=len, reverse=True)

    def redact(text: str) -> str:
        for form in forms:
            text = text.replace(form, _secrets.HIDDEN)
        for shape in _SHAPES:
            text = re.sub(shape, rf"\g<1>{_secrets.HIDDEN}", text, flags=re.M)
        return _secrets.blanked(text, *(secret for secret in known - long if secret in text))

    return redact
