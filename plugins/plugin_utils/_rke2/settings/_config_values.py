"""Values on which RKE2 would exit, or which it would drop with at most a line in its log."""

from __future__ import annotations

import re

from ..._base._checks import is_address
from ..._base._errors import InvalidValue

CHOICES = {
    "cni": ("cilium", "canal", "calico", "flannel", "multus", "none"),
    "ingress-controller": ("traefik", "ingress-nginx", "none"),
    "egress-selector-mode": ("agent", "cluster", "pod", "disabled"),
    "profile": ("cis", "etcd"),
    "secrets-encryption-provider": ("aescbc", "secretbox"),
}

_DURATION = r"(0|((\d+\.?\d*|\.\d+)(ns|us|µs|ms|s|m|h))+)"
_COMPONENT = "(kube-(apiserver|scheduler|controller-manager|proxy)|etcd|cloud-controller-manager)"
_RESOURCE = rf"{_COMPONENT}-(cpu|memory)=(\d+\.?\d*|\.\d+)([numkMGTPE]|[KMGTPE]i|[eE]\d+)?"
_PROBE = (
    rf"{_COMPONENT}-(liveness|readiness|startup)-((initial-delay|timeout|period)-seconds|failure-threshold)=\d{{1,9}}"
)
# By the key or its ending: the form of one item, and the fix.
_FORMS = {
    ("etcd-s3-timeout", "etcd-snapshot-reconcile-interval"): (_DURATION, "Write a time with its unit, such as 5m."),
    ("control-plane-resource-requests", "control-plane-resource-limits"): (
        rf"{_RESOURCE}(,{_RESOURCE})*",
        "Write items such as kube-apiserver-cpu=500m or etcd-memory=1Gi.",
    ),
    ("control-plane-probe-configuration",): (
        rf"{_PROBE}(,{_PROBE})*",
        "Write items such as etcd-startup-initial-delay-seconds=30.",
    ),
    ("-extra-mount",): (
        r"/[^:]*:/[^:]*(:(?i:ro|rw)|:[^:]*:\w*)?",
        "Write /on/the/host:/in/the/pod, and maybe :ro.",
    ),
    ("-extra-env",): (r"[^=]+=(?s:.*)", "Write items as NAME=value."),
    ("etcd-s3-endpoint",): (r"[^/\s]+/?", "Write the host and port alone. For plain HTTP, add etcd-s3-insecure: true."),
    ("etcd-s3-bucket",): (r"[^/\s]+", "Write the bucket's name alone. A path in it goes in etcd-s3-folder."),
    ("system-default-registry",): (r"(?!.*://)\S+", "Write the registry without https://."),
}
_ADDRESSES = ("advertise-address", "bind-address", "node-external-ip")
_CRON_FIELDS = (
    (0, 59, ""),
    (0, 23, ""),
    (1, 31, ""),
    (1, 12, "jan feb mar apr may jun jul aug sep oct nov dec"),
    (0, 6, "sun mon tue wed thu fri sat"),
)


def check(key: str, item: str) -> str:
    fix = _fix(key, item) if item else None
    if fix:
        raise InvalidValue(
            f"has an item that RKE2 would drop. {fix}" if key.endswith("-env") else f'cannot be "{item}". {fix}'
        )
    return item


def _fix(key: str, item: str) -> str | None:
    if key in CHOICES and item not in CHOICES[key]:
        return f"Use one of: {', '.join(CHOICES[key])}."
    if key in _ADDRESSES and not all(is_address(part.strip()) for part in item.split(",")):
        return "Write an IP address, with no prefix length."
    if key == "service-node-port-range" and not _is_port_range(item):
        return "Write a range of ports, such as 30000-32767."
    if key == "etcd-snapshot-schedule-cron" and not _is_schedule(item):
        return (
            "RKE2 would take no snapshots, and say nothing. Write five fields (minute, hour, day, month, and weekday "
            'from 0 to 6), such as "0 */12 * * *".'
        )
    return next(
        (fix for keys, (form, fix) in _FORMS.items() if key.endswith(keys) and not re.fullmatch(form, item)), None
    )


def _is_port_range(text: str) -> bool:
    found = re.fullmatch(r"(\d{1,5})(?:([-+])(\d{1,5}))?", text.strip(), re.ASCII)
    if not found:
        return False
    low, other = int(found[1]), int(found[3] or found[1])
    return 0 < low <= (low + other if found[2] == "+" else other) <= 65535


def _is_schedule(text: str) -> bool:
    """The standard form of Go's robfig/cron."""
    text = re.sub(r"^(CRON_)?TZ=\S+ +", "", text)
    if text.startswith("@"):
        return bool(re.fullmatch(rf"@(yearly|annually|monthly|weekly|daily|midnight|hourly|every {_DURATION})", text))
    fields = text.lower().split()
    return len(fields) == len(_CRON_FIELDS) and all(
        _is_cron_range(part, *limits)
        for field, limits in zip(fields, _CRON_FIELDS)
        for part in field.split(",")
        if part
    )


def _is_cron_range(text: str, lowest: int, highest: int, names: str) -> bool:
    found = re.fullmatch(r"(?:[*?]|(\w{1,4})(?:-(\w{1,4}))?)(?:/0*[1-9]\d*)?", text, re.ASCII)
    known = dict(zip(names.split(), range(lowest, highest + 1)))
    ends = [int(end) if end.isdigit() else known.get(end, -1) for end in (found.groups() if found else ()) if end]
    return bool(found) and ends == sorted(ends) and all(lowest <= end <= highest for end in ends)
