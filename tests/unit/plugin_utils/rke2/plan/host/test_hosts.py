"""Names, addresses, and what a host must offer."""

import pytest
from planning import Site, address, due


def node_ip(site, name):
    plan = site.plan()
    assert plan.refusals == []
    return plan.hosts[name].config["node-ip"]


def test_names_are_lower_cased_and_two_that_fold_to_one_are_refused():
    """Fault 3."""
    site = Site(1, 2)
    site.seen["a1"]["machine"]["hostname"] = "GB10"
    assert site.plan().hosts["a1"].config["node-name"] == "gb10"
    site.seen["a2"]["machine"]["hostname"] = "gb10"
    assert 'a1, a2 have the same node name, "gb10"' in site.refusal()


def test_a_joined_node_keeps_its_name_and_address():
    site = Site(1, 1).converge()
    site.seen["a1"]["machine"]["hostname"] = "renamed"
    site.seen["a1"]["machine"]["addresses"].insert(0, address("198.51.100.9", "eth1"))
    assert not site.plan().has_work
    site.host_variables["a1"] = {"rke2_node_name": "renamed", "rke2_node_ip": "198.51.100.9"}
    assert 'rke2_node_name gives "renamed", but the node joined as "a1"' in site.refusal()
    assert 'rke2_node_ip gives "198.51.100.9", but the node joined as "203.0.113.2"' in site.refusal()


@pytest.mark.parametrize("name", ["s1", "a1"])
@pytest.mark.parametrize(
    "extra",
    [
        address("198.51.100.7", "eth1"),
        address("203.0.113.250/32"),
        address("203.0.113.250", secondary=True),
        address("172.17.0.1/16", "docker0"),
        address("203.0.113.251", "eth1", up=False),
        address("2001:db8::7/64"),
    ],
)
def test_the_node_address_is_the_hosts_own_on_the_clusters_network(name, extra):
    """Fault 23."""
    site = Site(1, 1)
    addresses = site.seen[name]["machine"]["addresses"]
    addresses.insert(0, extra)
    assert node_ip(site, name) == addresses[1]["address"]


def test_two_equally_good_networks_are_settled_by_the_user_and_never_guessed():
    site = Site(1, 1)
    for number, name in enumerate(site.seen, 1):
        site.seen[name]["machine"]["addresses"].append(address(f"198.51.100.{number}", "bond0"))
    assert "s1: the node address could be 203.0.113.1 on eth0, 198.51.100.1 on bond0" in site.refusal()
    site.seen["s1"]["reached_at"] = ["203.0.113.1"]
    assert node_ip(site, "a1") == "203.0.113.2"
    site.host_variables["s1"] = {"rke2_node_interface": "bond0"}
    assert node_ip(site, "a1") == "198.51.100.2"


def test_dual_stack_takes_one_address_of_each_family():
    config = {"cluster-cidr": "10.42.0.0/16,fd00:42::/56", "service-cidr": "10.43.0.0/16,fd00:43::/112"}
    site = Site(1, rke2_config=config)
    assert "no usable IPv6 address" in site.refusal()
    site.seen["s1"]["machine"]["addresses"].append(address("2001:db8::1/64"))
    assert node_ip(site, "s1") == "203.0.113.1,2001:db8::1"


@pytest.mark.parametrize(
    ("machine", "expected"),
    [
        ({"machine": "riscv64"}, "the architecture is riscv64"),
        ({"kernel": "5.4.0-200-generic"}, "Cilium needs 5.10"),
        ({"os": {"id": "ubuntu", "like": "debian", "version": "18.04"}}, "the system is ubuntu 18.04"),
        ({"free_bytes": 1 << 30}, "has 1.0 GiB free"),
        ({"listening": [22, 10250]}, "needs port 10250"),
        ({"selinux_enforcing": True}, "Install the package rke2-selinux"),
        ({"hostname": "localhost"}, "cannot name a node"),
        ({"hostname": "gpu_box"}, "cannot name a node"),
        ({"addresses": [address("203.0.113.1")]}, "the same node address"),
        ({"addresses": [address("10.42.3.4")]}, "lies in cluster-cidr 10.42.0.0/16"),
        ({"prefix_writable": False}, "/usr/local is read-only"),
    ],
)
def test_an_unfit_host_is_refused_by_name(machine, expected):
    site = Site(1, 1)
    site.seen["a1"]["machine"].update(machine)
    (refusal,) = site.plan().refusals
    assert refusal.startswith("a1")
    assert expected in refusal


