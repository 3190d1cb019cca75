import json
import re
import stat
import subprocess

import pytest
import yaml
from lab_driver import DATA, LAB, STATE, eventually, pod

HOSTS = ("server1", "agent1", "agent2")


def test_nodes_are_ready_under_lower_cased_names(lab):
    """Fault 3: agent1's hostname is GB10."""
    assert lab.host("agent1").check_output("hostname") == "GB10"
    assert lab.ready_nodes() == {"server1", "gb10", "agent2"}


@pytest.mark.parametrize("name", HOSTS)
def test_hosts_are_prepared_and_start_rke2_at_boot(lab, name):
    host = lab.host(name)
    service = host.service("rke2-server" if name == "server1" else "rke2-agent")
    assert service.is_running
    assert service.is_enabled
    assert host.sysctl("net.ipv4.ip_forward") == 1
    assert host.file("/etc/sysctl.d/90-kubemesh.conf").contains("net.ipv4.ip_forward *= *1")
    assert host.file("/etc/modules-load.d/kubemesh.conf").contains("^overlay$")


def test_a_pod_runs_on_an_agent_and_exec_reaches_it_with_our_kubeconfig(lab):
    lab.apply(pod("hello", "gb10"))
    lab.kubectl("wait --for=condition=Ready pod/hello --timeout=90s")
    argv = [LAB, "run", "kubectl", "--context=kubemesh", "exec", "hello", "--", "echo", "reached"]
    assert subprocess.check_output(argv, text=True) == "reached\n"
    lab.kubectl("delete pod hello")


def test_the_kubeconfig_is_private_and_names_the_server(lab):
    path = STATE / "kubeconfig"
    config = yaml.safe_load(path.read_text())
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert config["current-context"] == "kubemesh"
    assert config["clusters"][0]["cluster"]["server"] == "https://198.18.0.11:6443"


def test_cilium_replaced_kube_proxy_from_the_first_start(lab):
    """Fault 25."""
    config = lab.get("-n kube-system helmchartconfig rke2-cilium")["spec"]
    values = yaml.safe_load(config["valuesContent"])
    assert (values["kubeProxyReplacement"], values["k8sServiceHost"]) == (True, "localhost")
    assert config["failurePolicy"] != "reinstall"
    assert "kube-proxy" not in lab.kubectl("-n kube-system get pods")
    written, first_start = lab.sh(
        "server1", f"stat -c %.Y {DATA}/server/manifests/rke2-cilium-config.yaml {DATA}/server/tls/server-ca.crt"
    ).split()
    assert float(written) < float(first_start)


@pytest.mark.stand_in
def test_the_ingress_answers_on_a_host_without_iptables(lab):
    assert lab.host("agent2").run("which iptables nft").stdout == ""
    assert "ingress-nginx" in eventually(lambda: lab.sh("mirror", "curl -s 198.18.0.52 || true"))


def test_any_user_may_run_rke2_s_kubectl_and_only_root_sees_the_manifests(lab):
    assert "Client Version" in lab.sh("server1", f"runuser -u lab -- {DATA}/bin/kubectl version --client")
    assert lab.host("server1").file(f"{DATA}/server/manifests").mode == 0o700


def test_agents_hold_the_agent_token_with_the_ca_hash(lab):
    """Fault 15."""
    held = yaml.safe_load(lab.sh("agent1", "cat /etc/rancher/rke2/config.yaml.d/*credentials.yaml"))["token"]
    ca_hash = lab.sh("server1", f"sha256sum {DATA}/server/tls/server-ca.crt").split()[0]
    assert held.startswith(f"K10{ca_hash}::")
    assert lab.sh("server1", f"cat {DATA}/server/token").endswith(":MARKER-server-token")
    assert lab.sh("agent1", "grep -rl MARKER-server-token /etc /var/lib/kubemesh || true") == ""


def test_registries_arrive_with_their_ca_and_the_password_as_typed(lab):
    config = yaml.safe_load(lab.sh("agent2", "cat /etc/rancher/rke2/registries.yaml"))["configs"]["registry.arpa:5000"]
    assert config["auth"]["password"] == "MARKER-{{ pass }}: #word"
    assert (
        lab.host("agent2").file(config["tls"]["ca_file"]).content_string
        == (lab.scenario / "registry-ca.crt").read_text()
    )


def test_a_second_run_changes_nothing_with_one_module_per_agent(lab):
    before = lab.disk_state(*HOSTS)
    run = lab.site("-vvv")
    assert not run.changed
    assert lab.disk_state(*HOSTS) == before
    assert run.executions == {"agent1": 1, "agent2": 1, "server1": 2}
    assert not re.search(r"WARNING\]", run.output)


def test_check_mode_shows_the_plan_and_the_diff_and_writes_nothing(lab):
    """Fault 18, on a running cluster."""
    before, started = lab.disk_state(*HOSTS), lab.started(*HOSTS)
    run = lab.site("--check", "--diff", variables={"rke2_agent_config": {"kubelet-arg": ["max-pods=50"]}})
    assert "agent1, agent2: drain, restart (changed kubelet-arg)" in run
    assert "+- max-pods=50" in run
    assert {"agent1", "agent2"} <= run.changed
    assert (lab.disk_state(*HOSTS), lab.started(*HOSTS)) == (before, started)


