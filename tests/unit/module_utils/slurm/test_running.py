"""The code that talks to a running Slurm, against a scripted one."""

import pytest
from slurm_planning import LOCK, node, workload

from ansible_collections.kubemesh.cluster.plugins.module_utils._base import _wait
from ansible_collections.kubemesh.cluster.plugins.module_utils._base._errors import KubemeshError
from ansible_collections.kubemesh.cluster.plugins.module_utils._base._process import Finished
from ansible_collections.kubemesh.cluster.plugins.module_utils._slurm import _diagnosis as _slurm_diagnosis
from ansible_collections.kubemesh.cluster.plugins.module_utils._slurm import _drain as _slurm_drain
from ansible_collections.kubemesh.cluster.plugins.module_utils._slurm import _lock as _slurm_lock
from ansible_collections.kubemesh.cluster.plugins.module_utils._slurm import _slurm
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._sunk.run import _repair as _slurm_repair


def pod(name, role, host):
    return {
        "metadata": {"name": name, "labels": {"app.kubernetes.io/name": role}},
        "spec": {"nodeName": host, "containers": [{"name": role}]},
        "status": {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]},
    }


class Peer:
    """Slurm's nodes n1 and n2 run on h1 and h2."""

    def __init__(self):
        self.nodes, self.jobs, self.down = {"n1": ["mixed", "none"], "n2": ["idle", "none"]}, {"n1": "7|ada"}, False

    def items(self, _path):
        return [pod("controller", "slurmctld", "s1"), pod("n1", "slurmd", "h1"), pod("n2", "slurmd", "h2")]

    def execute(self, pod, _container, argv, _timeout):
        fields = dict(word.lstrip("-").split("=", 1) for word in argv if "=" in word)
        if argv[0] == "sh":
            return Finished(0, str(int(pod["metadata"]["name"] in self.jobs)), "")
        if self.down:
            return Finished(1, "", "Unable to contact slurm controller")
        if argv[0] == "scancel":
            self.jobs = {name: job for name, job in self.jobs.items() if job.split("|")[0] not in argv}
        for name in fields["NodeName"].split(",") if argv[0] == "scontrol" else []:
            self.nodes[name] = ["draining", fields["Reason"]] if fields["State"] == "DRAIN" else ["idle", "none"]
        answers = {
            "sinfo": [f"{name}|{state}|(null)|cpu|{reason}" for name, (state, reason) in self.nodes.items()],
            "squeue": [
                f"{job}|{name}" for name, job in self.jobs.items() if name in fields.get("nodelist", "").split(",")
            ],
        }
        return Finished(0, "\n".join(answers.get(argv[0], [])), "")


