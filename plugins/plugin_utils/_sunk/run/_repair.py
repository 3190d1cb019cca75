"""What the charts leave undone once compute pods have changed, and opening the nodes to jobs again."""

from __future__ import annotations

from collections.abc import Iterator

from ....module_utils._base import _wait
from ....module_utils._base._data import Object
from ....module_utils._base._errors import KubemeshError
from ....module_utils._kube import _rollout
from ....module_utils._kube._api import Api, path_of, ref
from ....module_utils._slurm import _drain as _slurm_drain
from ....module_utils._slurm import _workloads as _slurm_workloads
from ....module_utils._slurm._slurm import Node, Slurm, gpus_in
from ..values import _sunk_topology
from ._replacement import Replacement
from ._steps import Target

# A reconfiguration saves all of the controller's state.
_SAVE_STATE = """
folder=$(scontrol show config | sed -n 's/^StateSaveLocation *= //p')
[ -n "$folder" ] || exit
[ -e "$folder/assoc_usage" ] && exit
scontrol reconfigure
echo "the controller has not saved its state in $folder" >&2
exit 1
"""


def save_state(api: Api, slurm: Slurm, timeout: int) -> None:
    """A new controller first saves after five minutes. Killed before that, it never starts again on the half it has."""
    _slurm_workloads.patiently(
        api, slurm.namespace, lambda: slurm.run("sh", "-c", _SAVE_STATE, roles=["controller"]), timeout
    )


def gres_conf(text: str, gpus: dict[str, str]) -> str:
    """The chart's lines, and one for each GPU pod. `gpus` has each one's Gres, `gpu:type:count`."""
    lines = [line for line in text.splitlines() if not line.startswith("NodeName=")]
    for name, gres in sorted(gpus.items()):
        kind, count = gres.split(":")[1:-1], gpus_in(gres)
        files = "/dev/nvidia0" if count == 1 else f"/dev/nvidia[0-{count - 1}]"
        lines.append(" ".join([f"NodeName={name}", "Name=gpu", *(f"Type={each}" for each in kind), f"File={files}"]))
    return "\n".join(lines) + "\n"


