"""The pods of a NodeSet. As upstream, a pod is drained and waited for before it is replaced or removed."""

from __future__ import annotations

import secrets

from cilium.common import selects
from support.kube import NODES
from support.owned import Operator, owned
from support.runtime import Json, merge

from . import pods
from .control import BUSY, Control

PROTECTED, REVISION = "nodeset.slinky.slurm.net/pod-protect", "controller.kubernetes.io/hash"
HOSTNAME = "nodeset.slinky.slurm.net/pod-hostname"
REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
APART = {
    "topologyKey": "kubernetes.io/hostname",
    "labelSelector": {"matchLabels": {"app.kubernetes.io/name": "slurmd"}},
}


def tolerates(toleration: Json, taint: Json) -> bool:
    same_value = toleration.get("operator") == "Exists" or toleration.get("value", "") == taint.get("value", "")
    return same_value and all(toleration.get(key) in (None, "", taint[key]) for key in ("key", "effect"))


def fits(pod: Json, node: Json, effects: tuple[str, ...]) -> bool:
    labels, name = node["metadata"]["labels"], {"metadata.name": node["metadata"]["name"]}
    terms = pod.get("affinity", {}).get("nodeAffinity", {}).get(REQUIRED, {}).get("nodeSelectorTerms", [{}])
    tolerations = pod.get("tolerations", [])
    taints = [taint for taint in node["spec"].get("taints", []) if taint["effect"] in effects]
    return (
        selects({"matchLabels": pod.get("nodeSelector", {})}, labels)
        and any(
            selects(term, labels) and selects({"matchExpressions": term.get("matchFields", [])}, name) for term in terms
        )
        and all(any(tolerates(toleration, taint) for toleration in tolerations) for taint in taints)
    )


def only_on(node: str) -> Json:
    term = {"matchFields": [{"key": "metadata.name", "operator": "In", "values": [node]}]}
    return {"nodeAffinity": {REQUIRED: {"nodeSelectorTerms": [term]}}}


def _wanted(nodeset: Json, pod: Json, nodes: dict[str, Json], running: dict[str, Json]) -> dict[str, tuple[str, Json]]:
    """The name and the placement of each pod, by its host name."""
    spec, prefix = nodeset["spec"], nodeset["metadata"]["name"]
    if spec.get("scalingMode") != "DaemonSet":
        ordinals = [str(number).zfill(spec.get("ordinalPadding", 0)) for number in range(spec.get("replicas", 1))]
        return {f"{pod.get('hostname', f'{prefix}-')}{ordinal}": (f"{prefix}-{ordinal}", {}) for ordinal in ordinals}
    wanted = {}
    for name, node in nodes.items():
        hostname = name.partition(".")[0]
        if fits(pod, node, ("NoExecute",) if hostname in running else ("NoExecute", "NoSchedule")):
            wanted[hostname] = f"{prefix}-{secrets.token_hex(3)[:5]}", only_on(name)
    return wanted


def _is_ready(pod: Json) -> bool:
    return any((one["type"], one["status"]) == ("Ready", "True") for one in pod["status"].get("conditions", []))


def _create(operator: Operator, nodeset: Json, template: Json, hostname: str, name: str, affinity: Json) -> None:
    if not nodeset["spec"].get("oversubscribeNode"):
        affinity = affinity | {"podAntiAffinity": {REQUIRED: [APART]}}
    labels = template["metadata"]["labels"] | {HOSTNAME: hostname, REVISION: pods.digest(template)}
    spec = merge(template["spec"], {"hostname": hostname, "affinity": affinity})
    pod = owned(nodeset, labels, "v1", "Pod", name, spec=spec)
    pod["metadata"]["annotations"] = template["metadata"]["annotations"]
    operator.kube.create(pod)


def reconcile(operator: Operator, nodeset: Json, template: Json, control: Control) -> None:
    kube, meta = operator.kube, nodeset["metadata"]
    folder = f"/api/v1/namespaces/{meta['namespace']}/pods"
    selector = ",".join(f"{key}={value}" for key, value in pods.selector(nodeset).items())
    running = {pod["spec"]["hostname"]: pod for pod in kube.items(f"{folder}?labelSelector={selector}")}
    nodes = {node["metadata"]["name"]: node for node in kube.items(f"{NODES}?resourceVersion=0")}
    wanted, revision = _wanted(nodeset, template["spec"], nodes, running), pods.digest(template)
    current = {name for name, pod in running.items() if pod["metadata"]["labels"][REVISION] == revision}
    ready = sum(_is_ready(pod) for pod in running.values())
    counts = {"replicas": len(running), "updatedReplicas": len(current), "desired": len(wanted)}
    counts |= {"readyReplicas": ready, "availableReplicas": ready}
    fixed = {"observedGeneration": meta["generation"], "nodeSetHash": revision, "selector": selector}
    # Like Go, the real operator leaves zeros out.
    operator.report(nodeset, **{key: count or None for key, count in counts.items()}, **fixed)
    for hostname in wanted.keys() - running.keys():
        _create(operator, nodeset, template, hostname, *wanted[hostname])

    in_slurm = control.nodes() if ready else {}
    for hostname, pod in running.items():
        path = f"{folder}/{pod['metadata']['name']}"
        if "deletionTimestamp" in pod["metadata"] or in_slurm is None:
            continue
        rolling = nodeset["spec"].get("updateStrategy", {}).get("type") != "OnDelete"
        condemned = (
            hostname not in wanted or (rolling and hostname not in current) or pod["status"]["phase"] == "Failed"
        )
        cordoned = nodes.get(pod["spec"].get("nodeName"), {}).get("spec", {}).get("unschedulable")
        node = in_slurm.get(hostname)
        if node and _is_ready(pod):
            control.introduce(node, pod["metadata"]["name"])
            control.steer(node, "Pod is pending termination" if condemned else "Node was cordoned" if cordoned else "")
        busy = bool(node and BUSY & set(node["state"]))
        protect = "true" if busy and nodeset["spec"].get("workloadDisruptionProtection") else None
        if pod["metadata"]["labels"].get(PROTECTED) != protect:
            kube.patch(path, {"metadata": {"labels": {PROTECTED: protect}}})
        if condemned and not busy:
            kube.delete(path)
