"""Whether etcd can spare a member. Asked when planning, and again just before each server restarts."""

from __future__ import annotations

from collections.abc import Collection

from ....module_utils._rke2._etcd import Member
from ..._base._errors import some


def _voters(members: list[Member]) -> set[str]:
    return {member["node"] or member["address"] for member in members if not member["learner"]}


def against_restart(node: str, members: list[Member], healthy: Collection[str], running: bool = True) -> str | None:
    """Why `node` must not restart now, or None. `healthy` holds node names; `running` is about its own etcd."""
    if not running:
        return None  # it is down already
    voters = _voters(members)
    down = sorted(voters - set(healthy))
    others = len(voters.intersection(healthy) - {node})
    if not voters:
        return "etcd's members could not be listed. Check `journalctl -u rke2-server` there."
    if others > len(voters) // 2 or (len(voters) <= 2 and not down) or node not in voters:
        return None
    return (
        f"restarting it could cost etcd its quorum: of {len(voters)} members, {some(down)} did not report healthy. "
        "Bring that back first: site.yml starts a stopped server that it may change. "
        "Remove one that is gone for good with playbooks/remove_node.yml."
    )


def against_join(members: list[Member], healthy: Collection[str]) -> str | None:
    down = sorted(_voters(members) - set(healthy))
    if down:
        return (
            f"etcd takes a new member only while all others are healthy, and {some(down)} did not report so. "
            "Bring that back first, or remove it with playbooks/remove_node.yml."
        )
    return None
