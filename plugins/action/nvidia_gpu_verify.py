"""Labels the GPU nodes from what their hosts now report, then has the module check what they advertise."""

from __future__ import annotations

from ..plugin_utils._base._action import Action, Vars, plain, progress_of, registered
from ..plugin_utils._gpu._steps import Verdict
from ..plugin_utils._rke2.run._progress import failure_of, failure_text


class ActionModule(Action):
    _requires_connection = True

    def work(self, args: Vars, task_vars: Vars) -> Vars:
        verdict, changed, checked = _verdict(task_vars), False, {}
        if verdict.metadata:
            labelled = self._module("rke2_node_metadata", {**args, "nodes": verdict.metadata}, task_vars)
            if failure := failure_of(labelled, "node_problems"):
                return {"msg": failure}
            changed = labelled["changed"]
            verdict.node_problems.update(labelled["node_problems"])
        if verdict.expected:
            found = self._module(
                "nvidia_gpu_verify", {**args, "nodes": verdict.expected, "chart": verdict.chart}, task_vars
            )
            if failure := failure_of(found, "nodes"):
                return {"msg": failure}
            checked = found["nodes"]
        return {"changed": changed, **verdict.result(checked)}

    def _module(self, name: str, args: Vars, task_vars: Vars) -> Vars:
        return dict(plain(self._execute_module(f"kubemesh.cluster.{name}", args, task_vars=task_vars)))


def _verdict(task_vars: Vars) -> Verdict:
    progress, verdict = progress_of(task_vars), Verdict()
    plan, not_ready = progress.plan["gpu"], task_vars["__rke2_verified"].get("node_problems", {})
    nodes = {host: node for host, node in progress.to_verify().items() if node not in not_ready}
    hosts = [host for host in plan["verify"] if host in nodes]
    for host, found in registered(
        task_vars, hosts, "__rke2_settings", "__rke2_observation", "__nvidia_gpu_seen"
    ).items():
        work = plan["work"].get(host, {})
        seen = found.get("__nvidia_gpu_seen", {}) if work.get("look_again") else found["__rke2_observation"]["observed"]
        if "gpu" in seen:
            verdict.add(host, nodes[host], found["__rke2_settings"]["settings"]["values"], seen["gpu"], work)
        else:
            verdict.node_problems[nodes[host]] = f"GPU: the host could not be read: {failure_text(seen)}"
    return verdict
