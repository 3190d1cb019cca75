"""Errors in what the user wrote."""

from __future__ import annotations

import difflib
from collections.abc import Iterable

from ...module_utils._base import _secrets
from ...module_utils._base._errors import KubemeshError


class InvalidValue(Exception):
    """A value cannot be used. The message follows the variable's name: 'rke2_timeout <is "soon". Use ...>'."""


def closest(word: str, known: Iterable[str], cutoff: float = 0.75) -> str | None:
    return next(iter(difflib.get_close_matches(word, sorted(known), n=1, cutoff=cutoff)), None)


def suggestion(word: str, known: Iterable[str], otherwise: str) -> str:
    match = closest(word, known)
    return f'Did you mean "{match}"?' if match else otherwise


def some(names: Iterable[str], most: int = 6) -> str:
    """Names for a message, cut short when there are many."""
    listed = list(names)
    return ", ".join(listed[:most]) + (f" and {len(listed) - most} more" if len(listed) > most else "")


def grouped(problems: Iterable[tuple[str, str]]) -> list[str]:
    """One line per distinct message, so that a mistake in group_vars is not repeated for every host."""
    hosts: dict[str, dict[str, None]] = {}
    for host, message in problems:
        hosts.setdefault(message, {})[host] = None
    return [f"{some(names)}: {message}" if any(names) else message for message, names in hosts.items()]


def refusal(problems: Iterable[str], outcome: str = "nothing was changed") -> str:
    distinct = list(dict.fromkeys(problems))
    count = "1 problem" if len(distinct) == 1 else f"{len(distinct)} problems"
    return "\n".join([f"{count}; {outcome}.", *(f"- {_secrets.blanked(problem)}" for problem in distinct)])


class Refused(KubemeshError):
    """The run stops before its first change. The message lists every problem that was found."""


def require(problems: Iterable[str]) -> None:
    if found := list(problems):
        raise Refused(refusal(found))
