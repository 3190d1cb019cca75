"""RKE2 releases, and what differs between them."""

from __future__ import annotations

import re
from typing import NamedTuple

from ..._base._errors import InvalidValue

OLDEST_MINOR = 31
_FORM = re.compile(r"v?1\.(\d+)\.(\d+)(?:-rc(\d+))?(?:(?:\+|%2B)rke2r(\d+))?")
_FINAL = 10**6


class Version(NamedTuple):
    minor: int
    patch: int
    candidate: int  # _FINAL for a release, which sorts after its candidates
    revision: int

    def __str__(self) -> str:
        candidate = "" if self.candidate == _FINAL else f"-rc{self.candidate}"
        return f"v1.{self.minor}.{self.patch}{candidate}+rke2r{self.revision}"


def read(text: str | None) -> Version | None:
    """A version as a program reports it. A kubelet may leave the revision out."""
    found = _FORM.fullmatch(text or "")
    return Version(int(found[1]), int(found[2]), int(found[3] or _FINAL), int(found[4] or 0)) if found else None


def parse(text: str) -> Version:
    """A version as a user must write it."""
    version = read(text)
    if version is None:
        hint = f"set rke2_channel to v{text.lstrip('v')}" if re.fullmatch(r"v?1\.\d+", text) else "leave it unset"
        raise InvalidValue(f'is "{text}", which is no RKE2 release. Write one such as v1.34.3+rke2r1, or {hint}.')
    if not version.revision:
        raise InvalidValue(
            f'is "{text}", which lacks the RKE2 revision. Did you mean "{version._replace(revision=1)}"?'
        )
    if version.minor < OLDEST_MINOR:
        raise InvalidValue(f'is "{text}". Use v1.{OLDEST_MINOR} or later.')
    return version


def _since(version: Version, first: dict[int, tuple[int, int]]) -> bool:
    """For a change that reached each line in a patch release: `first` maps a minor to (patch, revision)."""
    if version.minor in first:
        return (version.patch, version.revision) >= first[version.minor]
    return version.minor > max(first)


def accepts_retry_policy(version: Version) -> bool:
    return _since(version, {33: (13, 2), 34: (10, 1), 35: (7, 1), 36: (3, 1)})


# Both came with the same helm-controller.
accepts_helm_controller_args = accepts_retry_policy


def has_traefik_chart_40(version: Version) -> bool:
    return _since(version, {33: (13, 1), 34: (9, 1), 35: (6, 1), 36: (2, 1)})


# etcd 3.6 may only follow 3.5.26, which clears members that were removed and would otherwise come back.
BEFORE_ETCD_3_6 = "v1.33.10+rke2r3"


def has_etcd_3_6(version: Version) -> bool:
    return _since(version, {33: (11, 0)})


def is_ready_for_etcd_3_6(version: Version) -> bool:
    return _since(version, {32: (11, 2), 33: (7, 2)})


def has_cilium_1_18(version: Version) -> bool:
    """It brought tunnels over IPv6."""
    return _since(version, {31: (12, 1), 32: (8, 1), 33: (4, 1)})


def has_cilium_1_19(version: Version) -> bool:
    """It answers for IPv6 addresses on the LAN."""
    return _since(version, {32: (12, 1), 33: (8, 1), 34: (4, 1), 35: (1, 1)})
