import json
import subprocess

import pytest
import updates
from disturbances import Background, Writer
from lab_driver import DATA, LAB, eventually
from slurm_driver import deployment

SERVERS = ("server1", "server2", "server3")
HOSTS = (*SERVERS, "agent1")


@pytest.fixture(scope="module", autouse=True)
def _cluster(lab):
    for name in HOSTS:
        updates.offer(lab, name, "tool", "1", install=True)
    lab.site()


def cordoned(lab, on="server1"):
    return {name for name, node in lab.nodes(on).items() if node["spec"].get("unschedulable")}


def rebooted(lab, before):
    return {name for name, boot in lab.boot_ids(*before).items() if boot != before[name]}


def test_with_no_update_nothing_changes(lab):
    assert not lab.play("patch").changed


def test_check_mode_lists_the_updates_and_installs_none(lab):
    for name in HOSTS:
        updates.offer_kernel(lab, name, "99.1")
    lists = lab.sh("agent1", "find /var/lib/apt -type f -printf '%C@ %p\\n'")
    assert "update 2 packages: linux-image-99.1, linux-image-lab" in lab.play("patch", "--check")
    assert lab.sh("agent1", "find /var/lib/apt -type f -printf '%C@ %p\\n'") == lists
    assert updates.version(lab, "agent1", "linux-image-lab") == "0"


def test_every_node_is_patched_and_rebooted_in_turn_and_no_acknowledged_write_is_lost(lab):
    hook = lab.scratch / "drained.yml"
    look = f"{DATA}/bin/kubectl --kubeconfig {DATA}/agent/kubelet.kubeconfig get node $(hostname) > /root/seen"
    hook.write_text(json.dumps([{"shell": look}]))
    writer, before = Writer(lab, pause=0.1), lab.boot_ids(*HOSTS)
    writer.start()

    run = lab.play("patch", variables={"rke2_while_drained_tasks": str(hook)})

    assert rebooted(lab, before) == set(HOSTS)
    assert run.output.count("patched, rebooted") == len(HOSTS)
    acknowledged, started = writer.acknowledged(), lab.started(*HOSTS)
    print(f"{len(acknowledged)} acknowledged writes")
    for name in SERVERS:
        assert set(acknowledged) <= {item["metadata"]["name"] for item in lab.get("configmaps", name)["items"]}
        # The others kept the quorum, and took writes, while this one was starting.
        assert any(started[name][0] < float(moment) * 1e6 < started[name][1] for moment in acknowledged.values())
    for name in HOSTS:
        assert updates.version(lab, name, "linux-image-lab") == "99.1"
        assert "SchedulingDisabled" in lab.sh(name, "cat /root/seen")
    assert (lab.ready_nodes(), cordoned(lab)) == (set(HOSTS), set())
    assert not lab.play("patch").changed


def test_an_update_that_needs_no_reboot_gets_none_and_a_held_package_stays(lab):
    for name in ("server2", "agent1"):
        updates.offer(lab, name, "tool", "2")
    lab.sh("server2", "apt-mark hold tool")
    before, started = lab.boot_ids(*HOSTS), lab.started(*SERVERS)
    lab.play("patch")
    assert [updates.version(lab, name, "tool") for name in ("server2", "agent1")] == ["1", "2"]
    assert (rebooted(lab, before), lab.started(*SERVERS)) == (set(), started)


def test_a_run_that_is_killed_before_a_reboot_is_finished_by_the_next(lab):
    updates.offer_kernel(lab, "server2", "99.2")
    before = lab.boot_ids(*HOSTS)
    Background(lab, "patch", {}).reach("Check whether the host needs a reboot").kill()
    assert (cordoned(lab), rebooted(lab, before)) == ({"server2"}, set())
    assert "reboot: the kernel 99.2" in lab.play("patch")
    assert (cordoned(lab), rebooted(lab, before)) == (set(), {"server2"})


def test_a_repository_that_is_gone_is_named_before_anything_changes(lab):
    lab.sh("agent1", "echo 'deb http://198.18.0.2/gone trixie main' > /etc/apt/sources.list.d/gone.list")
    run = lab.play("patch", ok=False)
    lab.sh("agent1", "rm /etc/apt/sources.list.d/gone.list")
    assert "agent1: its updates cannot be listed" in run
    assert not run.changed


