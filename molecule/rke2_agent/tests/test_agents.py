import pytest
import yaml
from lab_driver import STATE, eventually, pod

AGENTS = ("agent1", "agent2", "agent3")


def max_pods(count):
    return {"rke2_agent_config": {"kubelet-arg": [f"max-pods={count}"]}}


def test_the_role_joined_only_the_plays_agents(lab):
    assert lab.ready_nodes() == {"server1", "agent1", "agent2"}
    assert not lab.host("agent3").file("/etc/rancher").exists


@pytest.mark.stand_in
def test_a_damaged_download_is_refused_and_nothing_is_installed(lab):
    damaged = STATE / "mirror/releases/download/v1.35.7+rke2r1/rke2.linux-amd64.tar.gz"
    damaged.parent.mkdir(parents=True, exist_ok=True)
    damaged.write_text("not the release")
    try:
        run = lab.site("--limit=agent3", ok=False)
    finally:
        damaged.unlink()
    assert "checksum" in run.output.partition("fatal: [agent3]")[2].partition("TASK")[0]
    assert any(line.startswith('- agent3: the task "Download RKE2') for line in run.summary)
    assert not lab.host("agent3").file("/usr/local/bin/rke2").exists


def test_a_node_that_cannot_reach_the_servers_is_refused(lab):
    lab.sh("agent3", "ip route add unreachable 198.18.0.11/32")
    try:
        assert "cannot reach 198.18.0.11 port 9345" in lab.site("--limit=agent3", ok=False)
    finally:
        lab.sh("agent3", "ip route del unreachable 198.18.0.11/32")
    assert not lab.host("agent3").file("/etc/rancher").exists


def test_a_new_agent_joins_under_limit_from_the_right_address_and_nothing_else_changes(lab):
    """Faults 4 and 23: its default route is on a second NIC, and its first carries a floating address."""
    lab.control("add-nic", "agent3")
    lab.sh("agent3", "ip address add 198.18.0.249/32 dev eth0; ip address add 198.18.0.248/24 dev eth0")
    others = ("server1", "agent1", "agent2")
    before = lab.disk_state(*others), lab.started(*others)
    assert lab.site("--limit=agent3").changed == {"agent3"}
    assert lab.config("agent3")["node-ip"] == "198.18.0.53"
    assert {"type": "InternalIP", "address": "198.18.0.53"} in lab.nodes()["agent3"]["status"]["addresses"]
    assert (lab.disk_state(*others), lab.started(*others)) == before


def test_an_agent_moved_to_the_servers_is_refused(lab):
    """Fault 5."""
    moved = lab.inventory_with(rke2_servers=["server1", "agent1"], rke2_agents=["agent2", "agent3"])
    assert "agent1: it is listed as server but set up as an RKE2 agent" in lab.site(inventory=moved, ok=False)


def test_no_agent_gets_ahead_of_the_servers(lab):
    """Fault 9."""
    assert "Servers go first" in lab.site("--limit=agent1", "-e", "rke2_version=v1.36.3+rke2r1", ok=False)


def test_a_failed_drain_names_the_pods_and_restarts_nothing(lab):
    """Fault 11."""
    bare, guarded = pod("bare", "agent1"), pod("guarded", "agent2")
    selector = {"matchLabels": guarded["metadata"]["labels"]}
    metadata = {"name": "guarded", "namespace": "default"}
    template = {"metadata": {"labels": guarded["metadata"]["labels"]}, "spec": guarded["spec"]}
    lab.apply(
        bare,
        {
            "apiVersion": "apps/v1",
            "kind": "Deployment",
            "metadata": metadata,
            "spec": {"selector": selector, "template": template},
        },
        {
            "apiVersion": "policy/v1",
            "kind": "PodDisruptionBudget",
            "metadata": metadata,
            "spec": {"selector": selector, "minAvailable": 1},
        },
    )
    lab.kubectl("rollout status deployment/guarded --timeout=90s")
    before = lab.started(*AGENTS)
    run = lab.site("-e", "rke2_timeout=8 rke2_batch_size=2", variables=max_pods(60), ok=False)
    assert "no controller would recreate default/bare" in run
    assert "still there: default/guarded-" in run
    assert "disruption budget" in run
    assert lab.started(*AGENTS) == before
    assert not any(node["spec"].get("unschedulable") for node in lab.nodes().values())
    lab.kubectl("delete pod/bare pdb/guarded")


def test_a_deferred_restart_stays_pending_and_is_reported(lab):
    before = lab.started(*AGENTS)
    run = lab.site("-e", "rke2_allow_restart=false", variables=max_pods(60))
    assert "A restart is pending on agent1, agent2, agent3" in run
    assert "a restart is pending: changed kubelet-arg" in lab.play("verify")
    assert lab.config("agent1")["kubelet-arg"] == ["max-pods=60"]
    assert lab.started(*AGENTS) == before


def test_the_next_run_restarts_in_batches_with_hooks_and_keeps_a_foreign_cordon(lab):
    """Faults 10 and 13: the files are already on disk, and only the running processes are old."""
    hooks = {}
    for moment in ("before", "after"):
        hooks[f"rke2_{moment}_restart_tasks"] = str(lab.scratch / f"{moment}.yml")
        note = f"systemctl show rke2-agent -p ExecMainStartTimestampMonotonic --value > /root/{moment}"
        (lab.scratch / f"{moment}.yml").write_text(yaml.safe_dump([{"shell": note}]))
    lab.kubectl("cordon agent3")
    before, evicted = lab.started(*AGENTS), lab.kubectl("get pods -o name")

    run = lab.site("-e", "rke2_batch_size=2", variables={**max_pods(60), **hooks})
    after, nodes = lab.started(*AGENTS), lab.nodes()
    assert "Order: agent1, agent2 > agent3" in run
    assert after["agent3"][0] > max(after["agent1"][1], after["agent2"][1])
    assert lab.sh("agent1", "cat /root/before /root/after").split() == [
        str(before["agent1"][0]),
        str(after["agent1"][0]),
    ]
    assert [name for name, node in nodes.items() if node["spec"].get("unschedulable")] == ["agent3"]
    assert evicted not in lab.kubectl("get pods -o name")
    eventually(lambda: {lab.nodes()[name]["status"]["capacity"]["pods"] for name in AGENTS} == {"60"})


@pytest.mark.long
def test_a_task_of_the_users_that_fails_and_has_no_name_stops_the_restarts(lab):
    (hook := lab.scratch / "failing.yml").write_text(yaml.safe_dump([{"command": "false"}]))
    before = lab.started(*AGENTS)
    run = lab.site(variables={**max_pods(70), "rke2_before_restart_tasks": str(hook)}, ok=False)
    assert '- agent1: the task "command" failed, with the error above' in run.summary
    assert (run.failed, lab.started(*AGENTS)) == ({"agent1"}, before)


def test_a_reinstalled_agent_is_diagnosed_at_once(lab):
    """Fault 6."""
    lab.control("wipe", "agent2")
    run = lab.site(variables=max_pods(60), ok=False)
    assert "lacks its node password" in run
    assert "rke2_remove_node=agent2" in run
    assert not lab.host("agent2").file("/etc/rancher").exists
