"""What was seen in the project, and the form of a plan for it."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import TypedDict

from ...module_utils._base._data import Object
from .._base._errors import refusal
from .._base._plans import BasePlan, api_line
from ._settings import SYSTEM_POOL, Settings

# On the cluster, the Filestore instance and the dashboards.
OURS = {"managed-by": "kubemesh", "kubemesh-format": "1"}
LABELS_FLAG = "--labels=" + ",".join(f"{key}={value}" for key, value in OURS.items())
# On a cluster that got a system pool without asking, and so keeps it.
DEFAULT_SYSTEM_POOL = "kubemesh-default-system-pool"


def is_ours(labels: Object | None) -> bool:
    return (labels or {}).get("managed-by") == OURS["managed-by"]


def trouble(item: Object) -> str:
    """What Google says is wrong with a cluster, a pool or a Filestore instance."""
    said = [item.get("statusMessage"), *(condition.get("message") for condition in item.get("conditions", []))]
    return (
        "; ".join(dict.fromkeys(" ".join(text.split()).rstrip(".") for text in said if text))
        or "Google gives no reason"
    )


@dataclass(frozen=True)
class Project:
    """`seen` is what the module gke_observe returns."""

    settings: Settings
    seen: Object

    def __post_init__(self) -> None:
        if self.has_default_system_pool and self.settings.may_default_system_pool:
            values = {**self.settings.values, "gke_system_pool": SYSTEM_POOL}
            object.__setattr__(self, "settings", replace(self.settings, values=values))

    @property
    def has_default_system_pool(self) -> bool:
        return not self.cluster or DEFAULT_SYSTEM_POOL in self.cluster.get("resourceLabels", {})

    @property
    def namesakes(self) -> list[Object]:
        return [cluster for cluster in self.seen.get("clusters", []) if cluster["name"] == self.settings.cluster]

    @property
    def cluster(self) -> Object:
        """Empty when there is none."""
        return next((cluster for cluster in self.namesakes if cluster["location"] == self.settings.zone), {})

    @property
    def where(self) -> str:
        """For a command that a message suggests."""
        return f"--location={self.settings.zone} --project={self.settings.project}"

    def size(self, pool: Object, count: str = "wanted") -> int:
        groups = self.seen.get("groups", {})
        return sum(groups.get(url.rpartition("/")[2], {}).get(count, 0) for url in pool.get("instanceGroupUrls", []))

    @property
    def pools(self) -> dict[str, Object]:
        return {pool["name"]: pool for pool in self.cluster.get("nodePools", [])}


class Step(TypedDict):
    """For the module gke_step."""

    what: str
    argv: list[str]  # empty for one that can be worked out only after the others
    operation: str
    flags_file: Object  # the flags that gcloud takes only from a file


@dataclass
class Plan(BasePlan):
    steps: list[Step] = field(default_factory=list)
    billed: list[str] = field(default_factory=list)  # what the steps add to the bill

    def add(self, what: str, *argv: str, operation: str = "", flags_file: Object | None = None) -> None:
        self.steps.append({"what": what, "argv": list(argv), "operation": operation, "flags_file": flags_file or {}})

    def text(self, project: Project) -> list[str]:
        """With refusals, no step is taken, so none is shown."""
        settings, seen = project.settings, project.seen
        lines = [
            f"Account {seen['account']}, project {settings.project}, cluster {settings.cluster} in {settings.zone}"
        ]
        endpoint = project.cluster.get("endpoint")
        lines.append(api_line(f"https://{endpoint}" if endpoint else "none yet"))
        if self.refusals:
            return [*lines, refusal(self.refusals, "nothing was created or deleted")]
        steps = [f"{number}. {step['what']}" for number, step in enumerate(self.steps, 1)]
        waits = [f"A run without --check first waits for this operation: {each}" for each in seen["operations"]]
        billed = ["Google will bill:", *(f"- {each}" for each in self.billed)] if self.billed else []
        return [*lines, *(steps or ["Nothing to change in Google Cloud."]), *billed, *self.notes, *waits]