def test_nodes_in_maintenance_are_drained_and_may_be_off(lab):
    away = {name: {"rke2_maintenance": True} for name in ("server1", "agent1")}
    lab.apply(deployment("tenant", "agent1"))
    lab.kubectl("wait --for=condition=Available deployment/tenant")
    lab.site(hosts=away)
    assert cordoned(lab) == set(away)
    assert not [each for each in lab.get("pods")["items"] if each["spec"].get("nodeName")]
    for name in away:
        lab.control("stop", name)
    eventually(lambda: not lab.ready_nodes("server2") & set(away), 90)

    assert lab.site(hosts=away).output.count(" maintenance ") >= 2
    assert not lab.site(hosts=away).changed
    lab.play("verify", hosts=away)
    assert "Nothing is wrong" in lab.play("diagnose", "--check", hosts=away)
    second = lab.site(hosts={**away, "server2": {"rke2_maintenance": True}}, ok=False)
    assert "etcd would lose its quorum" in second
    assert "in maintenance" in lab.play("patch", "-e", "rke2_patch_reboot=always", hosts=away, ok=False)

    for name in away:
        lab.control("start", name)
    assert lab.site().output.count("back in service") == 2
    assert (lab.ready_nodes(), cordoned(lab)) == (set(HOSTS), set())


def test_a_node_manager_lists_labels_and_cordons_nodes_and_reads_no_secret(lab):
    path = lab.scratch / "mcp.yaml"
    client = {"rke2_client_name": "mcp", "rke2_client_role": "kubemesh-node-manager", "rke2_client_path": str(path)}
    lab.play("kubeconfig", variables=client)

    def may(*args):
        return not subprocess.run([LAB, "run", "kubectl", f"--kubeconfig={path}", *args], check=False).returncode

    assert may("get", "nodes")
    assert may("label", "node", "agent1", "by=mcp")
    assert may("cordon", "agent1")
    assert not may("get", "secrets", "--all-namespaces")
    assert not may("delete", "node", "agent1")


def test_a_cordon_that_somebody_else_set_outlasts_a_maintenance(lab):
    lab.site(hosts={"agent1": {"rke2_maintenance": True}})
    lab.site()
    assert cordoned(lab) == {"agent1"}
    lab.kubectl("uncordon agent1")


def stored_under(lab, secret):
    """The name of the key with which etcd's copy is encrypted."""
    tls = f"{DATA}/server/tls/etcd"
    client = f"/usr/lib/lab/bin/etcdctl --cacert {tls}/server-ca.crt --cert {tls}/client.crt --key {tls}/client.key"
    read = f"{client} --endpoints https://127.0.0.1:2379 get /registry/secrets/default/{secret}"
    return lab.sh("server1", f"{read} | grep -aoE 'aescbckey(-[0-9T:-]+Z)?'")


def keys(lab, name):
    config = json.loads(lab.sh(name, f"cat {DATA}/server/cred/encryption-config.json"))
    return config["resources"][0]["providers"][0]["aescbc"]["keys"]


def test_a_killed_key_rotation_is_finished_and_every_server_reads_every_secret(lab):
    lab.kubectl("create secret generic early --from-literal=word=kept")
    (old,) = keys(lab, "server1")
    assert stored_under(lab, "early") == old["name"]
    assert "add a new key" in lab.play("rotate_encryption_key", "--check")
    Background(lab, "rotate_encryption_key", {}).reach("Restart the other servers").kill()
    assert [len(keys(lab, name)) for name in SERVERS] == [2, 1, 1]

    run = lab.play("rotate_encryption_key", "-vvv")

    (new,) = keys(lab, "server1")
    assert "Finish the rotation that is under way" in run
    assert new["secret"] != old["secret"]
    assert new["secret"] not in run
    assert stored_under(lab, "early") == new["name"]
    for name in SERVERS:
        assert keys(lab, name) == [new]
        assert lab.get("secret early", name)["data"] == {"word": "a2VwdA=="}
        assert lab.get("secrets --all-namespaces", name)["items"]
    assert not lab.site().changed
