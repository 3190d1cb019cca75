"""Says how the run is going and, given a wave, which hosts may take their turn."""

from __future__ import annotations

from ..module_utils._base._data import Vars
from ..plugin_utils._base._action import Action
from ..plugin_utils._base._variables import Variables
from ..plugin_utils._rke2.plan._waves import Wave
from ..plugin_utils._rke2.run._progress import Outlook, Progress, against_wave, failure_of
from ..plugin_utils._rke2.run._registers import progress_of, token_answers


class ActionModule(Action):
    def work(self, args: Vars, variables: Variables) -> Outlook:
        progress, wave = progress_of(variables), Wave(**args["wave"]) if "wave" in args else None
        progress.stopped = progress.stop_reason() or (_obstacle(progress, wave, args, variables) if wave else "")
        return progress.outlook(wave)


def _obstacle(progress: Progress, wave: Wave, args: Vars, variables: Variables) -> str:
    reasons = [failure_of(args["lease"], "held")]
    if wave.tokens:
        reasons += [failure_of(result, "token") for result in token_answers(variables)]
    if wave.guarded:
        reasons.append(against_wave(progress.plan, wave, args["etcd"]))
    reasons += [failure_of(args.get("vip"), "problems"), *args.get("vip", {}).get("problems", [])]
    if failure := failure_of(args.get("snapshot"), "name"):
        reasons.append(f"no etcd snapshot could be taken: {failure}")
    return next(filter(None, reasons), "")