class TestDrain:
    @pytest.fixture
    def peer(self, monkeypatch):
        monkeypatch.setattr(_wait.time, "sleep", lambda _: None)
        peer = Peer()
        peer.slurm = _slurm.Slurm(peer, {"namespace": "slurm"})
        return peer

    def test_only_the_hosts_own_node_is_drained_and_then_resumed(self, peer):
        assert _slurm_drain.drain(peer.slurm, ["h2"], "test", 0, kill=False) == ["n2"]
        assert peer.nodes == {"n1": ["mixed", "none"], "n2": ["draining", "kubemesh: test"]}
        assert _slurm_drain.resume(peer.slurm, ["h1"], 0) == []
        assert _slurm_drain.resume(peer.slurm, ["h2"], 0) == ["n2"]

    def test_a_job_that_outlasts_the_wait_is_named_and_goes_on(self, peer):
        with pytest.raises(KubemeshError, match=r"7 \(ada\).*sunk_kill_jobs"):
            _slurm_drain.drain(peer.slurm, None, "test", 0, kill=False)
        assert peer.jobs and [state for state, _ in peer.nodes.values()] == ["idle", "idle"]

    def test_it_is_cancelled_when_asked(self, peer):
        assert _slurm_drain.drain(peer.slurm, ["h1"], "test", 0, kill=True) == ["n1"]
        assert peer.jobs == {}

    def test_each_node_is_handed_over_once_as_it_falls_idle(self, peer):
        seen = []

        def when_idle(names):
            seen.append((names[:], dict(peer.jobs)))
            peer.jobs = {}

        peer.nodes["n1"][0], before = "mixed", peer.execute

        def execute(*arguments):
            done = before(*arguments)
            peer.nodes["n2"][0] = peer.nodes["n2"][0].replace("draining", "drained")
            return done

        peer.execute = execute
        _slurm_drain.drain(peer.slurm, None, "test", 60, kill=False, when_idle=when_idle)
        assert seen == [(["n2"], {"n1": "7|ada"}), (["n1"], {})]

    def test_somebody_elses_drain_is_never_lifted(self, peer):
        peer.nodes["n2"] = ["drained", "bad DIMM"]
        _slurm_drain.drain(peer.slurm, ["h2"], "test", 0, kill=False)
        _slurm_drain.resume(peer.slurm, None, 0)
        assert peer.nodes["n2"] == ["drained", "bad DIMM"]

    def test_with_the_controller_down_the_compute_pods_are_asked(self, peer):
        peer.down = True
        assert _slurm_drain.drain(peer.slurm, ["h2"], "test", 0, kill=False) == []
        with pytest.raises(KubemeshError, match="jobs may be running on n1"):
            _slurm_drain.drain(peer.slurm, ["h1"], "test", 0, kill=False)


@pytest.mark.parametrize(
    ("pod", "exposed"),
    [
        ({}, True),
        ({"tolerations": [LOCK]}, False),
        ({"tolerations": [{"operator": "Exists"}]}, False),
        ({"tolerations": [{"operator": "Exists", "effect": "NoSchedule"}]}, True),
        ({"tolerations": [{**LOCK, "tolerationSeconds": 300}]}, True),
        ({"nodeSelector": {"pool": "system"}}, False),
        ({"nodeSelector": {"pool": "compute"}}, True),
    ],
)
def test_the_audit_goes_by_where_a_workload_may_run(pod, exposed):
    assert bool(list(_slurm_lock.exposed([workload("web", "shop", **pod)], [node("c1", pool="compute")]))) is exposed


def test_gres_conf_names_each_gpu_pod_once_and_keeps_the_charts_lines():
    text = _slurm_repair.gres_conf("AutoDetect=nvml\nNodeName=gone Name=gpu\n", {"a": "gpu:l4:1", "b": "gpu:a100:8"})
    assert text.splitlines() == [
        "AutoDetect=nvml",
        "NodeName=a Name=gpu Type=l4 File=/dev/nvidia0",
        "NodeName=b Name=gpu Type=a100 File=/dev/nvidia[0-7]",
    ]


@pytest.mark.parametrize(("gres", "count"), [("(null)", 0), ("gpu:2", 2), ("gpu:a100:8(S:0-1)", 8), ("gpu:1080:2", 2)])
def test_gpus_are_counted_in_any_form_of_gres(gres, count):
    assert _slurm.gpus_in(gres) == count


def test_a_record_of_a_newer_release_is_refused():
    with pytest.raises(KubemeshError, match="Upgrade the collection"):
        _slurm.record_in({"data": {"record": '{"format": 2}'}})


@pytest.mark.parametrize(
    ("symptom", "advice"),
    [
        ("0/3 nodes are available: 3 Insufficient nvidia.com/gpu", "not allocatable"),
        ("pod slurm-syncer-1 is Pending: syncer: CreateContainerConfigError", "secret job"),
        ("cannot load seccomp profile", "slurm-seccomp"),
        ("mount.nfs: Failed to resolve server", "port 2049"),
        ("g1 is inval (gres/gpu count reported lower than configured)", "nvidia-smi -L"),
        ("srun: error: Invalid account or account/partition combination", "directory"),
    ],
)
def test_symptoms_lead_to_their_advice(symptom, advice):
    assert advice in _slurm_diagnosis.advice(symptom)
