"""rke2_environment, and the NO_PROXY that we complete."""

import pytest
from planning import Site, address, blank

from ansible_collections.kubemesh.cluster.plugins.module_utils._base import _paths
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._rke2.settings import _environment

PROXY = {"https_proxy": "http://user:MARKER@proxy.example:3128", "NO_PROXY": ["intranet.example"]}


def environment(site, name):
    return _environment.read(site.rke2(name)["files"][_paths.ENVIRONMENT])


def add_agent(site, name, ip):
    site.agents.append(name)
    site.seen[name] = blank(name, ip)


def test_no_proxy_covers_the_nodes_the_api_and_the_cluster_s_ranges():
    site = Site(1, 1, rke2_environment=PROXY, rke2_api_address="k8s.example", rke2_api_vip="203.0.113.99")
    site.seen["a1"]["machine"]["addresses"] = [address("198.51.100.7/25")]
    site.converge()
    wanted = {"intranet.example", "203.0.113.0/24", "198.51.100.0/25", "k8s.example", "203.0.113.99", "localhost"}
    wanted |= {"10.42.0.0/16", "10.43.0.0/16", ".svc", ".cluster.local"}
    for name in ("s1", "a1"):
        assert wanted <= set(environment(site, name)["NO_PROXY"].split(","))
        assert environment(site, name)["HTTPS_PROXY"] == PROXY["https_proxy"]


def test_the_plan_holds_no_proxy_password():
    assert "MARKER" not in str(Site(1, 1, rke2_environment=PROXY).plan().as_dict())


def test_a_new_node_restarts_the_others_only_from_a_new_network():
    site = Site(1, 1, rke2_environment=PROXY).converge()
    add_agent(site, "a2", "203.0.113.77")
    assert site.order() == [("join", "a2")]
    add_agent(site, "a3", "198.51.100.7")
    assert site.order() == [("restart", "s1"), ("join", "a2", "a3"), ("restart", "a1")]


def test_a_limit_or_an_unreachable_node_takes_nothing_out_of_no_proxy():
    site = Site(1, 1, rke2_environment=PROXY)
    site.seen["a1"]["machine"]["addresses"] = [address("198.51.100.7/25")]
    assert site.converge().order(["s1"]) == []
    site.unreachable.add("a1")
    assert site.order() == []


def test_a_changed_or_dropped_environment_restarts_the_node():
    site = Site(1, 1).converge()
    for value in ({"GOGC": 50}, {}):
        site.host_variables["a1"] = {"rke2_environment": value}
        assert site.order() == [("restart", "a1")]
        assert (_paths.ENVIRONMENT in site.converge().rke2("a1")["files"]) == bool(value)


def test_a_proxy_for_containerd_alone_gets_its_own_no_proxy():
    site = Site(rke2_environment={"CONTAINERD_HTTPS_PROXY": "http://proxy.example:3128"}).converge()
    assert set(environment(site, "s1")) == {"CONTAINERD_HTTPS_PROXY", "CONTAINERD_NO_PROXY"}


@pytest.mark.parametrize("text", ['a "b" c', "$HOME `id` \\n", "# no comment", " padded ", "é"])
def test_a_value_stays_text(text):
    assert _environment.read(_environment.file({"NAME": text}, [])) == {"NAME": text}