def test_only_a_certain_clock_skew_is_refused():
    site = Site(1, 1)
    site.seen["a1"]["clock"] = [-2, 90]  # a slow answer
    assert site.refusal() == ""
    site.seen["a1"]["clock"] = [120, 121]
    assert "a1: its clock is 120 s off s1's" in site.refusal()


def test_each_host_downloads_for_its_own_architecture():
    site = Site(1, 1, rke2_download_url="https://mirror.example/rke2/")
    site.seen["a1"]["machine"]["machine"] = "aarch64"
    folder, hosts = "https://mirror.example/rke2/v1.34.3%2Brke2r1", site.plan().hosts
    assert hosts["s1"].release["url"] == f"{folder}/rke2.linux-amd64.tar.gz"
    assert hosts["a1"].release["url"] == f"{folder}/rke2.linux-arm64.tar.gz"
    assert hosts["a1"].release["checksums"] == f"{folder}/sha256sum-arm64.txt"


def test_a_higher_limit_is_never_lowered():
    site = Site(1)
    site.seen["s1"]["machine"]["sysctls"]["fs.inotify.max_user_watches"] = 10**7
    kernel = site.plan().hosts["s1"].kernel
    assert "fs.inotify.max_user_watches" not in kernel["sysctls"]
    assert (kernel["modules"], kernel["sysctls"]["net.ipv4.ip_forward"]) == (["br_netfilter"], 1)


def test_an_interface_pattern_must_match_on_every_host():
    """Fault 26."""
    site = Site(1, 1, cilium_l2_pools=["203.0.113.200/29"], cilium_l2_interfaces=["^enp.*"])
    site.seen["s1"]["machine"]["interfaces"] = ["lo", "enp3s0"]
    site.seen["a1"]["machine"]["interfaces"] = ["lo", "eno1", "eno2", "lxc_health"]
    assert site.refusal().startswith("a1: cilium_l2_interfaces ['^enp.*'] matches none of its interfaces: eno1, eno2.")


def test_a_vip_that_is_any_address_of_a_node_is_refused():
    site = Site(1, 1, cilium_l2_ingress_vip="198.51.100.7")
    site.seen["a1"]["machine"]["addresses"].append(address("198.51.100.7", "eth1"))
    assert 'a1: cilium_l2_ingress_vip "198.51.100.7" holds this node\'s address' in site.refusal()


def test_expiring_certificates_and_a_stale_snapshot_are_noted():
    site = Site(1).converge()
    day, now = 86400, site.seen["s1"]["time"]
    site.rke2("s1").update(first_expiry={"time": now + 200 * day, "path": "/x/a.crt"}, last_snapshot=now - day)
    assert site.plan(parts=()).notes == []
    site.rke2("s1").update(first_expiry={"time": now + 20 * day, "path": "/x/a.crt"}, last_snapshot=now - 9 * day)
    certificate, snapshot = site.plan(parts=()).notes
    assert certificate.startswith("s1: /x/a.crt expires on 2001-09-29. Renew it with")
    assert snapshot.startswith("No etcd snapshot was taken in 9 days")


@pytest.mark.parametrize(
    ("config", "programs", "lacking"),
    [
        ({}, [], ""),
        ({"disable-kube-proxy": False}, [], "iptables or nft"),
        ({"disable-kube-proxy": False}, ["nft"], ""),
        ({"cni": "canal"}, ["nft"], "iptables"),
        ({"cni": "none"}, [], ""),
    ],
)
def test_a_host_needs_iptables_only_where_the_network_plugin_does(config, programs, lacking):
    site = Site(1, 1, rke2_server_config=config)
    site.seen["a1"]["machine"]["netfilter"] = programs
    assert site.refusal().startswith(f"a1: it lacks {lacking},") if lacking else site.refusal() == ""


def test_a_missing_snapshot_folder_is_made_with_no_restart():
    site = Site(1, rke2_server_config={"etcd-snapshot-dir": "/backups"}).converge()
    site.rke2("s1")["missing_snapshot_dir"] = "/backups"
    plan = site.plan()
    assert (due(plan.hosts["s1"].system), plan.waves) == ({"snapshot_dir": "/backups"}, [])
