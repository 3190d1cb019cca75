"""The real module against a scripted kubectl."""

import base64
import gzip
import json

import pytest

from ansible_collections.kubemesh.cluster.plugins.module_utils._base import _process
from ansible_collections.kubemesh.cluster.plugins.modules import cilium_status


class Api:
    def __init__(self):
        template = {"spec": {"containers": [{"image": "registry.example:5000/cilium:v1.19.6@sha256:00"}]}}
        self.daemon_set = {
            "metadata": {"generation": 2},
            "spec": {"template": template},
            "status": {"observedGeneration": 2},
        }
        self.operator = {"status": {"availableReplicas": 1}}
        self.job = {"status": {"succeeded": 1}}
        self.agents = {node: self.pod(f"cilium-{node}", node) for node in ("n1", "n2")}
        self.statuses = {
            f"cilium-{node}": {"cilium": {"state": "Ok"}, "kube-proxy-replacement": {"mode": "True"}}
            for node in self.agents
        }
        self.other_pods, self.events, self.before_answer = [], [], lambda: None
        self.releases, self.versions = [], {"n1": "v1.36.3+rke2r1", "n2": "v1.36.3+rke2r1"}

    def release(self, status, version="1.19.601", description=""):
        revision = len(self.releases) + 1
        record = {"version": revision, "info": {"status": status, "description": description}}
        record["chart"] = {"metadata": {"version": version}}
        stored = base64.b64encode(base64.b64encode(gzip.compress(json.dumps(record).encode()))).decode()
        self.releases.append({"metadata": {"labels": {"version": str(revision)}}, "data": {"release": stored}})

    def node(self, name):
        metadata = {"name": name, "labels": {"node-role.kubernetes.io/control-plane": "true"}}
        return {"metadata": metadata, "status": {"nodeInfo": {"kubeletVersion": self.versions[name]}}}

    @staticmethod
    def pod(name, node):
        status = {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}
        return {"metadata": {"name": name}, "spec": {"nodeName": node}, "status": status}

    def __call__(self, argv, timeout, stdin):
        if "exec" in argv:
            self.before_answer()
            status = self.statuses[argv[argv.index("exec") + 2]]
            return _process.Finished(0, json.dumps(status), "") if status else _process.Finished(1, "", "no socket")
        assert argv[-3:-1] == ["get", "--raw"]
        if "/secrets?" in argv[-1]:
            return _process.Finished(0, json.dumps({"items": self.releases}), "")
        found = {
            "cilium": self.daemon_set,
            "cilium-operator": self.operator,
            "helm-install-rke2-cilium": self.job,
            "nodes": {"items": list(map(self.node, self.versions))},
            "pods": {"items": self.other_pods},
            "pods?labelSelector=k8s-app=cilium": {"items": list(self.agents.values())},
            "operator": {"items": []},
        }.get(argv[-1].rpartition("/")[2].replace("app=", "", "io.cilium" in argv[-1]), {"items": self.events})
        return _process.Finished(0, json.dumps(found), "") if found else _process.Finished(1, "", "Error (NotFound)")


@pytest.fixture
def api(monkeypatch):
    monkeypatch.setattr(_process, "attempt", api := Api())
    return api


@pytest.mark.parametrize("check_mode", [False, True])
def test_a_healthy_cluster(run_module, api, check_mode):
    api.statuses["cilium-n1"]["hubble"] = {"state": "Warning", "msg": "slow"}
    result = run_module(cilium_status, {}, check_mode)
    assert (result["healthy"], result["changed"], result["problems"], result["version"]) == (True, False, [], "v1.19.6")
    assert result["kube_proxy_replacement"] is result["kube_proxy_absent"] is True
    assert result["nodes"]["n1"]["warnings"] == ["hubble: slow"]


def test_healthy_agents_are_not_enough_while_the_chart_is_being_upgraded(run_module, api):
    api.job = {"status": {"active": 1}}
    assert "upgrades Cilium has not finished" in run_module(cilium_status, {})["problems"][0]
    api.job = None
    assert run_module(cilium_status, {})["healthy"]


