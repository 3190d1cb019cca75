"""How the run is going, and whether the next wave may start."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TypedDict

from ....module_utils._base._data import Vars
from ....module_utils._kube._nodes import Metadata
from ....module_utils._operations._maintenance import Move
from ....module_utils._rke2._etcd import Member
from ..._base._errors import some
from ..plan import _membership, _quorum
from ..plan._plan import Plan, Server
from ..plan._waves import Wave

# After a failure, the table shows the cluster as it is instead of waiting for it.
BRIEF_WAIT = 5


class Outlook(TypedDict):
    """The roles read it as `__rke2_progress`."""

    stopped: str  # why; empty while the run goes on
    hosts: list[str]  # those of the wave that may go
    begun: list[str]  # those of all waves so far
    gone: list[str]  # those that Ansible has taken out of the play
    api: Server | None
    nodes: list[str]  # to verify
    metadata: list[Metadata]
    maintenance: list[Move]
    timeout: int


@dataclass
class Progress:
    plan: Plan
    failures: dict[str, str]  # by host
    done: set[str]  # hosts whose turn has ended well
    stopped: str = ""
    lost: set[str] = field(default_factory=set)  # servers that no longer answer
    reboots: set[str] = field(default_factory=set)  # patched hosts that needed one
    gone: set[str] = field(default_factory=set)

    def outlook(self, wave: Wave | None = None) -> Outlook:
        going = [host for host in wave.hosts if host not in self.failures] if wave and not self.stopped else []
        return {
            "stopped": self.stopped,
            "hosts": going,
            "begun": sorted({*self.done, *going}),
            "gone": sorted(self.gone),
            "api": self.api_server(),
            "nodes": list(self.to_verify().values()),
            "metadata": self.metadata(),
            "maintenance": self.maintenance(),
            "timeout": BRIEF_WAIT if self.stopped else self.plan.timeout,
        }

    def stop_reason(self) -> str:
        """A failure stops the roll, unless it is that of an agent which no later host depends on."""
        servers = {
            *self.plan.manifests,
            *(name for name, steps in self.plan.hosts.items() if steps.role == "server"),
        }
        blocking = {name for wave in self.plan.waves if wave.blocking for name in wave.hosts}
        failed = sorted(self.failures.keys() & (servers | blocking))
        return self.stopped or (f"{some(failed)} failed" if failed else "")

    def unfinished(self) -> set[str]:
        return {name for wave in self.plan.waves for name in wave.hosts} - self.done

    def api_server(self) -> Server | None:
        """A server that can be asked; None when a new cluster did not come up."""
        usable = [s for s in self.plan.servers if s["api"] and (s["member"] or s["host"] in self.done)]
        return min(usable, key=lambda s: (s["host"] in self.lost, s["host"] in self.failures), default=None)

    def metadata(self) -> list[Metadata]:
        hosts = self.to_verify()
        return [node for node in self.plan.metadata if node["host"] in hosts]

    def maintenance(self) -> list[Move]:
        hosts = self.to_verify()
        return (
            []
            if self.stop_reason()
            else [move for move in self.plan.maintenance if move["begins"] or move["host"] in hosts]
        )

    def to_verify(self) -> dict[str, str]:
        """Node names by host. Hosts that failed, or were never started, are left out of every wait."""
        skipped = {name for name in self.unfinished() if self.plan.hosts[name].action in ("found", "join", "repair")}
        return {
            host: node["name"]
            for host, node in self.plan.nodes.items()
            if not node["status"] and host not in self.failures and host not in skipped
        }


def failure_of(result: Vars | None, proof: str) -> str | None:
    """Why a task whose failure we hold back did not return `proof`; None when it did, or did not run."""
    if not result or result.get("skipped") or proof in result:
        return None
    return failure_text(result)


def failure_text(result: Vars) -> str:
    """The cause in a failed task's result, also when the task looped."""
    failed = next((item for item in result.get("results", []) if item.get("failed")), result)
    parts = [str(failed.get(key) or "").strip() for key in ("msg", "url", "stderr", "module_stderr")]
    return " ".join(filter(None, parts)).removeprefix("Task failed: ") or "it gave no reason"


def against_wave(plan: Plan, wave: Wave, answers: list[Vars]) -> str | None:
    """The live check of etcd before one server restarts or joins. `answers` come from each server's rke2_etcd."""
    (host,) = wave.hosts
    node = plan.hosts[host].node_name
    by_node = {answer["item"]["node"]: answer for answer in answers if "healthy" in answer}
    healthy = {name for name, answer in by_node.items() if answer["healthy"]}
    informed = sorted(by_node.values(), key=lambda answer: not answer["healthy"])
    members: list[Member] = next((answer["members"] for answer in informed if answer["members"]), [])
    if wave.action == "restart":
        own = by_node.get(node, {"members": True})
        reason = _quorum.against_restart(node, members, healthy, running=bool(own["members"] or node in healthy))
    elif stale := [m for m in members if m["node"] == node and not m["learner"] and node not in healthy]:
        reason = _membership.stale_member(stale[0]["name"], node)
    else:
        reason = _quorum.against_join(members, healthy) if members else "no server's etcd answers."
    return reason and f"{host}: {reason}"
