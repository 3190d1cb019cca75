"""What every plan has, and the form in which the action show_plan gets it."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TypedDict


@dataclass
class BasePlan:
    """With refusals, nothing else is decided, and nothing may be changed."""

    refusals: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


class Shown(TypedDict):
    """Holds no secret."""

    refusal: str
    lines: list[str]
    has_work: bool
    diffs: list[dict[str, str]]


def to_show(lines: Iterable[str], has_work: bool, diffs: Iterable[dict[str, str]] = ()) -> Shown:
    return {"refusal": "", "lines": list(lines), "has_work": has_work, "diffs": list(diffs)}


def api_line(server: str, through: str = "") -> str:
    """Every plan says which cluster it is for."""
    return f"API server: {server}" + (f" ({through})" if through else "")
