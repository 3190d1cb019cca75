"""A NodeSet's pods, one on each node that fits. Nothing documents a wait for jobs, so a changed pod goes at once."""

from __future__ import annotations

from slurm.pods import digest
from slurm.workers import fits, only_on
from support.kube import NODES
from support.owned import Operator, owned
from support.runtime import Json, forever

from .syncer import LOCK

NODESET, REVISION = "sunk.coreweave.com/nodeset", "controller-revision-hash"


def reconcile(operator: Operator, nodeset: Json) -> None:
    kube, meta, template = operator.kube, nodeset["metadata"], nodeset["spec"]["template"]
    folder = f"/api/v1/namespaces/{meta['namespace']}/pods"
    running = {pod["metadata"]["name"]: pod for pod in kube.items(f"{folder}?labelSelector={NODESET}={meta['name']}")}
    spec = template["spec"] | {"tolerations": [*template["spec"].get("tolerations", []), LOCK]}
    # Admission lets every pod tolerate a node that is not ready, for a while.
    grace = [{"key": f"node.kubernetes.io/{state}"} for state in ("not-ready", "unreachable")]
    admitted = spec | {"tolerations": spec["tolerations"] + grace}
    nodes = [node["metadata"]["name"] for node in kube.items(NODES) if fits(admitted, node, ("NoExecute",))]
    wanted = {f"{meta['name']}-000-{digest(node)[:5]}": node for node in nodes[: nodeset["spec"]["replicas"]]}
    labels = template["metadata"]["labels"] | {NODESET: meta["name"], REVISION: digest(template)}
    for name in wanted.keys() - running.keys():
        kube.create(owned(nodeset, labels, "v1", "Pod", name, spec=spec | {"affinity": only_on(wanted[name])}))
    for name, pod in running.items():
        if name not in wanted or pod["metadata"]["labels"][REVISION] != labels[REVISION]:
            kube.delete(f"{folder}/{name}")


def serve() -> None:
    operator = Operator("sunk")
    forever(lambda: operator.each("/apis/sunk.coreweave.com/v1alpha1/nodesets", reconcile), 2, "NodeSets")
