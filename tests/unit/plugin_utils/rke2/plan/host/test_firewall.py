"""rke2_firewall: the rules that a host is to get, and how ufw and firewalld hold them."""

import pytest
from planning import Site, blank

from ansible_collections.kubemesh.cluster.plugins.module_utils._host import _firewall, _pod_rules
from ansible_collections.kubemesh.cluster.plugins.module_utils._host._firewall import Rule

NODES = "203.0.113.0/24"


def behind(firewall, **variables):
    site = Site(1, 1, **variables)
    for seen in site.seen.values():
        seen["machine"]["firewalls"] = {firewall: []}
    return site


def opened(site, name, source):
    rules = map(lambda rule: Rule(**rule), *site.plan().hosts[name].firewall["allow"].values())
    return {f"{rule.protocol}/{rule.ports}" for rule in rules if rule.source == source and rule.ports != "any"}


@pytest.mark.parametrize("firewall", ["ufw", "firewalld"])
def test_by_default_the_cluster_s_ports_open_and_the_internal_ones_for_nodes_alone(firewall):
    site = behind(firewall)
    public = {"tcp/80", "tcp/443", "tcp/30000-32767", "udp/30000-32767"}
    assert (opened(site, "a1", "any"), opened(site, "s1", "any")) == (public, public | {"tcp/6443"})
    assert opened(site, "a1", NODES) >= {"tcp/10250", "udp/8472", "tcp/4240"}
    assert opened(site, "s1", NODES) - opened(site, "a1", NODES) == {"tcp/9345", "tcp/2379-2381"}
    assert not site.converge().plan().has_work


def test_the_ports_follow_the_config():
    config = {"cni": "calico", "ingress-controller": "none", "service-node-port-range": "20000-20100"}
    site = behind("ufw", rke2_config=config)
    assert opened(site, "a1", "any") == {"tcp/20000-20100", "udp/20000-20100"}
    assert "tcp/179" in opened(site, "a1", NODES)


def test_with_the_embedded_registry_agents_serve_their_images():
    site = behind("ufw", rke2_server_config={"embedded-registry": True}, rke2_registries={"mirrors": {"docker.io": {}}})
    assert opened(site, "a1", NODES) >= {"tcp/9345", "tcp/5001"}


@pytest.mark.parametrize(("values", "port"), [({"tunnelProtocol": "geneve"}, 6081), ({"tunnelPort": 8500}, 8500)])
def test_the_port_of_ciliums_tunnel_follows_its_values(values, port):
    ports = opened(behind("ufw", rke2_chart_values={"rke2-cilium": values}), "a1", NODES)
    assert ports & {f"udp/{port}", "udp/8472"} == {f"udp/{port}"}


def test_a_node_on_a_new_network_opens_the_others_for_it_with_no_restart():
    site = behind("ufw").converge()
    site.agents.append("a2")
    site.seen["a2"] = blank("a2", "198.51.100.7")
    assert "tcp/9345" in opened(site, "s1", "198.51.100.0/24")
    assert site.order() == [("join", "a2")]


def test_only_firewalld_under_ciliums_load_balancer_gets_the_rule_for_invalid_packets():
    assert behind("firewalld").plan().hosts["a1"].firewall["untrack"] == ["10.42.0.0/16"]
    assert behind("ufw").plan().hosts["a1"].firewall["untrack"] == []
    assert behind("firewalld", rke2_config={"cni": "calico"}).plan().hosts["a1"].firewall["untrack"] == []
    site = behind("firewalld")
    site.seen["a1"]["machine"]["netfilter"] = ["iptables"]
    assert "Install the package nftables" in site.refusal()


def test_after_a_reload_only_the_pods_lost_rules_are_put_back():
    ours = ":CILIUM_POST_nat - [7:9]\n-A POSTROUTING -j CILIUM_POST_nat\n"
    kept = ":KUBE-SERVICES - [1:2]\n"
    before = f"*nat\n:POSTROUTING ACCEPT [0:0]\n{kept}{ours}-A POSTROUTING -j MASQUERADE\nCOMMIT\n"
    assert _pod_rules.lost(before, f"*nat\n{kept}COMMIT\n") == f"*nat\n{ours.replace('7:9', '0:0')}COMMIT\n"
    assert _pod_rules.lost(before, before) == ""


def test_a_firewall_is_turned_off_only_when_asked():
    assert behind("firewalld").plan().hosts["s1"].firewall["disable"] == []
    assert behind("firewalld", rke2_firewall="disable").plan().hosts["s1"].firewall == {
        "allow": {},
        "disable": ["firewalld"],
        "untrack": [],
    }
    plan = behind("firewalld", rke2_firewall="leave").plan()
    assert plan.hosts["s1"].firewall is None
    assert "firewalld is on, and is left as it is" in "".join(plan.notes)


def test_a_firewall_that_is_off_gets_no_rules():
    assert Site().plan().hosts["s1"].firewall is None


def test_ufw_s_rules_are_read_with_their_comments_and_a_denial_is_none():
    text = (
        "### tuple ### allow tcp 2379:2381 0.0.0.0/0 any 203.0.113.0/24 in comment=6b7562656d657368\n"
        "### tuple ### route:allow any any 2001:db8::/56 any ::/0 in\n"
        "### tuple ### allow tcp 22 0.0.0.0/0 any 203.0.113.5 in\n"
        "### tuple ### deny tcp 6443 0.0.0.0/0 any 0.0.0.0/0 in\n"
    )
    assert _firewall.ufw_rules(text) == {
        Rule("tcp", "2379-2381", NODES): "kubemesh",
        Rule(destination="2001:db8::/56", routed=True): "",
        Rule("tcp", "22", "203.0.113.5/32"): "",
    }


def test_a_firewalld_policy_reads_back_as_written():
    rules = [Rule("tcp", "6443"), Rule("udp", "8472", "2001:db8::/64"), Rule(source="10.42.0.0/16")]
    text = _firewall.policy(rules, routed=False)
    assert _firewall.policy_rules(text, routed=False) == rules
    assert 'family="ipv6"' in text


def test_the_pods_get_a_zone_unless_one_of_the_users_has_their_range():
    rules = [_firewall.Rule(source="10.42.0.0/16", routed=True), _firewall.Rule("tcp", "9345", "203.0.113.0/24")]
    assert _firewall.zone(rules, "") == '<zone><source address="10.42.0.0/16" /></zone>\n'
    assert _firewall.zone(rules, '<zone target="ACCEPT"><source address="10.42.0.0/16"/></zone>') is None
