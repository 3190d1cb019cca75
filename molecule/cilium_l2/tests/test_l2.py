import pytest
import yaml

STAGED = "/etc/rancher/rke2/cilium-l2.yaml"


def role(lab, *args, **options):
    return lab.play(lab.scenario / "role_alone.yml", *args, **options)


def pools(lab):
    return {pool["metadata"]["name"]: pool["spec"] for pool in lab.get("ciliumloadbalancerippools")["items"]}


def address(lab, service):
    return [entry["ip"] for entry in lab.get(service)["status"]["loadBalancer"].get("ingress", [])]


def test_the_pools_are_staged_on_the_server_as_v2_and_applied_from_there(lab):
    staged = {
        item["metadata"]["name"]: item
        for item in yaml.safe_load_all(lab.sh("server1", f"cat {STAGED}"))
        if "Pool" in item["kind"]
    }
    assert {item["apiVersion"] for item in staged.values()} == {"cilium.io/v2"}
    assert pools(lab)["kubemesh"]["blocks"] == [
        {"start": "198.18.0.200", "stop": "198.18.0.204"},
        {"start": "198.18.0.206", "stop": "198.18.0.209"},
    ]
    assert pools(lab)["games"]["serviceSelector"] == {"matchLabels": {"pool": "games"}}
    assert lab.kubectl(f"diff --server-side --force-conflicts --field-manager=kubemesh -f {STAGED}") == ""


def test_the_ingress_has_its_address_and_a_node_announces_it(lab):
    assert address(lab, "-n kube-system service rke2-ingress-nginx-controller") == ["198.18.0.205"]
    lease = lab.get("-n kube-system lease cilium-l2announce-kube-system-rke2-ingress-nginx-controller")
    assert lease["spec"]["holderIdentity"] in ("server1", "agent1")


def test_with_pools_a_run_that_changes_nothing_takes_one_module_per_host_and_one_for_the_cluster(lab):
    run = lab.site("-vvv")
    assert run.executions == {"agent1": 1, "server1": 1 + 1}
    assert "It answers the controller." in run


@pytest.mark.long
def test_an_address_that_is_announced_and_drops_connections_fails_verification(lab):
    rule = "PREROUTING -t raw -s 198.18.0.2 -d 198.18.0.205 -j DROP"
    for name in ("server1", "agent1"):
        lab.sh(name, f"iptables -I {rule}")
    assert "from the controller, 20 of 20 requests to 198.18.0.205" in lab.play(
        "verify", "-e", "rke2_timeout=2", ok=False
    )
    assert "No connection was tried" in lab.play("verify", "-e", "cilium_l2_probe_host=none")
    assert "It answers agent1." in lab.play("verify", "-e", "cilium_l2_probe_host=agent1")
    for name in ("server1", "agent1"):
        lab.sh(name, f"iptables -D {rule}")


@pytest.mark.long
def test_an_ingress_pod_that_cannot_start_fails_the_run(lab):
    lab.kubectl("-n kube-system set image daemonset/rke2-ingress-nginx-controller '*=busybox:absent'")
    assert "the ingress:" in lab.play("verify", "-e", "rke2_timeout=15", ok=False)
    lab.kubectl("-n kube-system rollout undo daemonset/rke2-ingress-nginx-controller")
    lab.play("verify")


def test_an_interface_pattern_that_matches_nothing_is_refused_with_the_real_names(lab):
    """Fault 26."""
    assert "matches none of its interfaces: eth0" in role(lab, variables={"cilium_l2_interfaces": ["^enp.*"]}, ok=False)


def test_a_pool_that_holds_a_node_outside_the_play_is_refused_with_the_alternative(lab):
    run = role(lab, variables={"cilium_l2_pools": ["198.18.0.48/29"]}, ok=False)
    assert "holds this node's address 198.18.0.51" in run
    assert "ports 80 and 443" in run


@pytest.mark.long
def test_an_edit_in_the_cluster_is_found_and_undone(lab):
    lab.kubectl("""patch ciliumloadbalancerippool games --type=merge -p '{"spec":{"disabled":true}}'""")
    assert "games is missing or differs" in lab.play("verify", "-e", "rke2_timeout=2", ok=False)
    assert "set CiliumLoadBalancerIPPool games" in role(lab, "--check")
    assert pools(lab)["games"]["disabled"]
    role(lab)
    assert not pools(lab)["games"].get("disabled")


def test_a_removed_pool_leaves_the_cluster_and_a_foreign_one_stays(lab):
    foreign = {"apiVersion": "cilium.io/v2", "kind": "CiliumLoadBalancerIPPool", "metadata": {"name": "theirs"}}
    lab.apply({**foreign, "spec": {"blocks": [{"cidr": "198.18.0.240/30"}]}})
    variables = {"cilium_l2_pools": "198.18.0.200-198.18.0.209", "cilium_l2_ingress_vip": "198.18.0.215"}
    role(lab, variables=variables)
    assert set(pools(lab)) == {"kubemesh", "kubemesh-ingress", "theirs"}
    assert address(lab, "-n kube-system service rke2-ingress-nginx-controller") == ["198.18.0.215"]
    assert not role(lab, variables=variables).changed


def test_traefik_gets_the_address_when_it_becomes_the_ingress(lab):
    lab.site("-e", "rke2_drain=false", variables={"rke2_server_config": {"ingress-controller": "traefik"}})
    assert address(lab, "-n kube-system service rke2-traefik") == ["198.18.0.205"]
    assert "rke2-ingress-nginx" not in lab.kubectl("-n kube-system get helmchartconfigs")


def test_without_pools_nothing_of_ours_is_left(lab):
    variables = {
        "rke2_server_config": {"ingress-controller": "traefik"},
        "cilium_l2_pools": [],
        "cilium_l2_ingress_vip": "",
    }
    lab.site("--tags=cilium_l2", variables=variables)
    assert set(pools(lab)) == {"theirs"}
    assert lab.get("ciliuml2announcementpolicies")["items"] == []
    assert not lab.host("server1").file(STAGED).exists
    assert not lab.site(variables=variables).changed
