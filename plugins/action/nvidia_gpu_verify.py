"""Labels the GPU nodes from what their hosts now report, then has the module check what they advertise."""

from __future__ import annotations

from ..module_utils._base._data import Vars
from ..plugin_utils._base._action import Action
from ..plugin_utils._base._variables import Variables, plain
from ..plugin_utils._gpu._addon import Gpus, Work
from ..plugin_utils._gpu._verdict import Verdict
from ..plugin_utils._rke2.run._progress import failure_of, failure_text
from ..plugin_utils._rke2.run._registers import OBSERVATION, progress_of, settings_of


class ActionModule(Action):
    _requires_connection = True

    def work(self, args: Vars, variables: Variables) -> Vars:
        verdict, changed, checked, problems = _verdict(args, variables), False, {}, []
        if failure := failure_of(args["runtime_class"], "made"):
            return {"msg": f"the RuntimeClass nvidia cannot be restored: {failure}"}
        args = {key: args[key] for key in ("data_dir", "timeout")}
        if verdict.metadata:
            labelled = self._module("rke2_node_metadata", {**args, "nodes": verdict.metadata}, variables)
            if failure := failure_of(labelled, "node_problems"):
                return {"msg": failure}
            changed = labelled["changed"]
            verdict.node_problems.update(labelled["node_problems"])
        if verdict.expected:
            found = self._module(
                "nvidia_gpu_verify", {**args, "nodes": verdict.expected, "chart": verdict.chart}, variables
            )
            if failure := failure_of(found, "nodes"):
                return {"msg": failure}
            checked, problems = found["nodes"], found["problems"]
        return {"changed": changed, **verdict.result(checked), "problems": problems}

    def _module(self, name: str, args: Vars, variables: Variables) -> Vars:
        return dict(plain(self.module(f"kubemesh.cluster.{name}", args, variables)))


def _verdict(args: Vars, variables: Variables) -> Verdict:
    progress, verdict = progress_of(variables), Verdict()
    share: Vars = dict(progress.plan.addons[Gpus.name])
    work, ready = share["work"], progress.to_verify().items()
    nodes = {host: node for host, node in ready if host in share["hosts"] and node not in args["not_ready"]}
    for host, found in variables.registered(nodes, OBSERVATION, "__nvidia_gpu_seen").items():
        own = Work(**work.get(host, {}))
        seen = found.get("__nvidia_gpu_seen", {}) if own.look_again else found[OBSERVATION]["observed"]
        if "gpu" in seen:
            verdict.add(host, nodes[host], settings_of(variables, host).values, seen["gpu"], own)
        else:
            verdict.node_problems[nodes[host]] = f"GPU: the host could not be read: {failure_text(seen)}"
    return verdict
