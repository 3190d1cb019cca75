import json

import pytest
from disturbances import Writer
from lab_driver import DATA

SERVERS = ("server1", "server2", "server3")
OLD, NEW = "v1.33.9+rke2r1", "v1.34.9+rke2r1"


def kubelets(lab):
    return {node["status"]["nodeInfo"]["kubeletVersion"] for node in lab.nodes().values()}


def test_without_a_version_the_cluster_stays_behind_the_channel(lab):
    lab.site("-e", f"rke2_version={OLD}")
    assert not lab.site().changed
    assert kubelets(lab) == {OLD}


def test_a_skipped_minor_is_refused(lab):
    """Fault 12."""
    assert "go to v1.34 first" in lab.site("-e", "rke2_version=v1.35.7+rke2r1", ok=False)


def test_an_upgrade_goes_servers_first_and_loses_no_acknowledged_write(lab):
    """Fault 9: the inventory lists the agent first."""
    writer = Writer(lab, pause=0.1)
    writer.start()

    lab.site("-e", f"rke2_version={NEW}", inventory=lab.inventory_with(rke2_agents=["agent1"], rke2_servers=SERVERS))

    writer.stop()
    acknowledged = writer.acknowledged()
    started = lab.started(*SERVERS, "agent1")
    print(f"{len(acknowledged)} acknowledged writes")
    for name in SERVERS:
        assert set(acknowledged) <= {item["metadata"]["name"] for item in lab.get("configmaps", name)["items"]}
        assert json.loads(lab.kubectl("get --raw /version", name))["minor"] == "34"
        # The others kept the quorum, and took writes, while this one was away.
        assert any(started[name][0] < float(moment) * 1e6 < started[name][1] for moment in acknowledged.values())
    assert started["agent1"][0] > max(started[name][1] for name in SERVERS)
    assert kubelets(lab) == {NEW}
    assert "kubemesh-before-change" in lab.sh("server1", f"ls {DATA}/server/db/snapshots")
    assert not lab.site().changed


@pytest.mark.stand_in
def test_a_binary_is_never_rolled_back(lab):
    lab.control("wipe", "agent1")
    lab.kubectl("delete node agent1")
    lab.sh(
        "agent1", f"curl -sS http://198.18.0.2/releases/download/{OLD}/rke2.linux-amd64.tar.gz | tar -xzC /usr/local"
    )
    config = {"server": "https://198.18.0.11:9345", "token": lab.sh("server1", f"cat {DATA}/server/agent-token")}
    lab.sh("agent1", "mkdir -p /etc/rancher/rke2; cat > /etc/rancher/rke2/config.yaml", json.dumps(config))
    lab.sh("agent1", "systemctl daemon-reload; timeout 90 systemctl enable --now rke2-agent")

    broken = {"rke2_version": NEW, "rke2_agent_config": {"kubelet-arg": ["no-such-flag=1"]}}
    assert "Nothing was rolled back" in lab.site(variables=broken, ok=False)
    assert NEW in lab.sh("agent1", "rke2 --version")
    lab.site(variables={"rke2_version": NEW})
    assert not lab.nodes()["agent1"]["spec"].get("unschedulable")
