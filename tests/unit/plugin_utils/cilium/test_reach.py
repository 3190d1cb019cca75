"""Addresses that the LAN could not reach."""

from planning import Site, settings

from ansible_collections.kubemesh.cluster.plugins.plugin_utils._cilium import _pools, _reach
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._cilium._addon import L2
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._rke2.settings._inventory import Inventory
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._rke2.settings._slurm_outline import Outline

DUAL = {"cluster-cidr": "10.42.0.0/16,2001:db8:42::/56", "service-cidr": "10.43.0.0/16,2001:db8:43::/112"}


def notes(**variables):
    return "\n".join(Site(1, 0, **variables).plan().notes)


def test_a_pool_off_the_lan_or_with_its_broadcast_address_draws_a_note():
    assert "on no node's network" in notes(cilium_l2_pools=["198.51.100.0/28"])
    assert "holds 203.0.113.255" in notes(cilium_l2_pools=["203.0.113.240/28"])
    assert "cilium_l2_pools" not in notes(cilium_l2_pools=["203.0.113.200-203.0.113.209"])


def test_an_ipv6_ingress_address_needs_ipv6_services_and_a_cilium_that_announces_it():
    own = {"s1": settings("server", cilium_l2_ingress_vip="2001:db8::80")}
    inventory = Inventory({"all": ["s1"], "servers": ["s1"]}, "servers", "agents", own, Outline())
    assert "service-cidr has no IPv6 range" in str(list(L2().problems(inventory)))
    site = Site(1, 0, cilium_l2_ingress_vip="2001:db8::80", rke2_config=DUAL, rke2_version="v1.34.3+rke2r1")
    site.seen["s1"]["machine"]["addresses"].append(
        {**site.seen["s1"]["machine"]["addresses"][0], "address": "2001:db8::1", "prefix": 64}
    )
    assert "cannot announce" in site.refusal()
    site.variables["rke2_version"] = "v1.35.7+rke2r1"
    assert site.refusal() == ""
    assert "IPv6" in site.manifests["rke2-ingress-nginx-config.yaml"]


def test_the_ingress_address_is_carved_out_of_a_new_pool_and_a_pool_in_use_keeps_its_range():
    pool = {"name": "lan", "addresses": ["203.0.113.200-203.0.113.209"], "selector": None}
    values = {"cilium_l2_pools": [pool], "cilium_l2_ingress_vip": "203.0.113.200"}
    assert _pools.without_vip(values, [])[0]["addresses"] == ["203.0.113.201-203.0.113.209"]
    blocks = [{"start": "203.0.113.200", "stop": "203.0.113.209"}]
    present = {"kind": "CiliumLoadBalancerIPPool", "metadata": {"name": "lan"}, "spec": {"blocks": blocks}}
    assert _pools.without_vip(values, [present]) == [pool]


def test_patterns_are_held_against_the_devices_that_cilium_uses():
    agents = {"one": {"devices": ["eth0"]}, "two": {"devices": ["bond0"]}}
    assert list(dict(_reach.device_problems(["^eth"], agents))) == ["two"]