def test_labels_and_taints_change_with_no_restart_and_other_labels_stay(lab):
    """Faults 21 and 22."""
    assert lab.nodes()["agent2"]["metadata"]["labels"]["node-role.kubernetes.io/worker"] == "true"
    assert "node-label" not in lab.config("agent2")
    lab.kubectl("label node agent2 theirs=kept")
    lab.kubectl("taint node agent2 theirs=kept:PreferNoSchedule")
    started = lab.started(*HOSTS)

    wanted = {
        "rke2_node_labels": {"node-role.kubernetes.io/worker": "true"},
        "rke2_node_taints": ["gpu=true:NoSchedule"],
    }
    lab.site(hosts={"agent2": wanted})
    node = lab.nodes()["agent2"]
    assert "rack" not in node["metadata"]["labels"]
    assert node["metadata"]["labels"]["theirs"] == "kept"
    assert {taint["key"] for taint in node["spec"]["taints"]} == {"theirs", "gpu"}

    lab.site()
    assert [taint["key"] for taint in lab.nodes()["agent2"]["spec"]["taints"]] == ["theirs"]
    assert lab.started(*HOSTS) == started


@pytest.mark.long
def test_chart_values_reach_cilium_and_manifests_are_applied_as_typed(lab):
    note = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "note", "namespace": "default"}}
    note["data"] = {"text": "on: $(id) '0640'", "flag": "no"}
    variables = {
        "rke2_chart_values": {"rke2-cilium": {"k8sClientRateLimit": {"qps": 77}}},
        "rke2_manifests": [{"name": "note", "content": note}],
    }
    lab.site(variables=variables)
    assert lab.get("-n kube-system configmap cilium-config")["data"]["k8s-client-qps"] == "77"
    assert lab.get("configmap note")["data"] == note["data"]

    assert "Its objects stay" in lab.site()
    assert lab.get("-n kube-system configmap cilium-config")["data"]["k8s-client-qps"] == "50"
    assert lab.get("configmap note")["data"] == note["data"]


def test_another_clusters_kubeconfig_is_never_overwritten(lab):
    other = lab.scratch / "other.yaml"
    cluster = {"server": "https://203.0.113.9:6443", "certificate-authority-data": "b3RoZXI="}
    text = json.dumps({"kind": "Config", "clusters": [{"name": "kubemesh", "cluster": cluster}]})
    other.write_text(text)
    assert "holds another cluster" in lab.site("-e", f"rke2_kubeconfig_path={other}", ok=False)
    assert other.read_text() == text


@pytest.mark.long
def test_bootstrap_tokens_are_created_and_deleted_idempotently(lab):
    options = {"kind": "bootstrap", "id": "rack07", "ttl": "2h"}
    assert lab.module("server1", "rke2_token", "--check", **options)["changed"]
    assert "rack07" not in lab.sh("server1", "rke2 token list")
    first, second = (lab.module("server1", "rke2_token", **options) for _ in range(2))
    assert (first["changed"], second["changed"], second["token"]) == (True, False, first["token"])
    assert "rack07" in lab.sh("server1", "rke2 token list")
    bearer = f"-H 'Authorization: Bearer {first['token'].partition('::')[2]}'"
    assert lab.sh("agent2", f"curl -sk {bearer} https://198.18.0.11:9345/v1-rke2/readyz") == "ok"
    assert [lab.module("server1", "rke2_token", state="absent", **options)["changed"] for _ in range(2)] == [
        True,
        False,
    ]


@pytest.mark.stand_in
def test_verify_names_a_failing_cilium_agent_and_changes_nothing(lab):
    assert not lab.play("verify").changed
    lab.sh("agent2", "cat > /run/cilium/lab-status.json", '{"kubernetes": {"state": "Failure", "msg": "no API"}}')
    try:
        run = lab.play("verify", "-e", "rke2_timeout=2", ok=False)
    finally:
        lab.sh("agent2", "rm /run/cilium/lab-status.json")
    assert (run.failed, run.changed) == ({"agent2"}, set())
    (problem,) = (line for line in run.summary if line.startswith("- "))
    assert problem.startswith("- agent2: Cilium: kubernetes: no API")  # the pod's warning events may follow
    assert (run.output.count("no API"), "Origin:" in run) == (1, False)


def test_an_unreachable_agent_blocks_nothing_and_fails_the_run_at_the_end(lab):
    lab.control("stop", "agent2")
    try:
        run = lab.site(hosts={"agent1": {"rke2_node_labels": {"still": "done"}}}, ok=False)
    finally:
        lab.control("start", "agent2")
    assert (run.unreachable, run.failed) == ({"agent2"}, set())
    assert ("ok: [agent2" in run, run.output.count(" ssh:")) == (False, 1)
    assert run.summary[-1].startswith("The run failed. There are problems with agent2.")
    assert re.search(r"agent2 .* UNREACHABLE", run.output)
    assert "censored" not in run
    assert lab.nodes()["gb10"]["metadata"]["labels"]["still"] == "done"


def test_a_reboot_leaves_no_restart_pending_and_the_run_says_so_in_30_lines(lab):
    eventually(lambda: lab.host("agent2").run("systemctl is-active rke2-agent").rc == 0)
    started = lab.started(*HOSTS)
    lab.site()
    assert lab.started(*HOSTS) == started
    run = lab.site()
    assert "Nodes: Nothing to change." in run.summary
    assert len(run.lines) <= 30


@pytest.mark.long
def test_an_install_prints_at_most_100_lines_and_ends_with_the_summary(lab):
    for name in HOSTS:
        lab.control("wipe", name)
    (STATE / "kubeconfig").unlink()
    run = lab.site()
    assert len(run.lines) <= 100
    assert run.summary[0] == "Nodes: Changed, as the plan above says."
    assert run.summary[-1].startswith("Next, try  kubectl")
