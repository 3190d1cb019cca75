"""In site.yml, each role's name is a tag. The plan reads the tags itself, since every role needs the plan."""

from __future__ import annotations

from collections.abc import Iterable

from ..._base._variables import Variables

BY_TAGS = "by tags"


def chosen(variables: Variables, roles: Iterable[str]) -> tuple[str, ...]:
    def named(role: str, tags: list[str]) -> bool:
        return role in tags or (role.startswith("rke2_") and "rke2" in tags)

    run, skip = variables.raw["ansible_run_tags"], variables.raw["ansible_skip_tags"]
    return tuple(role for role in roles if ("all" in run or named(role, run)) and not named(role, skip))
