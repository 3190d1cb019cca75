import itertools
import json
import time

import pytest
from lab_driver import DATA, eventually

SERVERS = ("server1", "server2", "server3")
CHANGE = {"rke2_server_config": {"etcd-snapshot-retention": 7}}


def role(lab, *args, **options):
    return lab.play(lab.scenario / "converge.yml", *args, **options)


def test_three_servers_form_one_etcd_cluster(lab):
    assert [lab.etcd_members(name) for name in SERVERS] == [list(SERVERS)] * 3
    assert len({lab.cluster_id(name) for name in SERVERS}) == 1
    assert lab.ready_nodes() == set(SERVERS)


def test_reordering_the_inventory_changes_nothing(lab):
    assert not lab.site(inventory=lab.inventory_with(rke2_servers=reversed(SERVERS))).changed


def test_what_cannot_be_changed_is_refused_at_once_and_before_any_change(lab):
    """Faults 12 and 16, and a fixed setting."""
    before = lab.disk_state(*SERVERS)
    variables = {
        "rke2_version": "v1.33.4+rke2r1",
        "rke2_token": "edited",
        "rke2_server_config": {"cluster-domain": "x"},
    }
    run = lab.site(variables=variables, ok=False)
    assert "Data is not migrated back" in run
    assert "rotate_token.yml" in run
    assert '"cluster-domain" would change from "cluster.local" to "x"' in run
    assert lab.disk_state(*SERVERS) == before


def test_a_shared_change_under_limit_is_refused(lab):
    """Fault 24."""
    values = {"rke2_chart_values": {"rke2-cilium": {"debug": {"enabled": True}}}}
    assert "this run cannot change server2, server3" in lab.site("--limit=server1", variables=values, ok=False)
    assert len({lab.sh(name, f"cat {DATA}/server/manifests/rke2-cilium-config.yaml") for name in SERVERS}) == 1


def test_a_held_lease_stops_a_second_run(lab):
    now = time.strftime("%Y-%m-%dT%H:%M:%S.000000Z", time.gmtime())
    lease = {"apiVersion": "coordination.k8s.io/v1", "kind": "Lease"}
    lease["metadata"] = {"name": "kubemesh-roll", "namespace": "kube-system"}
    lease["spec"] = {"holderIdentity": "awx@elsewhere", "leaseDurationSeconds": 900, "renewTime": now}
    lab.apply(lease)
    assert "awx@elsewhere holds the Lease" in lab.site(variables=CHANGE, ok=False)
    assert "etcd-snapshot-retention" not in lab.config("server1")


def test_one_setting_restarts_one_server_at_a_time_after_a_snapshot(lab):
    """Fault 7, through the role without serial. It also takes over the Lease that the last test left."""
    before = lab.started(*SERVERS)
    role(lab, "-e", "rke2_break_lease=true", variables=CHANGE)
    after = lab.started(*SERVERS)
    assert all(after[name] != before[name] for name in SERVERS)
    assert all(ready < next_start for (_, ready), (next_start, _) in itertools.pairwise(sorted(after.values())))
    assert "kubemesh-before-change" in lab.sh("server1", f"ls {DATA}/server/db/snapshots")
    assert not any(node["spec"].get("unschedulable") for node in lab.nodes().values())
    assert "kubemesh-roll" not in lab.kubectl("-n kube-system get leases")


def test_a_server_that_does_not_come_back_gets_its_config_back_and_stops_the_roll(lab):
    """Fault 8, first half."""
    before = lab.started("server2", "server3")
    broken = {"rke2_server_config": {**CHANGE["rke2_server_config"], "kubelet-arg": ["no-such-flag=1"]}}
    run = lab.site(variables=broken, ok=False)
    assert (run.output.count("unknown flag: --no-such-flag"), "Origin:" in run) == (1, False)
    assert '- server1: the task "Restart RKE2" failed, with the error above' in run.summary
    assert "Its previous configuration is back, and the node is up with it" in run
    assert "Not started or restarted: server2, server3" in run
    assert not any("kubelet-arg" in lab.config(name) for name in SERVERS)
    assert lab.started("server2", "server3") == before
    assert lab.ready_nodes() == set(SERVERS)


def test_with_a_server_down_quorum_is_not_risked_and_it_is_repaired_first(lab):
    """Fault 8, second half."""
    lab.sh("server3", "rke2-killall.sh")
    before = lab.started("server1", "server2")
    assert "could cost etcd its quorum" in lab.site("--limit=server1,server2", ok=False)
    assert lab.started("server1", "server2") == before

    lab.site("--limit=server1,server3", "-e", "rke2_drain=false")
    after = lab.started(*SERVERS)
    assert before["server1"][1] < after["server3"][1] < after["server1"][0]


@pytest.mark.long
def test_a_blank_first_server_never_founds_a_second_cluster(lab):
    """Faults 1 and 2."""
    cluster = lab.cluster_id()
    lab.control("wipe", "server1")
    run = lab.site("--limit=server1", ok=False)
    assert 'etcd still counts it as the member "server1-' in run
    assert "remove_node.yml -i <inventory> -e rke2_remove_node=server1" in run

    lab.kubectl("delete node server1", on="server2")
    eventually(lambda: lab.etcd_members("server2") == ["server2", "server3"], 120)
    for name in ("server2", "server3"):
        lab.control("stop", name)
    assert "A new cluster is created only when every server was seen" in lab.site(ok=False)
    assert not lab.host("server1").file("/etc/rancher").exists

    for name in ("server2", "server3"):
        lab.control("start", name)
    for name in ("server2", "server3"):
        eventually(lambda name=name: lab.host(name).run("systemctl is-active rke2-server").rc == 0, 120)
    # The inventory has moved on meanwhile, and the joining server must take what the others have.
    moved_on = {"rke2_chart_values": {"rke2-cilium": {"debug": {"enabled": True}}}}
    lab.site("--limit=server1", variables={**moved_on, "rke2_server_config": {"disable": ["rke2-metrics-server"]}})
    assert lab.cluster_id("server1") == cluster
    assert lab.etcd_members() == list(SERVERS)
    assert "disable" not in lab.config("server1")
    manifests = {name: lab.sh(name, f"cat {DATA}/server/manifests/rke2-cilium-config.yaml") for name in SERVERS}
    assert len(set(manifests.values())) == 1, json.dumps(manifests)
