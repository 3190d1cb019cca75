"""rke2_environment: checking it, completing NO_PROXY, and the file that systemd reads it from."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any

from ....module_utils._base import _download, _paths
from ..._base._errors import InvalidValue

_PREFIXES = ("", "CONTAINERD_")  # with that prefix, a proxy is containerd's alone
# Through these, RKE2 would get settings that the plan does not know of.
_OURS = re.compile(r"RKE2_((AGENT_)?TOKEN(_FILE)?|URL|CONFIG_FILE|NODE_NAME|DATA_DIR|DATASTORE_\w+|CNI|CIS_PROFILE)")
_PROXY_URL = re.compile(r"(https?|socks5h?)://([^\s/@#?]+@)?([\w.-]+|\[[0-9a-fA-F:]+\])(:\d+)?/?")


def check(written: dict[str, Any]) -> dict[str, str]:
    """No message quotes a value, since a proxy's URL can hold a password."""
    found: dict[str, str] = {}
    for key, value in written.items():
        name = str(key).upper() if re.fullmatch(r"(?i)(containerd_)?(https?|no)_proxy", str(key)) else str(key)
        if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
            raise InvalidValue(f'has "{key}", which cannot name a variable. Use letters, digits and "_".')
        if _OURS.fullmatch(name):
            raise InvalidValue(f'has "{name}". Use this collection\'s variable for it, or the key in rke2_config.')
        text = _text(name, value)
        if found.get(name, text) != text:
            raise InvalidValue(f'has "{name}" in two spellings, with different values. Keep one.')
        if text and re.fullmatch("(CONTAINERD_)?HTTPS?_PROXY", name) and not _PROXY_URL.fullmatch(text):
            raise InvalidValue(
                f'has "{key}", which is no proxy URL. Write http://host:port, and percent-encode any password in it.'
            )
        if value is not None:
            found[name] = text
    return found


def _text(name: str, value: Any) -> str:
    if name.endswith("NO_PROXY") and isinstance(value, (list, str)):
        return ",".join(_entries(",".join(map(str, value)) if isinstance(value, list) else value))
    text = "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)
    if isinstance(value, float):
        raise InvalidValue(f'has "{name}", whose value was read as a decimal number. Put it in quotes.')
    if isinstance(value, (list, dict)) or re.search(r"[\r\n\0]", text):
        raise InvalidValue(f'has "{name}", whose value is not one line of text. Write it as that.')
    return text


def _entries(text: str) -> list[str]:
    return re.findall(r"[^,\s]+", text)


def _proxied(environment: dict[str, str]) -> list[str]:
    return [prefix for prefix in _PREFIXES if any(environment.get(f"{prefix}HTTP{s}_PROXY") for s in ("", "S"))]


def has_proxy(environment: dict[str, str]) -> bool:
    return bool(_proxied(environment))


def exempt(environment: dict[str, str]) -> list[str]:
    """What every proxy in this environment is bypassed for."""
    lists = [_entries(environment.get(f"{prefix}NO_PROXY", "")) for prefix in _proxied(environment)]
    return [entry for entry in lists[0] if all(entry in other for other in lists)] if lists else []


def without_secrets(environment: dict[str, str]) -> dict[str, str]:
    """The proxy settings for a task's own environment, which is on a command line: none if they hold a password."""
    variables = _download.proxy_variables(environment)
    return {} if any("@" in value for value in variables.values()) else variables


def file(environment: dict[str, str], direct: Iterable[str]) -> str:
    """`direct` joins each NO_PROXY that is in use."""
    completed = dict(environment)
    for name in (f"{prefix}NO_PROXY" for prefix in _proxied(environment)):
        completed[name] = ",".join(dict.fromkeys([*_entries(environment.get(name, "")), *sorted(direct)]))
    quoted = {name: re.sub(r'["\\`$]', r"\\\g<0>", value) for name, value in completed.items()}
    return _paths.HEADER + "".join(f'{name}="{value}"\n' for name, value in sorted(quoted.items()))


def read(text: str | None) -> dict[str, str]:
    """What `file` wrote, with each NO_PROXY in one order."""
    found = {name: re.sub(r"\\(.)", r"\1", value) for name, value in re.findall(r'^(\w+)="(.*)"$', text or "", re.M)}
    return {name: ",".join(sorted(_entries(v))) if name.endswith("NO_PROXY") else v for name, v in found.items()}
