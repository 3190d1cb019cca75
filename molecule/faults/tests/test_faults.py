"""One cluster with a writing client goes through kills, power cuts and races. Only playbooks may mend it."""

import os
import random
import signal
import time

import pytest
from disturbances import Background, Writer
from lab_driver import DATA, eventually
from slurm_driver import deployment

SERVERS = ("server1", "server2", "server3")
HOSTS = (*SERVERS, "agent1")
SEED = int(os.environ.get("KUBEMESH_CHAOS_SEED", "1"))
SNAPSHOTS = f"{DATA}/server/db/daily backups #1"


class Trial:
    def __init__(self, lab):
        self.lab, self.rng, self.writer = lab, random.Random(SEED), None
        self.variables = {"rke2_server_config": {"etcd-snapshot-dir": SNAPSHOTS}, "rke2_agent_config": {}}

    def start(self, playbook, **more):
        return Background(self.lab, playbook, {**self.variables, **more})

    def play(self, playbook, **more):
        return self.lab.play(playbook, variables={**self.variables, **more})

    def kill(self, playbook, tasks, **more):
        task, delay = self.rng.choice(tasks), self.rng.uniform(0, 1.5)
        print(f"KILL {playbook} {delay:.1f} s into {task!r}")
        run = self.start(playbook, **more).reach(task)
        time.sleep(delay)
        run.kill()

    def change(self, role):
        config = self.variables[f"rke2_{role}_config"]
        config["kubelet-arg"] = ["max-pods=61" if config.get("kubelet-arg") == ["max-pods=60"] else "max-pods=60"]

    def cut_power(self, run, name):
        """The run ends with its table, blames that host alone, and lets go of the Lease."""
        self.lab.control("stop", name)
        ended, other = run.end(), next(server for server in SERVERS if server != name)
        assert (ended.rc != 0, "HOST  " in ended, f"{name}: the connection was lost" in ended) == (True, True, True)
        assert ended.failed == {name}
        assert "kubemesh-roll" not in self.lab.kubectl("-n kube-system get leases", other)
        assert not self.lab.nodes(other)["agent1"]["spec"].get("unschedulable")
        self.lab.control("start", name)
        self.play("site.yml")
        return ended

    def tokens(self):
        """Those that the servers run with, and those that they would restart with."""
        files = f"cat {DATA}/server/token; grep ^token: /etc/rancher/rke2/config.yaml.d/*credentials.yaml || true"
        return {
            line.rpartition(":")[2].strip(" '") for name in SERVERS for line in self.lab.sh(name, files).splitlines()
        }


def a_server_loses_power_while_another_restarts(trial):
    trial.change("server")
    run = trial.start("site.yml").reach("Keep this configuration")
    trial.cut_power(run, trial.rng.choice(SERVERS[1:]))


def the_server_that_does_the_api_work_loses_power(trial):
    trial.change("agent")
    run = trial.start("site.yml").reach(trial.rng.choice(["Drain the node]", "Restart RKE2]"]))
    trial.cut_power(run, "server1")


def two_rotations_race(trial):
    trial.variables.pop("rke2_token", None)
    before, slow = (
        trial.tokens(),
        trial.start("rotate_token").reach("Lock the cluster, and plan again").send(signal.SIGSTOP),
    )
    fast = trial.start("rotate_token").reach("Apply the inventory and check")
    refused = slow.send(signal.SIGCONT).end()
    assert (refused.rc != 0, "holds the Lease" in refused, refused.changed) == (True, True, set())
    assert fast.end().rc == 0
    assert trial.tokens() != before


def a_server_restarts_in_a_killed_rotation(trial):
    token = trial.variables["rke2_token"] = f"token-{trial.rng.random()}"
    trial.start("rotate_token").reach("Rotate the token in the cluster").kill()
    trial.lab.sh(trial.rng.choice(SERVERS), "systemctl restart --no-block rke2-server")
    trial.play("rotate_token")
    assert trial.tokens() == {token}


def a_rotation_is_killed(trial):
    token = trial.variables["rke2_token"] = f"token-{trial.rng.random()}"
    trial.kill("rotate_token", ["Back up the old token", "Rotate the token in the cluster", "Restart RKE2]"])
    trial.play("rotate_token")
    assert trial.tokens() == {token}


def a_removal_is_killed(trial):
    name = trial.rng.choice(SERVERS)
    removal = {"rke2_remove_node": name, "rke2_confirm": name}
    tasks = [
        "Drain the node]",
        "Stop RKE2 on the host",
        "Remove the etcd member and the Node",
        "Remove RKE2 from the host",
    ]
    trial.kill("remove_node", tasks, **removal)
    trial.play("remove_node", **removal)
    assert name not in trial.lab.etcd_members(next(server for server in SERVERS if server != name))
    trial.play("site.yml")


