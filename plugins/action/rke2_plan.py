"""Computes the plan, once. Run it with no_log: beside the plan, which has no secret, it returns the manifests."""

from __future__ import annotations

import os
from urllib.parse import unquote

from ..module_utils._base import _files
from ..module_utils._base._data import Vars
from ..plugin_utils._addons import ADDONS
from ..plugin_utils._base._action import Planner
from ..plugin_utils._base._errors import grouped, require
from ..plugin_utils._base._plans import to_show
from ..plugin_utils._base._variables import Variables
from ..plugin_utils._rke2.plan import _addon, _phases, _plan_text
from ..plugin_utils._rke2.plan._planning import Request
from ..plugin_utils._rke2.run import _kubeconfig_address, _lease_identity, _tags
from ..plugin_utils._rke2.run._progress import Progress
from ..plugin_utils._rke2.run._registers import cluster_of
from ..plugin_utils._rke2.settings import _version


class ActionModule(Planner):
    def work(self, args: Vars, variables: Variables) -> Vars:
        cluster, answer = cluster_of(variables), args.get("channel_answer")
        from_channel = answer and unquote((answer.get("location") or "").rpartition("/")[2])
        if answer and not _version.read(from_channel):
            cause = answer.get("msg") or "no redirect"
            require([f"{args['channel_url']} names no release ({cause}). Set rke2_version, or correct rke2_channel."])

        path, identity = cluster.leading.kubeconfig, _lease_identity.of(os.getppid())  # this is a worker of the run
        existing = _files.read(path) if path else None
        request = Request(_parts(args["parts"], variables), from_channel, existing, identity, _lease_identity.is_dead)
        plan, manifests = _phases.make(cluster, request, ADDONS)
        require(plan.refusals)
        if plan.kubeconfig and cluster.leading["rke2_job"]:
            _kubeconfig_address.write_for_a_job(cluster, plan.kubeconfig)
        changes = _plan_text.per_host(plan)
        said = grouped(changes.items()) + _plan_text.cluster_wide(plan, ADDONS)
        diffs = _plan_text.diffs(plan, cluster) + _plan_text.manifest_diffs(plan, cluster, manifests)
        diffs += (
            each for one in ADDONS if one.name in plan.addons for each in one.diffs(cluster, plan.addons[one.name])
        )
        return {
            "plan": plan.as_dict(),
            "manifests": manifests,
            "outlook": Progress(plan, {}, set()).outlook(),
            "shown": to_show(_plan_text.lines(plan, ADDONS), plan.has_work, diffs),
            "changes": changes,
            "stats": {"name": plan.name, "version": plan.version, "drift": plan.has_work, "changes": said},
        }


def _parts(asked: str | list[str], variables: Variables) -> tuple[str, ...] | None:
    if asked == _tags.BY_TAGS:
        return _tags.chosen(variables, _addon.roles(ADDONS))
    return None if asked == "all" else tuple(asked)