class Repair:
    def __init__(self, api: Api, slurm: Slurm, cluster: Target) -> None:
        self.api, self.slurm, self.cluster, self.timeout = api, slurm, cluster, cluster["timeout"]
        groups = slurm.record["groups"].items()
        self.groups = {host: {**group, "name": name} for name, group in groups for host in group["nodes"]}

    def run(self, write: bool) -> list[str]:
        """Returns what was done, or would be."""
        if not self.slurm.pods("compute"):
            return []
        done: list[str] = []
        if self.slurm.record["backend"] == "slinky":
            done += Replacement(self.api, self.slurm, self.cluster).run(write)
        else:
            _slurm_workloads.wait(self.api, _slurm_workloads.node_sets(self.api, self.slurm.namespace), self.timeout)
            done += self._gres_conf(write) if self.slurm.record["generation"] == 7 else []
            done += self._topology(write) if self.slurm.record.get("switches") else []
        held = _slurm_drain.resume(self.slurm, None, self.timeout) if write else _slurm_drain.held(self.slurm)
        return done + ([f"resume {', '.join(held)} in Slurm"] if held else [])

    def _pods(self) -> dict[str, Object]:
        """By Slurm's name, those that belong where they are."""
        absent = _rollout.absent_nodes(self.api)
        pods = [pod for pod in self.slurm.pods("compute") if "deletionTimestamp" not in pod["metadata"]]
        return {self.slurm.node_name(p): p for p in pods if p["spec"].get("nodeName") in self.groups.keys() - absent}

    def _group(self, pod: Object) -> Object:
        return self.groups[pod["spec"]["nodeName"]]

    def _nodes(self) -> dict[str, Node]:
        return _slurm_workloads.patiently(self.api, self.slurm.namespace, self.slurm.nodes, self.timeout)

    def _replace(self, pods: list[Object], reason: str) -> None:
        hosts = [pod["spec"]["nodeName"] for pod in pods]
        _slurm_drain.drain(self.slurm, hosts, reason, self.cluster["drain_timeout"], self.cluster["kill_jobs"])
        for pod in pods:
            self.api.delete(path_of(pod))

    def _gres_conf(self, write: bool) -> Iterator[str]:
        """SUNK 7 detects GPUs with a library that its images lack. Each upgrade of the chart undoes this."""
        hosts = {host for host, group in self.groups.items() if group["gpus"]} - _rollout.absent_nodes(self.api)

        def placed() -> dict[str, Object]:
            return {name: pod for name, pod in self._pods().items() if pod["spec"]["nodeName"] in hosts}

        pods = _wait.poll(placed, lambda found: len(found) >= len(hosts), self.timeout if write else 0)
        path = f"/api/v1/namespaces/{self.slurm.namespace}/configmaps/slurm-slurm-conf"
        config = self.api.get(path) if pods else None
        if config is None:
            return
        text = config["data"].get("gres.conf", "")
        wanted = gres_conf(text, {name: self._group(pod)["gres"] for name, pod in pods.items()})
        if wanted != text:
            yield "list the GPUs' device files in gres.conf"
            if write:
                self.api.merge(path, {"data": {"gres.conf": wanted}})

        def wrong() -> list[str]:
            nodes = self.slurm.nodes()
            right = [n.name for n in nodes.values() if n.name in pods and not n.state.startswith(("inval", "unk"))]
            return [n for n in pods if n not in right or gpus_in(nodes[n].gres) != self._group(pods[n])["gpus"]]

        names = _wait.retry(wrong, self.timeout)
        if names:
            yield f"restart {', '.join(names)}, so that Slurm counts the GPUs"
        if names and write:
            self._replace([pods[name] for name in names], "gres.conf is being repaired")
            # Resumed before it has registered its GPUs, a node drains again.
            if left := _wait.until_clear(wrong, self.timeout, 5):
                raise KubemeshError(f"{', '.join(left)}: the gres/gpu count is still wrong with gres.conf repaired")
        # Also after a run that was cut short here.
        for node in self._nodes().values():
            if node.name in pods and node.drained and "gres" in node.reason.lower():
                yield f"resume {node.name} in Slurm, now that its GPUs are counted"
                if write:
                    self.slurm.run("scontrol", "update", f"NodeName={node.name}", "State=RESUME")

    def _topology(self, write: bool) -> Iterator[str]:
        """SUNK's nodes are named after their pods, which the plan could not know."""
        path, switches = (
            f"/api/v1/namespaces/{self.slurm.namespace}/configmaps/{_sunk_topology.NAME}",
            self.slurm.record["switches"],
        )
        hosts = switches.keys() - _rollout.absent_nodes(self.api)
        pods = _wait.poll(self._pods, lambda found: len(found) >= len(hosts), self.timeout if write else 0)
        config = self.api.get(path) or {"data": {}}
        wanted = {file: _sunk_topology.text(file, switches, self.slurm.pods("compute")) for file in config["data"]}
        if wanted != config["data"]:
            yield "assign the nodes to their switches in Slurm's topology"
            if write:
                labels = {"labels": config["metadata"]["labels"]}
                self.api.apply(
                    {**ref(config).stub, "metadata": {**ref(config).stub["metadata"], **labels}, "data": wanted}
                )

        def load() -> None:
            if not all(
                own in self.slurm.run("scontrol", "show", "topology")
                for own in {switches[p["spec"]["nodeName"]] for p in pods.values()}
            ):
                self.slurm.run("scontrol", "reconfigure")
                raise KubemeshError(f"the controller does not have the switches of the ConfigMap {_sunk_topology.NAME}")

        if write and wanted != config["data"]:
            _wait.poll(load, lambda __: True, self.timeout, 10)
