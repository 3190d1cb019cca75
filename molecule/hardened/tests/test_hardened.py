import json
import subprocess

import pytest
import yaml
from lab_driver import DATA, LAB, STATE, eventually, pod

SERVERS = ("server1", "server2")
HOSTS = (*SERVERS, "agent1")
VIP = "198.18.0.100"


def firewalls(lab):
    ufw = {name: lab.sh(name, "ufw status") for name in ("server1", "agent1")}
    return ufw | {"server2": lab.sh("server2", "firewall-cmd --state; firewall-cmd --list-all-policies")}


@pytest.fixture(scope="module", autouse=True)
def site(lab):
    """Hosts that reach the mirror only through its proxy. Returns what their firewalls held at first."""
    lab.data = "/srv/rke2"
    lab.control("mirror", "proxy")
    for name in ("server1", "agent1"):
        lab.sh(name, "ufw allow 22/tcp; ufw --force enable; mount --bind -o ro /usr/local /usr/local")
    lab.sh("server2", "systemctl enable --now firewalld")
    return firewalls(lab)


def test_a_floating_address_in_a_pool_or_of_a_node_is_refused(lab):
    assert "cilium_l2_pools" in lab.site("-e", "rke2_api_vip=198.18.0.201", ok=False)
    assert "is this host's address too" in lab.site("-e", "rke2_api_vip=198.18.0.12", ok=False)


def test_check_mode_writes_nothing(lab, site):
    before = lab.disk_state(*HOSTS)
    assert lab.site("--check").changed == set(HOSTS)
    assert (lab.disk_state(*HOSTS), firewalls(lab)) == (before, site)


def test_the_cluster_comes_up_in_the_site_s_folders(lab):
    lab.site()
    assert lab.ready_nodes() == set(HOSTS)
    assert lab.etcd_members() == list(SERVERS)
    programs = {name: lab.sh(name, "ls /usr/local/bin/rke2 /opt/rke2/bin/rke2 2>/dev/null || true") for name in HOSTS}
    assert programs == dict.fromkeys(HOSTS, "/opt/rke2/bin/rke2") | {"server2": "/usr/local/bin/rke2"}
    assert [name for name in HOSTS if lab.host(name).file(DATA).exists] == []
    assert not lab.site().changed


def test_an_ordinary_pod_is_refused_and_our_add_ons_are_admitted(lab):
    with pytest.raises(AssertionError, match='violates PodSecurity "restricted'):
        lab.apply(pod("ordinary"))
    assert lab.nodes()["agent1"]["status"]["allocatable"]["nvidia.com/gpu"] == "1"
    ingress = lab.get("-n kube-system service rke2-ingress-nginx-controller")["status"]["loadBalancer"]["ingress"]
    assert ingress[0]["ip"] == "198.18.0.205"
    assert "violates PodSecurity" not in lab.kubectl("get events --all-namespaces")


def test_each_server_logs_what_the_audit_policy_asks_for(lab):
    for name in SERVERS:
        lab.kubectl(f"create configmap {name}", name)
        log = lab.sh(name, f"cat {lab.data}/server/logs/audit.log")
        objects = [json.loads(line)["objectRef"] for line in log.splitlines()]
        assert name in [entry.get("name") for entry in objects]
        assert {entry["resource"] for entry in objects} == {"configmaps"}


def test_the_floating_address_serves_clients_and_agents_and_is_no_node_s(lab):
    kubeconfig = yaml.safe_load((STATE / "kubeconfig").read_text())
    assert kubeconfig["clusters"][0]["cluster"]["server"] == f"https://{VIP}:6443"
    subprocess.run([LAB, "run", "kubectl", "get", "nodes"], check=True)
    assert lab.config("agent1")["server"] == f"https://{VIP}:9345"
    assert len([name for name in SERVERS if f"{VIP}/" in lab.sh(name, "ip -brief address")]) == 1
    assert VIP not in json.dumps([node["status"]["addresses"] for node in lab.nodes().values()])


def test_downloads_go_through_the_proxy_and_the_cluster_s_own_traffic_does_not(lab):
    plugin = lab.get("pods -n nvidia-gpu")["items"][0]["metadata"]["name"]
    for name in SERVERS:
        assert lab.kubectl(f"-n nvidia-gpu exec {plugin} -- echo reached", name) == "reached"
    log = [line.split() for line in lab.sh("mirror", "cat /run/proxy.log").splitlines()]
    assert len({client for _, client, _, url in log if url.endswith(".tar.gz")}) == len(HOSTS)
    assert [line for line in log if line[0] != "forwarded"] == []


