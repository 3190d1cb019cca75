"""The form of Slurm's plans: steps, in stages."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from ..values._nodes import Object

# `do` names the method of `_sunk_steps.Runner`, `say` is the plan's line, and the rest are the method's arguments.
Step = dict[str, Any]

# In the order in which the role runs them.
STAGES = ("drain", "begin", "dependencies", "lock", "moco", "services", "operator", "slurm", "monitoring", "finish")


@dataclass
class Plan:
    """Its steps hold secrets."""

    refusals: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    stages: dict[str, list[Step]] = field(default_factory=dict)
    record: Object = field(default_factory=dict)
    summary: Object = field(default_factory=dict)

    def add(self, stage: str, do: str, say: str = "", **arguments: Any) -> None:
        self.stages.setdefault(stage, []).append({"do": do, "say": say, **arguments})

    @property
    def steps(self) -> list[Step]:
        return [step for stage in STAGES for step in self.stages.get(stage, [])]
