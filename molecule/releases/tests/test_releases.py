import subprocess

import pytest
from lab_driver import DATA, ROOT, STATE, eventually
from own_charts import greeting, revisions

FORMAT_1 = "9581749"
FIRST = "v1.33.4+rke2r1"
MANIFESTS = f"{DATA}/server/manifests"


def site(lab, version=FIRST, word="hello", servers=("server1", "server2"), agents=("agent1",), **options):
    inventory = lab.inventory_with(rke2_servers=servers, rke2_agents=agents, gpu_nodes=agents)
    variables = {"rke2_version": version, "rke2_manifests": [greeting(word)]}
    return lab.site(inventory=inventory, variables=variables, **options)


def word(lab):
    return lab.kubectl("get configmap greeting --ignore-not-found -o jsonpath={.data.word}")


def restart(lab, name):
    lab.sh(name, "systemctl restart rke2-server")


def test_a_cluster_of_format_1_whose_manifests_rke2_has_rewritten_is_taken_up(lab):
    (old := lab.scratch / "format-1").mkdir()
    subprocess.run(["sh", "-ec", f'git archive {FORMAT_1} | tar -xC "$0"', old], cwd=ROOT, check=True)
    site(lab, cwd=old)
    for name in ("kubemesh-nvidia-gpu.yaml", "kubemesh-extra-greeting.yaml"):
        assert "Managed by" not in lab.sh("server2", f"cat {MANIFESTS}/{name}")
    started, plugin = lab.started("server1", "server2", "agent1"), lab.kubectl("get pods -n nvidia-gpu -o name")

    site(lab)
    assert not site(lab).changed
    assert lab.started("server1", "server2", "agent1") == started
    assert lab.kubectl("get pods -n nvidia-gpu -o name") == plugin
    assert (word(lab), revisions(lab, "greeting")) == ("hello", ["deployed"])
    eventually(lambda: "ingress-nginx" in lab.sh("mirror", "curl -s 198.18.0.51 || true"))


def test_an_edit_arrives_and_holds_when_only_another_server_has_rewritten_it(lab):
    site(lab, word="edited")
    eventually(lambda: word(lab) == "edited")
    restart(lab, "server2")
    rewritten = lab.sh("server2", f"sha256sum {MANIFESTS}/kubemesh-extra-greeting.yaml").split()[0]
    eventually(lambda: lab.get("addon -n kube-system kubemesh-extra-greeting")["spec"]["checksum"] == rewritten)
    assert lab.sh("server1", f"head -1 {MANIFESTS}/kubemesh-extra-greeting.yaml").startswith("# Managed by")
    assert lab.sh("server2", f"head -1 {MANIFESTS}/kubemesh-nvidia-gpu.yaml").startswith("# Managed by")
    assert not site(lab, word="edited").changed


def test_etcd_3_6_is_refused_until_3_5_26_has_run(lab):
    for name in ("agent1", "server2"):
        variables = {"rke2_remove_node": name, "rke2_confirm": name}
        lab.play("remove_node", variables=variables)
    before = lab.disk_state("server1")
    assert "v1.33.10+rke2r3" in site(lab, "v1.34.9+rke2r1", servers=["server1"], agents=[], ok=False)
    assert lab.disk_state("server1") == before


@pytest.mark.parametrize(
    ("version", "cilium"),
    [
        ("v1.33.9+rke2r1", "v1.19.1"),
        ("v1.34.9+rke2r1", "v1.19.4"),
        ("v1.35.6+rke2r1", "v1.19.4"),
        ("v1.36.3+rke2r1", "v1.19.6"),
    ],
)
def test_a_single_server_has_the_releases_cilium_when_its_upgrade_ends(lab, version, cilium):
    site(lab, version, servers=["server1"], agents=[])
    (agent,) = lab.get("pods -n kube-system -l k8s-app=cilium --field-selector spec.nodeName=server1")["items"]
    assert agent["spec"]["containers"][0]["image"].endswith(f":{cilium}")
    assert lab.etcd_members() == ["server1"]
    assert not site(lab, version, servers=["server1"], agents=[]).changed


def test_the_ingress_stays_what_it_was_and_a_dropped_manifest_goes(lab):
    assert lab.kubectl("get ingressclasses -o name").endswith("/nginx")
    assert "Managed by" not in lab.sh("server1", f"cat {MANIFESTS}/kubemesh-extra-greeting.yaml")
    lab.site(inventory=lab.inventory_with(rke2_servers=["server1"]))
    assert "greeting" not in lab.sh("server1", f"ls {MANIFESTS}")


def test_a_new_cluster_of_1_36_with_ipv6_first_comes_up_with_traefik(lab):
    lab.control("wipe", "server2")
    # The range for benchmarks, as the lab's IPv4 one is.
    lab.sh("server2", "sysctl -qw net.ipv6.conf.eth0.disable_ipv6=0; ip address add 2001:2::12/64 dev eth0 nodad")
    ranges = {"cluster-cidr": "2001:2:0:100::/56,198.19.0.0/17", "service-cidr": "2001:2:0:1::/112,198.19.128.0/20"}
    variables = {
        "rke2_version": "v1.36.3+rke2r1",
        "rke2_server_config": {**ranges, "cluster-dns": None},
        "rke2_node_ip": ["2001:2::12", "198.18.0.12"],
        "rke2_cluster_name": "six",
    }
    (STATE / "kubeconfig").unlink()
    options = {"inventory": lab.inventory_with(rke2_servers=["server2"]), "variables": variables}
    lab.site(**options)
    assert lab.host("server2").run("curl -s 127.0.0.1:2381/health").rc == 7
    assert lab.ready_nodes("server2") == {"server2"}
    assert eventually(lambda: lab.kubectl("get ingressclasses -o name", "server2")).endswith("/traefik")
    assert not lab.site(**options).changed
