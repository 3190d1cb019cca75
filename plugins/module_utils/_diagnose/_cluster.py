"""What diagnose.yml reads from the API, on one server. It waits for nothing, and one part's failure spares the rest."""

from __future__ import annotations

import base64
import contextlib
from collections.abc import Iterator
from typing import TypedDict

from .._base._errors import KubemeshError
from .._cilium._cilium import Inspector
from .._kube import _nodes, _releases, _rollout
from .._kube._api import ServerApi, title
from .._kube._kubectl import is_ready
from .._slurm._slurm import Slurm
from .._slurm._verify import Verifier

# Tables hold no environment, annotation or chart value.
_TABLES = ("nodes", "pods", "events", "services", "persistentvolumeclaims", "helmcharts")
_MOST_PODS = 10


class Evidence(TypedDict):
    """Holds secrets."""

    files: dict[str, str]
    nodes: dict[str, list[str]]  # their symptoms
    cilium: dict[str, list[str]]  # by node
    problems: list[str]
    secrets: list[str]  # the values of the cluster's Secrets, to blank wherever they turn up


def gather(data_dir: str, has_cilium: bool) -> Evidence:
    api = ServerApi(data_dir)
    found = Evidence(files={}, nodes={}, cilium={}, problems=[], secrets=[])

    @contextlib.contextmanager
    def part(name: str) -> Iterator[None]:
        try:
            yield
        except KubemeshError as error:
            found["problems"].append(f"{name} could not be checked: {error}")

    with part("The cluster"):
        found["secrets"] = list(_secret_values(api))
        found["nodes"] = dict(_symptoms(api))
    if found["problems"]:
        return found
    for kind in _TABLES:
        found["files"][f"{kind}.txt"] = api.attempt("get", kind, "--all-namespaces", "--output=wide").stdout
    with part("Cilium"):
        if has_cilium:
            present = sorted(found["nodes"].keys() - _rollout.absent_nodes(api))
            options = {"nodes": present, "kube_proxy_replacement": False, "annotations": {}, "concurrency": 8}
            health = Inspector(api, {**options, "kubeconfig": None, "data_dir": data_dir}).wait(0)
            found["cilium"] = {name: agent["problems"] for name, agent in health["nodes"].items()}
            found["problems"] += [f"Cilium: {problem}" for problem in health["cluster_problems"]]
    with part("The charts"):
        found["problems"] += _charts(api)
    with part("The system's pods"):
        found["problems"] += _system_pods(api)
    with part("Slurm"):
        if slurm := Slurm.find(api):
            # With no time at all, its checks still look once.
            report = Verifier(api, 0, strict=True).run(False, None)
            found["problems"] += [f"Slurm: {text}" for text in report.problems]
            found["files"]["slurm.txt"] = "\n".join([*report.notes, slurm.attempt("sinfo", "--Node", "--long").stdout])
    return found


def _secret_values(api: ServerApi) -> Iterator[str]:
    for secret in api.items("/api/v1/secrets?fieldSelector=type!=helm.sh/release.v1"):
        for value in (secret.get("data") or {}).values():
            with contextlib.suppress(UnicodeDecodeError):
                text = base64.b64decode(value).decode().strip()
                if len(text) <= 512 and "\n" not in text and text != secret["metadata"]["namespace"]:
                    yield text


def _symptoms(api: ServerApi) -> Iterator[tuple[str, list[str]]]:
    for item in api.items("/api/v1/nodes"):
        node = _nodes.summary(item)
        troubles = (each for each in item["status"].get("conditions", []) if each["type"] != "Ready")
        active = [each["type"] for each in troubles if each["status"] == "True" and each["type"] != "EtcdIsVoter"]
        yield node["name"], ["NotReady"] * (not node["ready"]) + active


def _charts(api: ServerApi) -> Iterator[str]:
    for chart in api.items("/apis/helm.cattle.io/v1/helmcharts"):
        name = chart["metadata"]["name"]
        if problem := _releases.Judge(api, chart["metadata"]["namespace"], name, pods=False).wait(0):
            yield f"the chart {name}: {problem}"


def _system_pods(api: ServerApi) -> list[str]:
    """Those of a node that is down follow from that, and a chart's Job is covered with its chart."""
    absent = _rollout.absent_nodes(api)
    unready = [
        pod
        for pod in api.items("/api/v1/namespaces/kube-system/pods?labelSelector=!job-name,k8s-app!=cilium")
        if not is_ready(pod) and pod["status"].get("phase") not in ("Succeeded", "Failed")
        if pod["spec"].get("nodeName") not in absent and "deletionTimestamp" not in pod["metadata"]
    ]
    rest = [f"more pods are not Ready: {', '.join(map(title, unready[_MOST_PODS:][:20]))}"] * (
        len(unready) > _MOST_PODS
    )
    return [_rollout.why_not_ready(api, pod) for pod in unready[:_MOST_PODS]] + rest
