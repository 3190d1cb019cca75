import re

from lab_driver import DATA, STATE, eventually

HOSTS = ("server1", "agent1")
RELEASE = "http://198.18.0.2/releases/download/v1.34.9+rke2r1/rke2.linux-amd64.tar.gz"
SERVER = """# written by hand
token: MARKER-by-hand
cni: cilium
disable-kube-proxy: true
cluster-cidr: 198.19.0.0/17
service-cidr: 198.19.128.0/20
cluster-dns: 198.19.128.10
tls-san: k8s.example
"""
AGENT = """server: https://198.18.0.11:9345
token: MARKER-by-hand
node-label: [rack=r7]
"""
CILIUM = """apiVersion: helm.cattle.io/v1
kind: HelmChartConfig
metadata: {name: rke2-cilium, namespace: kube-system}
spec:
  valuesContent: |
    kubeProxyReplacement: true
    k8sServiceHost: 127.0.0.1
    k8sServicePort: 6443
"""
KEPT = {
    "variables": {
        "rke2_server_config": {"tls-san": ["k8s.example"]},
        "rke2_chart_values": {"rke2-cilium": {"k8sServiceHost": "127.0.0.1"}},
    },
    "hosts": {"agent1": {"rke2_node_labels": {"rack": "r7"}}},
}


def test_what_the_inventory_lacks_is_listed_and_nothing_is_touched(lab):
    lab.sh("server1", f"mkdir -p {DATA}/server/manifests; cat > {DATA}/server/manifests/cilium-values.yaml", CILIUM)
    for name, config in zip(HOSTS, (SERVER, AGENT)):
        lab.sh(name, f"curl -sS {RELEASE} | tar -xzC /usr/local; mkdir -p /etc/rancher/rke2/config.yaml.d")
        lab.sh(name, "cat > /etc/rancher/rke2/config.yaml", config)
        lab.sh(name, "echo 'kubelet-arg: [max-pods=77]' > /etc/rancher/rke2/config.yaml.d/90-site.yaml")
        lab.sh(name, f"systemctl daemon-reload; timeout 120 systemctl enable --now rke2-{name[:-1]}")
    eventually(lambda: lab.ready_nodes() == set(HOSTS), 120)

    before = lab.disk_state(*HOSTS)
    run = lab.site(ok=False)
    assert "settings that the inventory lacks (tls-san: k8s.example)" in run
    assert "node-label rack=r7" in run
    assert "It sets k8sServiceHost" in run
    assert lab.disk_state(*HOSTS) == before


def test_the_printed_variables_are_all_that_an_adoption_needs(lab):
    run = lab.play("describe", "-vvv")
    assert "MARKER" not in run
    printed = re.search(r"^( +)all:\n(?:\1.*\n)+", run.output.rpartition(": The result]")[2], re.M)[0]
    (lab.scratch / "described.yml").write_text(printed)
    planned = lab.site("--check", f"--inventory={lab.scratch / 'described.yml'}")
    assert ("update files, with no restart" in planned, "Order:" in planned) == (True, False)


def test_with_the_same_settings_it_is_taken_over_with_no_restart_and_no_loss(lab):
    started, cluster = lab.started(*HOSTS), lab.cluster_id()
    assert "MARKER" not in lab.site("--diff", "-vvv", **KEPT)
    assert (lab.started(*HOSTS), lab.cluster_id()) == (started, cluster)
    assert lab.host("server1").file("/var/lib/kubemesh/adopted/config.yaml").content_string == SERVER
    assert lab.host("agent1").file("/etc/rancher/rke2/config.yaml.d/90-site.yaml").exists
    assert lab.get("-n kube-system helmchartconfig rke2-cilium")["spec"]["failurePolicy"] == "abort"
    assert not lab.site(**KEPT).changed


def test_the_nodes_come_back_with_the_files_that_we_wrote(lab):
    variables = {**KEPT["variables"], "rke2_config": {**lab.config("server1"), "v": 1}}
    variables["rke2_config"] = {
        key: value for key, value in variables["rke2_config"].items() if not key.startswith("node-")
    }
    started = lab.started(*HOSTS)
    lab.site(variables=variables, hosts=KEPT["hosts"])
    assert all(now != started[name] for name, now in lab.started(*HOSTS).items())
    node = lab.nodes()["agent1"]
    assert (node["metadata"]["labels"]["rack"], node["status"]["capacity"]["pods"]) == ("r7", "77")


def test_a_data_folder_that_a_new_cluster_may_not_have_is_adopted_and_operated(lab):
    folder = "/srv/rke2 data #1"
    odd = {"variables": {"rke2_server_config": {"tls-san": ["k8s.example"], "data-dir": folder}}}
    for name in HOSTS:
        lab.control("wipe", name)
    (STATE / "kubeconfig").unlink()
    assert "Use a path without them" in lab.site(ok=False, **odd)

    lab.sh("server1", f"mkdir -p '{folder}/server/manifests'; cat > '{folder}/server/manifests/cilium.yaml'", CILIUM)
    lab.sh("server1", f"curl -sS {RELEASE} | tar -xzC /usr/local; mkdir -p /etc/rancher/rke2")
    lab.sh("server1", "cat > /etc/rancher/rke2/config.yaml", f"{SERVER}data-dir: '{folder}'\n")
    lab.sh("server1", "systemctl daemon-reload; timeout 120 systemctl enable --now rke2-server")
    kubectl = f"'{folder}/bin/kubectl' --kubeconfig /etc/rancher/rke2/rke2.yaml"
    lab.sh("server1", f"{kubectl} wait --for=create --for=condition=Ready --timeout=120s node/server1")

    odd["variables"]["rke2_chart_values"] = KEPT["variables"]["rke2_chart_values"]
    started = lab.started("server1")
    lab.site(**odd)
    assert lab.started("server1") == started
    assert lab.sh("server1", f"{kubectl} get nodes --output=name").split() == ["node/agent1", "node/server1"]
    lab.play("snapshot", variables={**odd["variables"], "rke2_snapshot_name": "precious"})
    lab.play("reset", variables={**odd["variables"], "rke2_confirm": "kubemesh"})
    assert "precious-server1-" in lab.sh("server1", "ls /var/backups/kubemesh/snapshots")
    assert not lab.host("server1").file(folder).exists