def test_the_firewalls_stay_on_and_pass_nothing_else(lab):
    for name, address in (("server1", "198.18.0.11"), ("server2", "198.18.0.12")):
        lab.sh(name, "systemd-run --unit other python3 -m http.server 8000 --directory /var/empty")
        eventually(lambda name=name: lab.host(name).socket("tcp://0.0.0.0:8000").is_listening)
        assert lab.host("agent1").run(f"curl --max-time 2 http://{address}:8000").rc in (7, 28)


def test_a_connection_whose_replies_pass_conntrack_by_gets_through_firewalld(lab):
    """Cilium's eBPF sends a pod's replies to a LoadBalancer's client that way. Here, a rule has the same effect."""
    selected = "-n kube-system pods -l app.kubernetes.io/name=rke2-ingress-nginx --field-selector spec.nodeName=server2"
    address = lab.get(selected)["items"][0]["status"]["podIP"]
    rule, fetch = f"PREROUTING -t raw -s {address} -j NOTRACK", f"curl --max-time 3 http://{address}/"
    lab.sh("server2", f"iptables -I {rule}")
    assert lab.host("server1").run(fetch).rc == 0
    lab.sh("server2", "systemctl stop kubemesh-untracked")
    assert lab.host("server1").run(fetch).rc == 28
    lab.sh("server2", f"iptables -D {rule}")
    assert "let LoadBalancer connections pass firewalld" in lab.site()
    assert lab.host("server2").service("kubemesh-untracked").is_running


def test_opening_a_port_in_firewalld_on_a_running_node_keeps_the_pods_rules(lab):
    masquerading = "iptables -t nat -S | grep CILIUM_POST_nat"
    before = lab.sh("server2", masquerading)
    lab.sh("server2", "rm /etc/firewalld/policies/kubemesh*")
    assert "open ports in firewalld" in lab.site()
    assert sorted(lab.sh("server2", masquerading).splitlines()) == sorted(before.splitlines())


def test_an_admission_config_restarts_the_servers_and_takes_effect(lab):
    before = lab.started("agent1")
    variables = {"rke2_admission_config": str(lab.scenario / "admission.yml")}
    lab.site(variables=variables)
    for name in SERVERS:
        lab.apply(pod(name, name), on=name)
    assert lab.started("agent1") == before
    eventually(lambda: all(lab.get(f"pod {name}")["status"]["phase"] == "Running" for name in SERVERS))
    lab.kubectl(f"exec server1 -- ping -c 1 -W 5 {lab.get('pod server2')['status']['podIP']}")
    assert not lab.site(variables=variables).changed


def test_a_snapshot_and_a_reset_find_the_folders_and_leave_the_hosts_as_they_were(lab, site):
    lab.play("snapshot", "-e", "rke2_snapshot_name=kept")
    assert "kept-server1-" in lab.sh("server1", f"ls {lab.data}/server/db/snapshots")
    lab.play("reset", "-e", "rke2_confirm=kubemesh")
    assert lab.sh("server1", "find /var/backups/kubemesh -name 'kept-server1-*'")
    ours = f"{lab.data} /opt/rke2/bin/rke2* /usr/local/bin/rke2* /etc/systemd/system/rke2-* /etc/rancher"
    for name in HOSTS:
        assert lab.sh(name, f"ls -d {ours} 2>/dev/null || true") == ""
        assert VIP not in lab.sh(name, "ip -brief address")
        assert "198.18.0.205" not in lab.sh(name, "ip route show table local")
    assert firewalls(lab) == site


def test_firewalls_go_off_when_asked_and_a_proxy_s_password_is_used_and_never_shown(lab):
    proxy = "http://site:MARKER%40proxy@198.18.0.2:3128"
    variables = {"rke2_firewall": "disable", "rke2_environment": {"http_proxy": proxy, "https_proxy": proxy}}
    inventory = lab.inventory_with(rke2_servers=["server1"], rke2_agents=["server2"])
    assert "MARKER" not in lab.site("-vvv", "--diff", variables=variables, inventory=inventory)
    assert lab.sh("mirror", "grep -c 'site:MARKER@proxy .*tar.gz$' /run/proxy.log") == "2"
    assert lab.sh("server1", "ufw status") == "Status: inactive"
    firewalld = lab.host("server2").service("firewalld")
    assert not (firewalld.is_running or firewalld.is_enabled)
