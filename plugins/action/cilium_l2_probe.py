"""Adds to the result of cilium_l2_objects what a connection to the ingress address shows."""

from __future__ import annotations

from ..module_utils._base._data import Vars
from ..module_utils._cilium import _probe
from ..plugin_utils._base._action import Action
from ..plugin_utils._base._variables import Variables, plain
from ..plugin_utils._cilium import _reach
from ..plugin_utils._cilium._addon import L2Share
from ..plugin_utils._rke2.run._progress import failure_of

_ELSEWHERE = "Name a machine that should reach it in cilium_l2_probe_host."
_ADVICE = "Check that no other machine has the address, cilium_l2_interfaces, and the firewall of {node}."


class ActionModule(Action):
    _requires_connection = True

    def work(self, args: Vars, variables: Variables) -> Vars:
        share: L2Share = args["share"]
        applied = args["applied"]
        if failure := failure_of(applied, "problems"):
            return {"problems": [failure]}
        unmatched = dict(_reach.device_problems(share["values"]["cilium_l2_interfaces"], args["agents"]))
        result = {"problems": applied["problems"], "node_problems": unmatched, "announcer": applied["announcer"]}
        if applied["problems"] or not applied["announcer"]:
            return result
        proof, problem = self._try(share, applied["port"], args, variables)
        problems = [f"{problem}. {_ADVICE.format(node=applied['announcer'])}"] if problem else []
        return {**result, "problems": problems, "proof": "" if problem else proof}

    def _try(self, share: L2Share, port: int, args: Vars, variables: Variables) -> tuple[str, str]:
        """What may be said of the address, and its problem."""
        vip, asked, host = str(share["values"]["cilium_l2_ingress_vip"]), share["probe_host"], args["host"]
        nodes = [address for node in args["nodes"].values() for address in node["addresses"]]
        target = {"address": vip, "port": port, "timeout": args["timeout"]}
        if asked == "none" or not port:
            cause = "cilium_l2_probe_host is none" if port else "its Service takes only some clients"
            return f"No connection was tried, since {cause}.", ""
        if asked == "localhost" or (asked == "auto" and _reach.controller_is_beside(vip, share["networks"], nodes)):
            host, problem = "the controller", _probe.problem(vip, port, args["timeout"])
        elif not host:
            return f"No connection was tried: no other node or machine on its network is at hand. {_ELSEWHERE}", ""
        else:
            answer = plain(self.module("kubemesh.cluster.cilium_l2_probe", target, variables))
            problem = failure_of(answer, "problem") or answer["problem"]
            if asked == "auto":  # Cilium gives a node's own connections a shortcut
                proof = f"It answers {host}, but nothing outside the cluster has tried it. {_ELSEWHERE}"
                return proof, problem and f"from {host}, {problem}"
        return f"It answers {host}.", problem and f"from {host}, {problem}"
