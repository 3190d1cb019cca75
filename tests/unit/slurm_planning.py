"""A cluster as the role sunk observes it, which follows a plan, for tests of Slurm's planner."""

import base64
import copy
import json

from ansible_collections.kubemesh.cluster.plugins.module_utils._kube._api import path_of
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._base._local_files import LocalFiles
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._base.kube._helm import Release
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._sunk.plan import _plan as _sunk_plan
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._sunk.plan import _removal as _sunk_removal
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._sunk.plan._observe import Observed
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._sunk.settings import _settings as _sunk_settings
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._sunk.values._nodes import Node

KEY = "ssh-ed25519 " + base64.b64encode(b"\0\0\0\x0bssh-ed25519\0\0\0\x20" + bytes(32)).decode()
ADA = {"name": "ada", "ssh_keys": [KEY]}
SUNK_7 = {"sunk_chart_repo": "https://charts.example.com", "sunk_chart_version": "7.5.0"}
SUNK_8 = {**SUNK_7, "sunk_chart_version": "8.3.0"}
BACKENDS = {"slinky": {}, "sunk7": SUNK_7, "sunk8": SUNK_8}
LOCK = {"key": "sunk.coreweave.com/lock", "operator": "Exists", "effect": "NoExecute"}


def node(name, cpus=16, gib=64, gpus=0, product="NVIDIA-A100-SXM4-80GB", taints=(), **labels):
    size = {"cpu": str(cpus), "memory": f"{gib}Gi", **({"nvidia.com/gpu": str(gpus)} if gpus else {})}
    labels.update({"kubernetes.io/os": "linux"}, **({"nvidia.com/gpu.product": product} if gpus else {}))
    addresses = [{"type": "InternalIP", "address": f"203.0.113.{sum(name.encode()) % 250}"}]
    status = {"capacity": size, "allocatable": dict(size), "addresses": addresses}
    return {"metadata": {"name": name, "labels": labels}, "spec": {"taints": list(taints)}, "status": status}


def workload(name, namespace, image="busybox", kind="Deployment", **pod):
    template = {"spec": {"containers": [{"name": "main", "image": image}], **pod}}
    metadata = {"name": name, "namespace": namespace}
    return {"apiVersion": "apps/v1", "kind": kind, "metadata": metadata, "spec": {"template": template}}


def resolve(platform=None, **variables):
    return _sunk_settings.resolve(variables, platform or {}, LocalFiles(["/nonexistent"]))


class Cluster:
    """s1 runs no jobs, c1 has no GPU, and g1 has eight. Tests edit `nodes`, `seen` and `variables`."""

    def __init__(self, *nodes, **variables):
        self.nodes = {item["metadata"]["name"]: item for item in nodes or (node("s1"), node("c1"), node("g1", gpus=8))}
        self.variables, self.objects = {"sunk_users": [ADA], **variables}, {}
        self.seen = Observed("v1.34.3", [], get=self.objects.get)

    def settings(self, **variables):
        settings, problems = resolve(**{**self.variables, **variables})
        assert problems == []
        self.seen.nodes = [Node(item) for item in self.nodes.values()]
        return {**settings, "hosts": {name: [name] for name in self.nodes if name != "s1"}}

    def plan(self, **variables):
        return _sunk_plan.make(self.settings(**variables), self.seen, None, "MARKER-directory")

    def removal(self, **variables):
        def items(path):
            return [item for own, item in self.objects.items() if own.rpartition("/")[0] == path]

        return _sunk_removal.make(self.settings(**variables), self.seen, items)

    def refusal(self, **variables):
        return "\n".join(self.plan(**variables).refusals)

    def said(self, **variables):
        plan = self.plan(**variables)
        assert plan.refusals == []
        return [step["say"] for step in plan.steps if step["say"]]

    def values(self, **variables):
        plan = self.plan(**variables)
        assert plan.refusals == []
        return {step["key"]: step["values"] for step in plan.steps if step["do"] == "install"}

    def made(self, **variables):
        steps = self.plan(**variables).steps
        return {(i["kind"], i["metadata"]["name"]): i for step in steps for i in step.get("objects", [])}

    def converge(self, stop_after=None, **variables):
        plan = self.plan(**variables)
        assert plan.refusals == []
        for step in copy.deepcopy(plan.steps[:stop_after]):
            self._take(step)
        return self

    def _take(self, step):
        seen = self.seen
        for item in step.get("objects", []):
            self.objects[path_of(item)] = item
            if item["kind"] == "Namespace":
                seen.namespaces.append(item)
        for name, patch in step["patches"].items() if step["do"] == "mark_nodes" else ():
            for kind, changes in patch.items():
                merged = {**self.nodes[name]["metadata"].get(kind, {}), **changes}
                self.nodes[name]["metadata"][kind] = {key: value for key, value in merged.items() if value}
        if step["do"] in ("write_record", "update_record"):
            seen.record = json.loads(json.dumps(step.get("record") or {**seen.record, **step["changes"]}))
        elif step["do"] == "delete":
            for path in step["paths"]:
                self.objects.pop(path, None)
        elif step["do"] == "install":
            chart = step["chart"]
            seen.releases = [each for each in seen.releases if each.name != chart["release"]]
            seen.releases.append(
                Release(chart["release"], chart["namespace"], chart["name"], chart["version"], "deployed", 1)
            )
            seen.values[step["key"]] = step["values"]
