"""What the GPU hosts come to at the end of a run."""

from __future__ import annotations

from collections.abc import Mapping

from ...module_utils._base._data import Vars
from ...module_utils._gpu import _cluster as api
from ...module_utils._gpu._host import GpuHost
from ...module_utils._kube._nodes import Metadata
from .._base._errors import grouped, some
from . import _cluster, _host
from ._addon import Work


class Verdict:
    """Sorts the GPU hosts into those that wait for the user, those with a problem, and those to check in the API."""

    def __init__(self) -> None:
        self.metadata: list[Metadata] = []
        self.expected: list[api.Expectation] = []
        self.node_problems: dict[str, str] = {}
        self.chart = ""
        self._hosts: dict[str, str] = {}
        self._reboots: list[tuple[str, str]] = []

    def add(self, host: str, node: str, values: Vars, seen: GpuHost, work: Work) -> None:
        """`seen` is the host as it is now, and `work` its entry in the plan."""
        if work.look_again and seen["facts"]["state"] == "ready":
            # Product and memory are known only once the driver runs.
            labels = {**_cluster.node_labels(values, seen["facts"], {}), **values["rke2_node_labels"]}
            taints = values["rke2_node_taints"]
            self.metadata.append(
                Metadata(host=host, name=node, labels=labels, taints=taints, registered_taints=[], uncordon=False)
            )
        problem = _host.host_problem(values, seen)
        if problem and work.awaits_reboot:
            self._reboots.append((host, f"needs a reboot before its GPUs work: {work.awaits_reboot}."))
        elif problem and not (work.awaits_restart and seen["facts"]["state"] == "ready"):
            self.node_problems[node] = f"GPU: {problem}"
        elif not problem and values["nvidia_gpu_mode"] != "none":
            self.chart, self._hosts[node] = _cluster.CHARTS[values["nvidia_gpu_mode"]].name, host
            self.expected.append(_cluster.expectation(node, values, seen["facts"]))

    def result(self, checked: Mapping[str, api.Checked]) -> Vars:
        """For the closing table. `checked` is what the module nvidia_gpu_verify found, by node."""
        problems, good = dict(self.node_problems), []
        for node, found in checked.items():
            if found["problem"]:
                problems[node] = f"GPU: {found['problem']}"
            else:
                test = "; test pod " + ("passed" if "UUID" in found["test"] else found["test"]) if found["test"] else ""
                good.append((self._hosts[node], f"offers {api.listing(found['allocatable'])}{test}."))
        lines = grouped(good + self._reboots)
        if self._reboots:
            hosts = some([host for host, _reason in self._reboots])
            lines.append(f"Reboot {hosts} and run again, or run with -e rke2_allow_reboot=true.")
        return {"problems": [], "node_problems": problems, "lines": lines}
