"""The form of Slurm's plans: steps, in stages."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal, TypedDict, Union, get_args

from ....module_utils._base._data import Object, Values
from ....module_utils._slurm._record import Record
from ..._base._plans import BasePlan

DRAIN_ALL = "drain all Slurm nodes, and wait for their jobs to end"


class _Step(TypedDict):
    say: str  # its line in the plan; empty for one that needs none


class Drain(_Step):
    do: Literal["drain"]
    hosts: list[str] | None  # None for all


class WriteRecord(_Step):
    do: Literal["write_record"]
    record: Record


class UpdateRecord(_Step):
    do: Literal["update_record"]
    changes: Record


class MarkNodes(_Step):
    do: Literal["mark_nodes"]
    patches: dict[str, Object]


class ShareHome(_Step):
    do: Literal["share_home"]
    objects: list[Object]
    service: str


class CopyHome(_Step):
    do: Literal["copy_home"]
    job: Object  # its pod has the old place at /from, and the new at /to


class Patch(_Step):
    do: Literal["patch"]
    patches: dict[str, Object]  # strategic merge patches, by path


class KeepVolumes(_Step):
    do: Literal["keep_volumes"]
    namespace: str


class AwaitGpus(_Step):
    do: Literal["await_gpus"]


class AwaitSettings(_Step):
    do: Literal["await_settings"]
    mark: str
    good_revision: int  # the release's to go back to, or 0


class Install(_Step):
    do: Literal["install"]
    key: str
    chart: dict[str, str]
    values: Values
    interrupted: int  # the revision that a killed Helm left behind, or 0
    archive: str  # empty until it is fetched


class OnRelease(_Step):
    do: Literal["uninstall", "empty_release", "await_release"]
    name: str
    namespace: str


class OnPaths(_Step):
    do: Literal["delete", "spare", "await_gone"]
    paths: list[str]


class AwaitObjects(_Step):
    do: Literal["await_objects"]
    workloads: list[Object]  # just enough of each to name it


class Tolerate(_Step):
    do: Literal["tolerate"]
    nodes: list[str]
    patterns: list[str]
    kinds: list[str]  # empty for all


class Apply(_Step):
    """The role's tasks carry it out, with kubernetes.core. Its stages hold no other kind of step."""

    do: Literal["apply"]
    objects: list[Object]


OwnStep = Union[
    Drain,
    WriteRecord,
    UpdateRecord,
    MarkNodes,
    ShareHome,
    CopyHome,
    Patch,
    KeepVolumes,
    Install,
    AwaitGpus,
    AwaitSettings,
    OnRelease,
    OnPaths,
    AwaitObjects,
    Tolerate,
]
Step = Union[OwnStep, Apply]

# In the order in which the role runs them.
Stage = Literal[
    "gpus", "drain", "record", "namespaces", "nodes", "dependencies", "lock", "moco", "volumes", "services",
    "services_ready", "home", "operator", "slurm", "settings", "keep", "monitoring", "scrapes", "retire", "finish",
]  # fmt: skip
STAGES: tuple[Stage, ...] = get_args(Stage)


class Summary(TypedDict):
    backend: str
    namespace: str
    cluster_name: str
    version: str
    groups: list[str]


@dataclass
class Plan(BasePlan):
    """Its steps hold secrets."""

    stages: dict[Stage, list[Step]] = field(default_factory=dict)
    record: Record = field(default_factory=Record)
    summary: Summary | None = None
    # What is done by looking again once Slurm runs, and so has no step.
    later: list[str] = field(default_factory=list)
    diffs: list[dict[str, str]] = field(default_factory=list)

    def add(self, stage: Stage, step: Step) -> None:
        self.stages.setdefault(stage, []).append(step)

    def add_diff(self, title: str, before: str, after: str) -> None:
        if before != after:
            self.diffs.append({"before": before, "after": after, "before_header": title, "after_header": title})

    @property
    def steps(self) -> list[Step]:
        return [step for stage in STAGES for step in self.stages.get(stage, [])]

    @property
    def objects(self) -> list[Object]:
        return [
            item
            for step in self.steps
            if step["do"] == "apply" or step["do"] == "share_home"
            for item in step["objects"]
        ]

    @property
    def lines(self) -> list[str]:
        lines = []
        if summary := self.summary:
            backend = "SUNK" if summary["backend"] == "sunk" else "Slinky"
            lines += [f'Slurm "{summary["cluster_name"]}": {backend} {summary["version"]} in {summary["namespace"]}']
            lines += [f"  {line}" for line in summary["groups"]]
        said = [f"- {step['say']}" for step in self.steps if step["say"]] + [f"- {line}" for line in self.later]
        if not said and (self.stages or summary):
            said = [
                "- save Slurm's settings in the cluster, and check that Slurm works"
                if self.stages
                else "Nothing to change."
            ]
        return [*lines, *said, *(f"Note: {note}" for note in self.notes)]
