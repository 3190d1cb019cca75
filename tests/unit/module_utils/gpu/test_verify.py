"""The real module against a scripted kubectl."""

import json
from urllib.parse import parse_qs, urlsplit

import pytest

from ansible_collections.kubemesh.cluster.plugins.module_utils._base._process import Finished
from ansible_collections.kubemesh.cluster.plugins.module_utils._gpu._cluster import workloads
from ansible_collections.kubemesh.cluster.plugins.module_utils._kube._kubectl import Kubectl
from ansible_collections.kubemesh.cluster.plugins.module_utils._kube._releases import Judge
from ansible_collections.kubemesh.cluster.plugins.modules import nvidia_gpu_verify

SMI = "GPU 0: NVIDIA GB10 (UUID: GPU-1)"


class Api:
    def __init__(self):
        self.objects = {"nodes": [], "pods": [], "daemonsets": [], "deployments": [], "events": []}
        self.log, self.created, self.outcome = "", [], {"phase": "Succeeded"}

    release_problem = ""

    def advertise(self, resources):
        self.objects["nodes"] = [
            {"metadata": {"name": "gb10"}, "status": {"allocatable": {"cpu": "900m", **resources}}}
        ]

    def attempt(self, verb, *args, stdin="", timeout=0):
        if verb == "get":
            url = urlsplit(args[1])
            items = self.objects[url.path.split("/")[-1]]
            for key, __, value in (text.partition("=") for text in parse_qs(url.query).get("labelSelector", [])):
                labelled = (item["metadata"].get("labels", {}).get(key.rstrip("!")) == value for item in items)
                items = [item for item, has in zip(items, list(labelled)) if has != key.endswith("!")]
            return Finished(0, json.dumps({"items": items}), "")
        if verb == "create":
            self.created.append(json.loads(stdin))
            self.objects["pods"].append({**json.loads(stdin), "status": self.outcome})
        if verb == "delete":
            self.objects["pods"] = [pod for pod in self.objects["pods"] if "gpu-test" not in pod["metadata"]["name"]]
        return Finished(0, self.log if verb == "logs" else "", "")


@pytest.fixture
def api(monkeypatch):
    scripted = Api()
    monkeypatch.setattr(Kubectl, "attempt", scripted.attempt)
    monkeypatch.setattr(Judge, "wait", lambda *__: scripted.release_problem)
    return scripted


@pytest.fixture
def verify(run_module):
    def run(count=1, check_mode=False, **node):
        nodes = [{"name": "gb10", "resources": {"nvidia.com/gpu": count}, **node}]
        result = run_module(nvidia_gpu_verify, {"nodes": nodes, "timeout": 0}, check_mode=check_mode)
        assert not result["changed"]
        return result["nodes"]["gb10"]

    return run


def test_a_failed_release_is_a_problem_though_the_old_pods_advertise(api, run_module):
    api.advertise({"nvidia.com/gpu": "1"})
    api.release_problem = "its release is failed."
    result = run_module(nvidia_gpu_verify, {"nodes": [{"name": "gb10", "resources": {"nvidia.com/gpu": 1}}]})
    assert result["problems"] == ["the chart nvidia-device-plugin: its release is failed."]


def test_exact_count_passes_and_a_withdrawn_resource_is_ignored(api, verify):
    api.advertise({"nvidia.com/gpu": "1k", "nvidia.com/mig-1g.10gb": "0"})
    assert verify(1000) == {"allocatable": {"nvidia.com/gpu": 1000}, "problem": "", "test": ""}
    assert api.created == []


def test_too_many_is_as_wrong_as_too_few(api, verify):
    api.advertise({"nvidia.com/gpu": "4"})
    assert "advertises 4 nvidia.com/gpu but should advertise 1 nvidia.com/gpu" in verify()["problem"]


def test_problem_ends_with_the_cause(api, verify):
    api.advertise({})
    api.log = "Error: chart not found"
    assert "is not installed; its job's log ends: Error: chart not found" in verify()["problem"]

    api.objects["daemonsets"] = [{}]
    assert "no device plugin pod is on the node" in verify()["problem"]

    status = {"phase": "Pending", "containerStatuses": [{"state": {"waiting": {"reason": "ContainerCreating"}}}]}
    pod = {"metadata": {"name": "nvidia-device-plugin-x"}, "spec": {"nodeName": "gb10"}, "status": status}
    api.objects["pods"] = [pod]
    api.objects["events"] = [{"reason": "FailedCreatePodSandBox", "message": 'no runtime for "nvidia" is configured'}]
    assert 'ContainerCreating; FailedCreatePodSandBox: no runtime for "nvidia"' in verify()["problem"]


def test_pod_asks_the_scheduler_for_one_gpu_and_is_removed(api, verify):
    api.advertise({"nvidia.com/gpu": "1"})
    api.log = SMI
    assert verify(test_image="debian", check_mode=True)["test"] == ""
    assert api.created == []

    assert verify(test_image="debian", tolerations=[{"key": "gpu"}])["test"] == SMI
    spec = api.created[0]["spec"]
    assert (spec["runtimeClassName"], spec["tolerations"], "nodeName" in spec) == ("nvidia", [{"key": "gpu"}], False)
    assert spec["containers"][0]["resources"] == {"limits": {"nvidia.com/gpu": "1"}}
    assert api.objects["pods"] == []


@pytest.mark.parametrize("phase", ["Succeeded", "Failed", "Pending"])
def test_pod_that_sees_no_gpu_is_a_problem(api, verify, phase):
    api.advertise({"nvidia.com/gpu": "1"})
    api.log, api.outcome = "No devices were found", {"phase": phase}
    assert f"is {phase}; its log ends: No devices were found" in verify(test_image="debian")["problem"]
    assert api.objects["pods"] == []


def test_node_whose_gpus_are_all_in_use_is_not_a_problem(api, verify):
    api.advertise({"nvidia.com/gpu": "1"})
    api.outcome = {"conditions": [{"type": "PodScheduled", "message": "0/2 nodes: 1 Insufficient nvidia.com/gpu."}]}
    result = verify(test_image="debian")
    assert (result["problem"], result["test"]) == ("", "not run: every GPU is in use")


def test_plugins_and_operators_are_told_apart(api):
    def item(name, **labels):
        return {"metadata": {"name": name, "namespace": "x", "labels": labels}}

    api.objects["deployments"] = [
        item("coredns"),
        item("gpu-operator", **{"app.kubernetes.io/component": "gpu-operator"}),
    ]
    api.objects["daemonsets"] = [
        item("cilium"),
        item("nvdp", **{"app.kubernetes.io/name": "nvidia-device-plugin"}),
        item("nvidia-device-plugin-daemonset", **{"app.kubernetes.io/managed-by": "gpu-operator"}),
    ]
    assert [(found["name"], found["mode"]) for found in workloads(Kubectl())] == [
        ("gpu-operator", "operator"),
        ("nvdp", "device_plugin"),
        ("nvidia-device-plugin-daemonset", "operator"),
    ]
