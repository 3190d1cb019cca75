"""Kill ansible-playbook in an install, a reconfiguration and an upgrade. The next run must finish each."""

import os
import random
import time

import pytest
from disturbances import Background

SERVERS = ("server1", "server2", "server3")
HOSTS = (*SERVERS, "agent1")
OLD, NEW = "v1.33.9+rke2r1", "v1.34.9+rke2r1"
SEED = int(os.environ.get("KUBEMESH_CHAOS_SEED", "1"))
ROUNDS = int(os.environ.get("KUBEMESH_CHAOS_ROUNDS", "1"))

# Tasks during which a run may die, with how often each comes up and the longest delay into it, in seconds.
INSTALL = [
    ("Download RKE2 and prepare the kernel", 1, 1),
    ("Install RKE2]", 4, 1),
    ("Start RKE2]", 1, 4),
    ("Start RKE2]", 3, 6),
]
ROLL = [
    ("Drain the node]", 4, 2),
    ("Restart RKE2]", 3, 1),
    ("Restart RKE2]", 4, 5),
    ("Wait until the node is Ready", 4, 1),
]
UPGRADE = [("Install RKE2]", 4, 1), *ROLL[1:]]


def kill_during(lab, moments, rng, variables):
    task, times, longest = rng.choice(moments)
    occurrence, delay = rng.randint(1, times), rng.uniform(0, longest)
    print(f"KILL {delay:.1f} s into occurrence {occurrence} of {task!r}")
    run = Background(lab, "site.yml", variables).reach(task, occurrence)
    time.sleep(delay)
    run.kill()


def assert_one_cluster(lab, version, max_pods):
    assert len({lab.cluster_id(name) for name in SERVERS}) == 1
    assert lab.etcd_members() == list(SERVERS)
    assert lab.ready_nodes() == set(HOSTS)
    for node in lab.nodes().values():
        assert not node["spec"].get("unschedulable")
        assert (node["status"]["nodeInfo"]["kubeletVersion"], node["status"]["capacity"]["pods"]) == (
            version,
            str(max_pods),
        )
    assert "kubemesh-roll" not in lab.kubectl("-n kube-system get leases")


@pytest.mark.parametrize("number", range(ROUNDS), ids="round{}".format)
def test_the_next_run_always_converges_to_one_cluster(lab, number):
    rng = random.Random(f"{SEED}/{number}")
    if number:
        lab.control("up", "--servers", "3", "--agents", "1")
    clusters = set()
    for moments, version, max_pods in ((INSTALL, OLD, 50), (ROLL, OLD, 60), (UPGRADE, NEW, 60)):
        arguments = {"kubelet-arg": [f"max-pods={max_pods}"]}
        variables = {"rke2_version": version, "rke2_server_config": arguments, "rke2_agent_config": arguments}
        kill_during(lab, moments, rng, variables)
        lab.site(variables=variables)
        assert_one_cluster(lab, version, max_pods)
        clusters.add(lab.cluster_id())
    assert len(clusters) == 1
    assert not lab.site(variables=variables).changed
