"""Says how the run is going and, given a wave, which hosts may take their turn."""

from __future__ import annotations

from ..plugin_utils._base._action import Action, Vars, plain, progress_of
from ..plugin_utils._rke2.run import _progress

# After a failure, the table shows the cluster as it is instead of waiting for it.
BRIEF_WAIT = 5


class ActionModule(Action):
    def work(self, args: Vars, task_vars: Vars) -> Vars:
        progress = progress_of(task_vars)
        wave = plain(args.get("wave"))
        progress.stopped = progress.stop_reason() or _obstacle(progress, wave, args, task_vars)
        nodes = progress.to_verify()
        return {
            "stopped": progress.stopped,
            "hosts": [host for host in wave["hosts"] if host not in progress.failures]
            if wave and not progress.stopped
            else [],
            "api": progress.api_server(),
            "nodes": list(nodes.values()),
            "metadata": [node for node in progress.plan["metadata"] if node["host"] in nodes],
            "timeout": BRIEF_WAIT if progress.stopped else progress.plan["timeout"],
        }


def _obstacle(progress: _progress.Progress, wave: Vars | None, args: Vars, task_vars: Vars) -> str:
    reasons = [_progress.failure_of(plain(args.get("lease")), "held")]
    if wave and wave["tokens"]:
        reasons += [_progress.failure_of(result, "token") for result in plain(task_vars["__rke2_tokens"]["results"])]
    if wave and wave["guarded"]:
        reasons.append(_progress.against_wave(progress.plan, wave, plain(args["etcd"])))
    vip = plain(args.get("vip")) or {}
    reasons += [_progress.failure_of(vip, "problems"), *vip.get("problems", [])]
    if failure := _progress.failure_of(plain(args.get("snapshot")), "name"):
        reasons.append(f"no etcd snapshot could be taken: {failure}")
    return next(filter(None, reasons), "")
