"""The clients of Slurm's NFS server leave a host before it does."""

from ansible_collections.kubemesh.cluster.plugins.module_utils._base._process import Finished
from ansible_collections.kubemesh.cluster.plugins.module_utils._kube import _drain
from ansible_collections.kubemesh.cluster.plugins.module_utils._operations import _nfs_clients


class Kubectl:
    def __init__(self, *names):
        self.names, self.selectors = names, []

    def items(self, _path):
        owners = [{"kind": "ReplicaSet", "controller": True}]
        labels = ({"app.kubernetes.io/name": name} for name in self.names)
        return [{"metadata": {"labels": own, "ownerReferences": owners}, "status": {}} for own in labels]

    def attempt(self, *argv, timeout):
        self.selectors.append([word for word in argv if word.startswith("--pod-selector")])
        return Finished(0, "", "")


def drained(monkeypatch, *names):
    monkeypatch.setattr(_drain._nodes, "fetch", lambda *_: {})
    monkeypatch.setattr(_drain._nodes, "summary", lambda _: {"unschedulable": True})
    monkeypatch.setattr(_drain._helm_charts, "wait_for_jobs", lambda *_: None)
    _drain.drain(kubectl := Kubectl(*names), "a1", 60)
    return kubectl.selectors


def test_a_drain_evicts_the_server_last(monkeypatch):
    assert drained(monkeypatch, "login", "slurm-nfs-2") == [
        ["--pod-selector=app.kubernetes.io/name notin (slurm-nfs-2)"],
        [],
    ]
    assert drained(monkeypatch, "login") == [[]]


def test_a_reset_unmounts_only_the_nfs_of_pods_with_the_deepest_first():
    pod = "/var/lib/kubelet/pods/1f"
    table = [
        "nas:/backups /mnt/backups nfs4 rw 0 0",
        f"10.43.0.9:/ {pod}/volumes/kubernetes.io~nfs/home nfs4 rw,hard 0 0",
        f"10.43.0.9:/a {pod}/volumes/kubernetes.io~nfs/home/a nfs4 rw,hard 0 0",
        f"tmpfs {pod}/volumes/kubernetes.io~projected/token tmpfs rw 0 0",
    ]
    assert _nfs_clients.mounts("\n".join(table)) == [table[2].split()[1], table[1].split()[1]]
