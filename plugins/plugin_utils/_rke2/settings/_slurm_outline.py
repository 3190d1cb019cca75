"""What the RKE2 roles need to know of Slurm. It is read from the whole inventory, so that --limit changes nothing."""

from __future__ import annotations

import contextlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Callable

from ansible.errors import AnsibleError

from ..._base import _groups, _spec

_READ = ("sunk_backend", "sunk_chart_repo", "sunk_drain_timeout", "sunk_kill_jobs")


@dataclass
class Outline:
    group: str = ""
    hosts: list[str] = field(default_factory=list)
    # Whether the backend is SUNK, whose jobs put the lock taint on their nodes.
    locks: bool = False
    drain_timeout: int = field(default_factory=lambda: _spec.default("sunk_drain_timeout"))
    kill_jobs: bool = False


def read(variables: Mapping[str, Any], template: Callable[[Any], Any], servers: list[str]) -> Outline:
    """A variable with a problem has its default here. The role sunk's own checks name it."""
    hosts, written = _groups.slurm_hosts(variables, template), {}
    for name in _READ:
        with contextlib.suppress(AnsibleError):
            written[name] = _groups.value(variables, template, hosts[:1] + sorted(servers)[:1], name)
    values = _spec.resolve(_READ, written, {})
    sunk = values["sunk_backend"] == "sunk" or bool(values["sunk_chart_repo"] and not values["sunk_backend"])
    group = _groups.slurm_group(variables, template)
    return Outline(group, hosts, bool(hosts) and sunk, values["sunk_drain_timeout"], values["sunk_kill_jobs"])
