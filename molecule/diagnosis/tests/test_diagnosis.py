import base64
import tarfile
from contextlib import contextmanager

import pytest
from lab_driver import DATA, eventually, pod
from own_charts import helm_chart

HOSTS = ("server1", "agent1", "agent2")
TLS = f"{DATA}/server/tls/etcd"
ETCDCTL = f"/usr/lib/lab/bin/etcdctl --cacert {TLS}/server-ca.crt --cert {TLS}/client.crt --key {TLS}/client.key"
ETCDCTL += " --endpoints https://127.0.0.1:2379"


@pytest.fixture(scope="module", autouse=True)
def _cluster(lab):
    """With secrets wherever a careless program might leave them."""
    lab.site()
    lab.kubectl("create secret generic app --from-literal=word=MARKER-of-a-secret")
    leaky = pod("leaky", "agent1")
    leaky["spec"]["containers"][0].update(command=["absent"], env=[{"name": "KEY", "value": "MARKER-of-a-pod"}])
    leaky["metadata"]["annotations"] = {"note": "MARKER-of-an-annotation"}
    lab.apply(leaky)
    encoded = base64.b64encode(b"MARKER-of-the-registry").decode()
    leaks = f"tried MARKER-of-the-token, x-MARKER-of-the-registry-x, {encoded} and MARKER-of-the-proxy"
    for name in HOSTS:
        lab.sh(name, f"cat >> {DATA}/agent/containerd/containerd.log", f"\n{leaks}\npassword=MARKER-unknown\n")


def diagnose(lab, *args):
    """The findings, and the bundle's files. No marker is in either."""
    folder = lab.scratch / "bundles"
    run = lab.play("diagnose", *args, variables={"rke2_diagnose_dir": str(folder)})
    (path,) = folder.iterdir()
    with tarfile.open(path) as archive:
        files = {entry.name.partition("/")[2]: archive.extractfile(entry).read().decode() for entry in archive}
    assert path.stat().st_mode & 0o777 == 0o600
    path.unlink()
    for name, text in {**files, "the output": run.output}.items():
        assert not [line for line in text.splitlines() if "MARKER" in line or "TUFSS0VS" in line], name
    assert not run.changed
    return [line[2:] for line in files["summary.txt"].splitlines() if line.startswith("- ")], files


@contextmanager
def fault(lab, host, plant, mend):
    lab.sh(host, plant)
    try:
        yield
    finally:
        lab.sh(host, mend)


def the_cause(lab, *args):
    (found,) = diagnose(lab, *args)[0]
    return found


def test_a_healthy_cluster_has_no_finding_and_a_full_bundle(lab):
    before = lab.disk_state(*HOSTS)
    log = f"{DATA}/agent/logs/kubelet.log"
    with fault(lab, "agent1", f"echo 'read MARKER-of-a-secret' >> {log}", f"sed -i /of-a-secret/d {log}"):
        found, files = diagnose(lab, "-vvv")
    assert found == []
    assert "leaky" in files["cluster/pods.txt"]
    assert "rke2 is up and running" in files["hosts/server1/rke2-server.log"]
    assert "tried <secret>, x-<secret>-x, <secret> and <secret>" in files["hosts/agent1/containerd.log"]
    assert "GTX 1080" in files["hosts/agent2/state.yaml"]
    assert lab.disk_state(*HOSTS) == before


def test_cilium_failing_on_one_node(lab):
    status = "/run/cilium/lab-status.json"
    plant = f"""echo '{{"kubernetes": {{"state": "Failure", "msg": "planted"}}}}' > {status}"""
    with fault(lab, "agent1", plant, f"rm {status}"):
        assert the_cause(lab, "--limit=agent1").startswith("agent1: Cilium: kubernetes: planted")


def test_a_full_disk(lab):
    plant = "mount -t tmpfs -o size=1m log /var/log; fallocate -l 1m /var/log/x"
    with fault(lab, "agent1", plant, "umount --lazy /var/log"):
        assert the_cause(lab).startswith("agent1: the disk of /var/log is nearly full")


def test_an_expired_certificate(lab):
    path = f"{DATA}/agent/client-kube-proxy.crt"
    dates = "-not_before 20200101000000Z -not_after 20200202000000Z"
    make = f"openssl req -x509 -newkey ed25519 -nodes -keyout /dev/null -subj /CN=x {dates}"
    plant = f"cp -p {path} /root/kept; {make} -out {path}"
    with fault(lab, "agent1", plant, f"cp -p /root/kept {path}"):
        assert the_cause(lab).startswith(f"agent1: {path} expired on 2020-02-02. Renew it with")


def test_a_firewall_between_an_agent_and_its_server(lab):
    rule = "OUTPUT -p tcp --dport 9345 -j DROP"
    with fault(lab, "agent1", f"iptables -I {rule}", f"iptables -D {rule}"):
        assert the_cause(lab).startswith("agent1: it cannot reach 198.18.0.11 port 9345")


def test_a_damaged_config(lab):
    path = "/etc/rancher/rke2/config.yaml.d/60-mine.yaml"
    for host in ("server1", "agent1"):
        with fault(lab, host, f"echo 'debug: [' > {path}", f"rm {path}"):
            assert the_cause(lab).startswith(f"{host}: RKE2 cannot start with its config: {path}")


def test_a_gpu_driver_that_was_updated_under_its_module(lab):
    path = "/usr/lib/nvidia/libnvidia-ml.version"
    with fault(lab, "agent2", f"cp {path} /root/kept; echo 550.999 > {path}", f"cp /root/kept {path}"):
        assert the_cause(lab).startswith("agent2: GPUs: the driver's libraries were changed")


def test_a_chart_that_cannot_install(lab):
    lab.apply(helm_chart("broken", {"apiVersion": "example.org/v1", "kind": "Absent", "metadata": {"name": "x"}}))
    eventually(lambda: "Error" in lab.kubectl("-n kube-system logs job/helm-install-broken 2>&1 || true"))
    found = the_cause(lab)
    assert found.startswith("the chart broken:")
    assert 'no matches for kind "Absent"' in found
    lab.kubectl("-n kube-system delete helmchart broken")


def test_a_stopped_service_which_verify_names_first_too(lab):
    with fault(lab, "agent1", "systemctl stop rke2-agent", "systemctl start rke2-agent"):
        assert "agent1: rke2-agent is inactive" in lab.play("verify", ok=False)
        eventually(lambda: "agent1" not in lab.ready_nodes(), 90)
        assert the_cause(lab).startswith("agent1: (NotReady) rke2-agent is inactive")


def test_a_host_that_is_off(lab):
    eventually(lambda: "agent1" in lab.ready_nodes())
    lab.control("stop", "agent1")
    assert diagnose(lab)[0][0].startswith("agent1: it cannot be reached")
    lab.control("start", "agent1")


def test_an_api_that_is_down_leaves_the_hosts_to_look_at(lab):
    with fault(lab, "server1", "rke2-killall.sh", "systemctl start rke2-server"):
        found, files = diagnose(lab)
    assert found[0].startswith("The API answers on no server")
    assert found[1].startswith("server1: rke2-server is inactive")
    assert "hosts/agent2/kubelet.log" in files


def test_etcd_at_its_quota(lab):
    lab.sh("server1", f"while head -c 1000000 /dev/zero | {ETCDCTL} put filler; do :; done")
    assert any(line.startswith("server1: etcd is at its quota") for line in diagnose(lab)[0])
