import pytest
from planning import Site

from ansible_collections.kubemesh.cluster.plugins.plugin_utils._addons import ADDONS
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._rke2.plan._plan import Plan
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._rke2.run import _report
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._rke2.run._progress import Progress

HEALTHY = {
    "nodes": {"problems": [], "node_problems": {}, "nodes": {}},
    "Cilium": {"problems": [], "cluster_problems": [], "nodes": {}},
    "api_vip": {"problems": [], "holder": "s1"},
    "cilium_l2": {"problems": [], "announcer": "s1"},
}


def report(results, stopped=""):
    site = Site(rke2_api_vip="203.0.113.100", cilium_l2_ingress_vip="203.0.113.200").converge()
    progress = Progress(Plan.from_dict(site.plan().as_dict()), {}, set(), stopped)
    checks = _report.gather(progress, ADDONS, results)
    found = _report.problems(progress, checks)
    return [message for _, message in found], _report.lines(progress, checks)


def test_each_add_on_has_its_line_below_the_table():
    problems, lines = report(HEALTHY)
    assert problems == []
    assert lines[2:] == [
        "The API is at 203.0.113.100, held by s1.",
        "The ingress is at 203.0.113.200, announced by s1.",
    ]


@pytest.mark.parametrize("result", [None, {}, {"skipped": True}])
@pytest.mark.parametrize("name", HEALTHY)
def test_a_check_that_was_due_and_did_not_run_is_a_problem(name, result):
    (problem,) = report({**HEALTHY, name: result})[0]
    assert "the check did not run" in problem


def test_after_a_stop_the_add_ons_are_not_due():
    assert report({**HEALTHY, "api_vip": None, "cilium_l2": None}, "s1 failed")[0] == ["The run stopped: s1 failed."]
