"""Computes the plan, once. Run it with no_log: beside the plan, which has no secret, it returns the manifests."""

from __future__ import annotations

import os
from urllib.parse import unquote

from ..module_utils._base import _files
from ..plugin_utils._base._action import Action, Vars, cluster_of, plain
from ..plugin_utils._base._errors import grouped, refusal
from ..plugin_utils._rke2.plan import _kubeconfig, _plan, _plan_text
from ..plugin_utils._rke2.run import _lease_identity
from ..plugin_utils._rke2.settings import _version


class ActionModule(Action):
    def work(self, args: Vars, task_vars: Vars) -> Vars:
        cluster = cluster_of(task_vars, self._templar)
        answer = plain(args.get("channel_answer"))
        from_channel = answer and unquote((answer.get("location") or "").rpartition("/")[2])
        if answer and not _version.read(from_channel):
            cause = answer.get("msg") or "no redirect"
            problem = f"{args['channel_url']} names no release ({cause}). Set rke2_version, or correct rke2_channel."
            return {"refusal": refusal([problem]), "plan": _plan.Plan().as_dict()}
        path = _kubeconfig.path(cluster.leading)
        request = _plan.Request(
            _parts(args, task_vars), from_channel, path and _files.read(path), _lease_identity.is_dead
        )
        plan, manifests = _plan.make(cluster, request)
        if plan.lease:
            plan.lease["identity"] = _lease_identity.of(os.getppid())  # this is a worker; its parent is the run
        changes = _plan_text.per_host(plan)
        said = grouped(changes.items()) + _plan_text.cluster_wide(plan)
        return {
            "stats": {"name": plan.name, "version": plan.version, "drift": plan.has_work, "changes": said},
            "plan": plan.as_dict(),
            "manifests": manifests,
            "refusal": refusal(plan.refusals) if plan.refusals else "",
            "lines": _plan_text.lines(plan),
            "changes": changes,
            "diffs": _plan_text.diffs(plan, cluster),
        }


def _parts(args: Vars, task_vars: Vars) -> tuple[str, ...]:
    """The roles that this run may act for. In site.yml, each role's name is a tag."""
    if args["parts"] != "by tags":
        return tuple(_plan.PARTS if args["parts"] == "all" else plain(args["parts"]))

    def named(part: str, tags: list[str]) -> bool:
        return part in tags or (part.startswith("rke2_") and "rke2" in tags)

    run, skip = task_vars["ansible_run_tags"], task_vars["ansible_skip_tags"]
    return tuple(part for part in _plan.PARTS if ("all" in run or named(part, run)) and not named(part, skip))