def test_a_job_that_succeeded_over_a_failed_release_is_not_enough(run_module, api):
    api.release("deployed")
    api.release("failed", description="field is immutable")
    assert run_module(cilium_status, {})["problems"] == ["the Helm release rke2-cilium is failed: field is immutable"]
    api.release("deployed")
    assert run_module(cilium_status, {})["healthy"]


def test_the_chart_of_the_release_before_is_not_enough_once_all_servers_have_the_new_one(run_module, api, tmp_path):
    (tmp_path / "bin").mkdir()
    (tmp_path / "charts").mkdir()
    (tmp_path / "charts/rke2-cilium.yaml").write_text("helm.cattle.io/chart-url: https://x/rke2-cilium-1.19.601.tgz")
    options = {"data_dir": str(tmp_path)}
    api.release("deployed", "1.19.401")
    assert "is at 1.19.401, and this release of RKE2 has 1.19.601" in run_module(cilium_status, options)["problems"][0]
    api.versions["n2"] = "v1.35.7+rke2r1"
    assert run_module(cilium_status, options)["healthy"]


def crash(api):
    waiting = {"name": "cilium-agent", "state": {"waiting": {"reason": "CrashLoopBackOff"}}}
    api.agents["n2"]["status"] = {"phase": "Running", "containerStatuses": [waiting]}
    api.events = [{"reason": "BackOff", "message": "restarting"}]


FAILING_CONTROLLER = {"name": "sync", "status": {"consecutive-failure-count": 3, "last-failure-msg": "timeout"}}


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        (crash, "cilium-n2 waits for cilium-agent: CrashLoopBackOff; BackOff: restarting"),
        (lambda api: api.agents.pop("n2"), "no Cilium agent pod"),
        (lambda api: api.statuses["cilium-n2"].clear(), "cannot read the status of cilium-n2: no socket"),
        (lambda api: api.statuses["cilium-n2"].update(kvstore={"state": "FAILURE", "msg": "x"}), "kvstore: x"),
        (
            lambda api: api.statuses["cilium-n2"].update(controllers=[FAILING_CONTROLLER]),
            "sync failed 3 times: timeout",
        ),
        (
            lambda api: api.statuses["cilium-n2"].update({"kube-proxy-replacement": {"mode": "False"}}),
            "replacement is off",
        ),
        (lambda api: api.other_pods.append(api.pod("kube-proxy-n2", "n2")), "kube-proxy runs here"),
    ],
)
def test_a_problem_is_put_on_its_node_with_the_reason(run_module, api, fault, reason):
    fault(api)
    result = run_module(cilium_status, {})
    assert (result["healthy"], result["nodes"]["n1"]["healthy"], "failed" in result) == (False, True, False)
    assert [problem.startswith("n2: ") and reason in problem for problem in result["problems"]] == [True]
    assert run_module(cilium_status, {"nodes": ["n1"]})["healthy"]


@pytest.mark.parametrize(
    ("fault", "options", "reason"),
    [
        ({"daemon_set": None}, {}, "the DaemonSet cilium does not exist"),
        ({"operator": {"status": {}}}, {}, "cilium-operator has no ready pod"),
        ({}, {"annotations": {"values": "new"}}, "does not have the wanted chart values"),
    ],
)
def test_a_problem_of_the_whole_cluster_ends_a_wait_with_its_cause(run_module, api, fault, options, reason):
    vars(api).update(fault)
    result = run_module(cilium_status, {"wait": True, "wait_timeout": 0, **options})
    assert result["failed"]
    assert reason in result["msg"]


def test_a_wait_outlasts_a_passing_problem(run_module, api):
    well, api.statuses["cilium-n2"] = api.statuses["cilium-n2"], {}
    answers = iter([{}, well])
    api.before_answer = lambda: api.statuses.update({"cilium-n2": next(answers)})
    assert run_module(cilium_status, {"wait": True, "nodes": ["n2"]})["healthy"]
