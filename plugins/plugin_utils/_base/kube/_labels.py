"""Node labels and taints as the user writes them."""

from __future__ import annotations

import re
from typing import Any

from .. import _yaml
from .._errors import InvalidValue, suggestion

EFFECTS = ("NoSchedule", "PreferNoSchedule", "NoExecute")
_NAME = re.compile(r"[A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?", re.ASCII)
_DNS = re.compile(r"[a-z0-9]([a-z0-9-]*[a-z0-9])?(\.[a-z0-9]([a-z0-9-]*[a-z0-9])?)*")
_RULE = "Use up to 63 letters, digits, '-', '_' and '.', with a letter or digit at each end."
_KUBELETS_OWN = ("kubernetes.io/hostname", "kubernetes.io/os", "kubernetes.io/arch")
# Set as a node registers, for a program to lift once it runs there.
_START_UP = re.compile(
    r".*/agent-not-ready|cni\.istio\.io/not-ready|node\.cloudprovider\.kubernetes\.io/uninitialized"
    r"|(startup|ignore)-taint\.cluster-autoscaler\.kubernetes\.io/.*|readiness\.k8s\.io/.*|karpenter\.sh/unregistered"
)


def is_for_start_up(key: str) -> bool:
    return bool(_START_UP.fullmatch(key))


def is_dns_name(text: str) -> bool:
    return len(text) <= 253 and bool(_DNS.fullmatch(text))


def _check(key: str, value: str, written: str) -> None:
    prefix, slash, name = key.rpartition("/")
    if not _NAME.fullmatch(name) or (slash and not is_dns_name(prefix)):
        raise InvalidValue(f'has "{written}", whose key is not valid. {_RULE} A prefix is a DNS name and a slash.')
    if value and not _NAME.fullmatch(value):
        raise InvalidValue(f'has "{written}", whose value is not valid. {_RULE}')


def label_map(written: Any) -> dict[str, str]:
    """A map, or `key=value` items as RKE2's own config has them."""
    if isinstance(written, str) and "=" in written:
        written = re.split(r"[,\s]+", written.strip())
    elif isinstance(written, str):
        written = _yaml.load_as_typed(written)
    if isinstance(written, list) and all(isinstance(item, str) and "=" in item for item in written):
        written = dict(item.split("=", 1) for item in written)
    if not isinstance(written, dict):
        raise InvalidValue(f'is "{written}". Write a map, such as {{"rack": "r7"}}.')
    found = {}
    for key, value in written.items():
        if isinstance(value, float):
            raise InvalidValue(f'has "{key}", whose value was read as the number {value}. Put it in quotes.')
        text = str(value).lower() if isinstance(value, bool) else "" if value is None else str(value)
        _check(str(key), text, f"{key}={text}")
        found[str(key)] = text
    return found


def node_labels(written: Any) -> dict[str, str]:
    found = label_map(written)
    for key in found.keys() & _KUBELETS_OWN:
        raise InvalidValue(f'has "{key}", which the kubelet sets itself. Remove it.')
    return found


def taints(written: list[Any]) -> list[dict[str, str]]:
    found: dict[tuple[str, str], dict[str, str]] = {}
    for item in written:
        pair, colon, effect = str(item).rpartition(":")
        if not isinstance(item, str) or not colon:
            raise InvalidValue(
                f'has "{item}". Write key=value:Effect as one piece of text, such as gpu=true:NoSchedule.'
            )
        if effect not in EFFECTS:
            fix = suggestion(effect.strip().capitalize(), EFFECTS, f"Use one of: {', '.join(EFFECTS)}.")
            raise InvalidValue(f'has "{item}", whose effect is not valid. {fix}')
        key, __, value = pair.partition("=")
        _check(key, value, item)
        taint = {"key": key, "effect": effect, **({"value": value} if value else {})}
        if found.setdefault((key, effect), taint) != taint:
            raise InvalidValue(f'has "{key}" twice with the effect {effect}. Keep one.')
    return [found[key] for key in sorted(found)]


def taint_text(taint: dict[str, str]) -> str:
    return taint["key"] + (f"={taint['value']}" if "value" in taint else "") + f":{taint['effect']}"


def key_of(text: str) -> str:
    """The key of `key=value`, `key=value:Effect` or `key:Effect`."""
    return re.split("[=:]", text.strip())[0]


def taint_id(text: str) -> str:
    return f"{key_of(text)}:{text.rpartition(':')[2]}"