def a_restore_is_killed(trial):
    trial.writer.stop()  # what is written after the snapshot is meant to go
    server = trial.rng.choice(SERVERS)
    trial.play("snapshot", rke2_snapshot_name="good", rke2_snapshot_server=server)
    name = trial.lab.sh(server, f"cd '{SNAPSHOTS}'; ls good-* | tail -1")
    restore = {"rke2_confirm": "kubemesh", "rke2_restore_snapshot": name}
    tasks = [
        "Mark the servers",
        "Stop RKE2 and etcd",
        "Move the old etcd data",
        "Load the snapshot",
        "Mark the restore as loaded",
    ]
    trial.kill("restore", tasks, **restore)
    trial.play("restore", **restore)
    trial.writer.start()


def a_removal_meets_a_roll(trial):
    trial.change("agent")
    roll = trial.start("site.yml").reach("Drain the node]").send(signal.SIGSTOP)
    name = trial.rng.choice(SERVERS)
    refused = trial.start("remove_node", rke2_remove_node=name, rke2_confirm=name).end()
    assert (refused.rc != 0, "holds the Lease" in refused, refused.changed) == (True, True, set())
    assert roll.send(signal.SIGCONT).end().rc == 0


FAULTS = (
    the_server_that_does_the_api_work_loses_power,
    a_server_loses_power_while_another_restarts,
    a_removal_meets_a_roll,
    two_rotations_race,
    a_server_restarts_in_a_killed_rotation,
    a_removal_is_killed,
    a_restore_is_killed,
    a_rotation_is_killed,
)
ROUNDS = int(os.environ.get("KUBEMESH_FAULT_ROUNDS", len(FAULTS)))


@pytest.fixture(scope="module")
def trial(lab):
    return Trial(lab)


def test_of_two_first_installs_one_is_refused(lab, trial):
    slow = trial.start("site.yml").reach("Check that the servers can pull").send(signal.SIGSTOP)
    fast = trial.start("site.yml").reach("Install RKE2]")
    refused = slow.send(signal.SIGCONT).end()
    assert (refused.rc != 0, "another run is changing this cluster" in refused) == (True, True)
    assert fast.end().rc == 0
    trial.cluster, trial.writer = lab.cluster_id(), Writer(lab, pause=0.5)
    trial.writer.start()


@pytest.mark.parametrize("number", range(ROUNDS), ids=lambda n: f"{n}-{FAULTS[n % len(FAULTS)].__name__}")
def test_there_is_one_cluster_with_every_acknowledged_write_after(lab, trial, number):
    trial.rng = random.Random(f"{SEED}/{number}")
    FAULTS[number % len(FAULTS)](trial)
    assert {lab.cluster_id(name) for name in SERVERS} == {trial.cluster}
    assert (lab.etcd_members(), lab.ready_nodes(), len(trial.tokens())) == (list(SERVERS), set(HOSTS), 1)
    assert not any(node["spec"].get("unschedulable") for node in lab.nodes().values())
    assert "kubemesh-roll" not in lab.kubectl("-n kube-system get leases")
    assert set(trial.writer.acknowledged()) <= set(lab.kubectl("get configmaps --no-headers").split())


def test_a_server_that_loses_power_in_its_drain_is_named_as_lost(lab, trial):
    slow = deployment("slow", "server2")
    slow["spec"]["template"]["spec"]["terminationGracePeriodSeconds"] = 20
    lab.apply(slow)
    lab.kubectl("rollout status deployment/slow")
    trial.change("server")
    run = trial.start("site.yml", rke2_timeout=80).reach("Keep this configuration")
    eventually(lambda: lab.nodes()["server2"]["spec"].get("unschedulable"))
    lab.kubectl("delete deployment slow --wait=false")
    assert "The node is not Ready" in trial.cut_power(run, "server2")
    assert lab.ready_nodes() == set(HOSTS)


def test_a_reset_keeps_the_snapshots_of_a_folder_with_a_space_in_its_name(lab, trial):
    trial.writer.stop()
    assert "precious-server1-" in trial.play("snapshot", rke2_snapshot_name="precious")
    snapshots = lab.sh("server1", f"ls '{SNAPSHOTS}'").split()
    trial.play("reset", rke2_confirm="kubemesh")
    assert set(snapshots) <= set(lab.sh("server1", "ls /var/backups/kubemesh/snapshots").split())
