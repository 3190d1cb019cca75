"""The summary that ends a run: what each part changed, what failed, and what to do next."""

from __future__ import annotations

import shlex
from dataclasses import dataclass, field

from ansible import constants

from ..._base._errors import grouped, some
from ..plan._plan import Plan

NODES = "Nodes"


@dataclass
class Part:
    """The nodes, Slurm or Flux."""

    title: str
    begun: bool = True
    failed: bool = False
    differs: bool = False  # from the inventory, before the run
    lines: list[str] = field(default_factory=list)

    def verdict(self, check_mode: bool, only_verifies: bool) -> list[str]:
        if not self.begun:
            said = "Not begun, because of an earlier failure."
        elif self.failed:
            said = "FAILED." if self.title == NODES else "FAILED, with the error above."
        elif only_verifies:
            said = "Checked."
        elif not self.differs:
            said = "Nothing to change."
        else:
            said = f"{'Would change' if check_mode else 'Changed'}, as the plan above says."
        return [f"{self.title}: {said}", *self.lines]


def drift(parts: list[Part]) -> list[str]:
    return [part.title.replace(NODES, "nodes") for part in parts if part.differs]


def lines(plan: Plan, parts: list[Part], problems: list[tuple[str, str]], check_mode: bool) -> list[str]:
    """`problems` are (host, message) pairs, with "" for the whole cluster."""
    # Without work, the plan was not shown.
    text = [] if plan.has_work else [f"Cluster {plan.name}, RKE2 {plan.version}", plan.api_server]
    text += [line for part in parts for line in part.verdict(check_mode, plan.only_verifies)]
    text += ["Problems:", *(f"- {line}" for line in grouped(problems))] if problems else []
    failed = [part.title for part in parts if part.failed and part.title != NODES]
    if failed or any(part.failed for part in parts):
        hosts = sorted({host for host, __ in problems if host})
        where = some([*hosts, *failed]) or "the cluster"
        return [*text, f"The run failed. There are problems with {where}. Fix them, and run the same command again."]
    if check_mode and drift(parts):
        return [*text, "This was a check, and nothing was changed. Run without --check to make these changes."]
    if plan.kubeconfig and not plan.kubeconfig["path"].startswith(constants.DEFAULT_LOCAL_TMP):
        path, name = shlex.quote(plan.kubeconfig["path"]), plan.kubeconfig["name"]
        text.append(f"Next, try  kubectl --kubeconfig {path} --context {name} get nodes")
    return text


def to_fail(problems: list[tuple[str, str]], present: list[str]) -> list[str]:
    """The hosts that are to fail. If no host of the play has a problem, one fails for those of the cluster."""
    named = {host for host, __ in problems}
    return [host for host in present if host in named] or (present[:1] if named else [])
