"""Replacing Slinky's compute pods, and their nodes' records in Slurm, without the loss of a job."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ....module_utils._base import _wait
from ....module_utils._base._data import Object
from ....module_utils._base._errors import KubemeshError
from ....module_utils._kube import _rollout, _stuck
from ....module_utils._kube._api import Api, path_of
from ....module_utils._kube._kubectl import is_ready
from ....module_utils._slurm import _drain, _others_drains, _workloads
from ....module_utils._slurm._diagnosis import explained
from ....module_utils._slurm._slurm import OPERATORS_REASON, OUR_REASON, Slurm, container_of, gpus_in
from ..._base._errors import some
from ..._base.kube._quantities import count, mib
from ._steps import Target

# Slurm keeps what a node first registered with, so only a new record cures these.
_STALE = re.compile(r"Low RealMemory|Low socket|Low CPUs|socket boundaries")


def _set_aside(fields: dict[str, str], limits: Object) -> dict[str, int]:
    """What the image's entry point keeps from jobs, so that they stay within the pod's limits."""
    threads, cpus, memory = int(fields["ThreadsPerCore"]), count(limits.get("cpu")), mib(limits.get("memory"))
    return {
        "CoreSpecCount": max(0, int(fields["CPUTot"]) // threads - cpus // threads) if cpus else 0,
        "MemSpecLimit": max(0, int(fields["RealMemory"]) - memory) if memory else 0,
    }


def is_current(shown: str, group: str, limits: Object) -> bool:
    """Whether a node's line from `scontrol show node` is what a pod with these limits would register."""
    fields = dict(reversed(re.findall(r"(\w+)=(\S*)", shown)))
    return (
        group in fields["AvailableFeatures"].split(",")
        and gpus_in(fields["Gres"]) == count(limits.get("nvidia.com/gpu"))
        and all(
            abs(int(fields.get(key, 0)) - own) <= (key == "MemSpecLimit")
            for key, own in _set_aside(fields, limits).items()
        )
        and not ("INVALID_REG" in fields["State"] and _STALE.search(shown))
    )


class Replacement:
    def __init__(self, api: Api, slurm: Slurm, cluster: Target) -> None:
        self.api, self.slurm, self.cluster, self.timeout = api, slurm, cluster, cluster["timeout"]
        self.groups = {host: name for name, group in slurm.record["groups"].items() for host in group["nodes"]}
        self._proven: set[str] = set()  # the groups of which a new pod has become Ready

    def run(self, write: bool) -> Iterator[str]:
        sets = _wait.poll(
            lambda: _workloads.node_sets(self.api, self.slurm.namespace),
            lambda found: all(
                s.get("status", {}).get("observedGeneration") == s["metadata"]["generation"] for s in found
            ),
            self.timeout,
            1,
        )
        limits = {
            each["metadata"]["name"]: each["spec"]["slurmd"].get("resources", {}).get("limits", {}) for each in sets
        }
        outdated = {self.slurm.node_name(pod): pod for pod in _workloads.outdated_pods(self.slurm)}
        stale = self._stale(limits)
        if outdated:
            yield f"replace the compute pods of {some(sorted(outdated))}"
        if stale:
            yield f"register {some(sorted(stale))} in Slurm again, with the new resources"
        if write and (outdated or stale):
            self._replace({**outdated, **stale}, set(stale))
        if write:
            _workloads.wait(self.api, sets, self.timeout)
        yield from self._forget_those_that_left(write)

    def _pods(self) -> dict[str, Object]:
        """By Slurm's name, those that belong where they are."""
        present = self.groups.keys() - _rollout.absent_nodes(self.api)
        pods = [pod for pod in self.slurm.pods("compute") if "deletionTimestamp" not in pod["metadata"]]
        return {self.slurm.node_name(pod): pod for pod in pods if pod["spec"].get("nodeName") in present}

    def _stale(self, limits: dict[str, Object]) -> dict[str, Object]:
        """`limits` has those of each NodeSet's pods."""
        listed = _workloads.patiently(
            self.api,
            self.slurm.namespace,
            lambda: self.slurm.run("scontrol", "--all", "--oneliner", "show", "nodes"),
            self.timeout,
        )
        shown = {found[1]: found[0] for found in re.finditer(r"^NodeName=(\S+).*", listed, re.M)}

        def is_stale(name: str, pod: Object) -> bool:
            own = limits.get(pod["metadata"]["labels"]["app.kubernetes.io/instance"])
            own = container_of(pod).get("resources", {}).get("limits", {}) if own is None else own
            return name in shown and not is_current(shown[name], self.groups[pod["spec"]["nodeName"]], own)

        return {name: pod for name, pod in self._pods().items() if is_stale(name, pod)}

    def _replace(self, pods: dict[str, Object], stale: set[str]) -> None:
        def replace(names: list[str]) -> None:
            for name in (name for name in names if name in pods):
                pod = pods.pop(name)
                self._replace_one(name, pod, name in stale)

        hosts = [pod["spec"].get("nodeName") for pod in pods.values()]
        wait = (self.cluster["drain_timeout"], self.cluster["kill_jobs"])
        try:
            _drain.drain(self.slurm, hosts, "its pod is being replaced", *wait, replace)
            replace(list(pods))  # those that Slurm does not know
        except _Unproven as error:
            _drain.resume(self.slurm, None, 30)
            raise KubemeshError(f"{error} The other nodes keep their pods, and are open to jobs again.") from None
        except KubemeshError as error:
            raise KubemeshError(f"{error} The next run replaces the pods of {some(sorted(pods))}.") from None

    def _replace_one(self, name: str, pod: Object, forget: bool) -> None:
        # A new record would lose an administrator's drain, so that node keeps its record until it is resumed.
        if forget and name not in _others_drains.kept(self.slurm):
            self.slurm.run("scontrol", "delete", f"NodeName={name}")
        self.api.delete(path_of(pod))
        group = self.groups.get(pod["spec"].get("nodeName"))
        if group and group not in self._proven and is_ready(pod):
            self._prove(name, pod)
            self._proven.add(group)

    def _prove(self, name: str, old: Object) -> None:
        """A pod that cannot start costs one node of its group, and not all."""
        watch = _stuck.Watch()

        def new() -> list[Object]:
            pods = self.slurm.pods("compute")
            return [
                p for p in pods if self.slurm.node_name(p) == name and p["metadata"]["uid"] != old["metadata"]["uid"]
            ]

        found = _wait.poll(new, lambda pods: any(map(is_ready, pods)) or watch.finds(pods), self.timeout, 1)
        if not any(map(is_ready, found)):
            cause = explained(_rollout.why_not_ready(self.api, found[0])) if found else f"{name} got no new pod."
            raise _Unproven(" ".join(watch.causes) or cause)

    def _forget_those_that_left(self, write: bool) -> Iterator[str]:
        """Slurm keeps a node when its pod has gone for good."""
        staying = {host.partition(".")[0] for host in self.groups} | self._pods().keys()
        nodes = _workloads.patiently(self.api, self.slurm.namespace, self.slurm.nodes, self.timeout).items()
        gone = sorted(
            name
            for name, node in nodes
            if name not in staying and node.reason.startswith((OUR_REASON, OPERATORS_REASON))
        )
        if gone:
            yield f"remove the nodes {', '.join(gone)} from Slurm"
        if gone and write:
            _others_drains.forget(self.slurm, _others_drains.kept(self.slurm).keys() & {*gone})
            self.slurm.run("scontrol", "delete", f"NodeName={','.join(gone)}")


class _Unproven(Exception):
    """The first new pod of a group did not start. Not a KubemeshError, which a wait takes for "not yet"."""
