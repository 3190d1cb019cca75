"""The checks of a backup, of the acceptance suite and of a compute pod's replacement."""

import gzip
import io
import subprocess

import pytest

from ansible_collections.kubemesh.cluster.plugins.module_utils._base._errors import KubemeshError
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._sunk.operations import (
    _acceptance,
    _backup,
    _data,
    _restore,
    _store,
)
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._sunk.run._replacement import is_current

MANIFEST = {"backend": "slinky", "cluster_name": "slurm", "slurm": "26.05.3"}


@pytest.mark.parametrize(
    ("harm", "said"),
    [
        (lambda path: None, ""),
        (lambda path: path.write_bytes(path.read_bytes()[:-4]), "ended before"),
        (lambda path: path.write_bytes(gzip.compress(b"other")), "its checksum has changed"),
        (lambda path: path.unlink(), "No such file"),
    ],
)
def test_a_damaged_file_is_named(tmp_path, harm, said):
    store, content = _store.OnController(str(tmp_path)), gzip.compress(b"jobs" * 100)
    store.make("b")
    store.write("b/state.tar.gz", io.BytesIO(content), len(content))
    manifest = {"files": {"state.tar.gz": store.checked("b/state.tar.gz")}}
    harm(tmp_path / "b/state.tar.gz")
    found = "".join(_restore.damage(store, "b", manifest, ["state.tar.gz"]))
    assert said in found
    assert found.startswith(f"{tmp_path}/b/state.tar.gz is damaged") is bool(said)


def test_only_this_clusters_finished_backups_count_as_the_latest_or_are_pruned(tmp_path):
    stamp = "20260101T000000Z"
    for name in (f"slurm-{stamp}", f"slurm-{stamp}.partial", f"slurm-before-restore-{stamp}", f"slurm-b-{stamp}"):
        (tmp_path / name).mkdir()
    assert _backup.regular(_store.OnController(str(tmp_path)), "slurm") == [f"slurm-{stamp}"]


@pytest.mark.parametrize(
    ("record", "release", "said"),
    [
        ({"cluster_name": "other"}, "26.05.3", 'sunk_cluster_name "slurm", and this Slurm has "other"'),
        ({"backend": "sunk"}, "26.05.3", 'sunk_backend "slinky"'),
        ({}, "25.11.9", "which 25.11.9 cannot read"),
    ],
)
def test_a_backup_that_this_slurm_cannot_use_is_refused(record, release, said):
    (problem,) = _restore.misfits(MANIFEST, {**MANIFEST, **record}, release)
    assert said in problem
    assert list(_restore.misfits(MANIFEST, MANIFEST, "26.05.1")) == []


def test_a_restore_of_homes_deletes_no_file(tmp_path):
    def run(script, *args, **options):
        argv = ["bash", "-euo", "pipefail", "-c", script.replace("/home", str(tmp_path)), "sh", *args]
        return subprocess.run(argv, check=True, stdout=subprocess.PIPE, **options).stdout

    (tmp_path / "ada").mkdir()
    (tmp_path / "ada/a file").write_text("saved")
    packed = run(_data.PACK_LIVE, str(tmp_path))
    (tmp_path / "ada/a file").write_text("newer")
    (tmp_path / "bob").write_text("new")
    run(_data.RESTORE_HOMES, "aside", input=packed)
    files = {str(path.relative_to(tmp_path)): path.read_text() for path in tmp_path.rglob("*") if path.is_file()}
    assert files == {"ada/a file": "saved", "aside/ada/a file": "newer", "bob": "new"}


class Pod:
    """A shell on this machine that reaches one folder, as /mounted."""

    def __init__(self, folder):
        self.folder = folder
        folder.mkdir()

    def run(self, script, *args, source=None, sink=None):
        argv = ["bash", "-o", "pipefail", "-ec", script, "bash"]
        argv += [arg.replace("/mounted", str(self.folder)) for arg in args]
        said = subprocess.run(argv, input=source.read() if source else b"", check=True, stdout=subprocess.PIPE).stdout
        return sink.write(said) if sink else said.decode()


def test_a_volume_is_saved_and_replaced_through_a_pod_that_lacks_the_backups_mount(tmp_path):
    store, volume = _store.OnMount("/mounted", Pod(tmp_path / "backups")), Pod(tmp_path / "volume")
    (volume.folder / "job_state").write_text("saved")
    store.capture(volume, "state.tar.gz", _data.PACK, "/mounted")
    (volume.folder / "job_state").rename(volume.folder / "later")
    store.feed(volume, "state.tar.gz", _data.REPLACE, "/mounted")
    assert {path.name: path.read_text() for path in volume.folder.iterdir()} == {"job_state": "saved"}


class TestNccl:
    def output(self, ranks, wrong="0 OK"):
        lines = [f"#  Rank  {rank} Group  0 Pid  7 on  g1 device  0 [0x07] NVIDIA H100" for rank in ranks]
        return "\n".join([*lines, f"# Out of bounds values : {wrong}", "# Avg bus bandwidth    : 181.5 "])

    def test_the_bandwidth_is_read(self):
        assert _acceptance.nccl_bandwidth(self.output([0, 1]), 2) == "181.5"

    @pytest.mark.parametrize(("ranks", "wrong", "said"), [([0, 0], "0 OK", "needs MPI"), ([0, 1], "3 FAILED", "wrong")])
    def test_nodes_that_ran_alone_and_wrong_sums_fail(self, ranks, wrong, said):
        with pytest.raises(KubemeshError, match=said):
            _acceptance.nccl_bandwidth(self.output(ranks, wrong), 2)


@pytest.mark.parametrize(
    ("group", "limits", "state", "current"),
    [
        ("gpu", {}, "IDLE", True),
        ("renamed", {}, "IDLE", False),
        ("gpu", {"nvidia.com/gpu": "1"}, "IDLE", False),
        ("gpu", {"memory": "32Gi"}, "IDLE", False),
        ("gpu", {"cpu": "8"}, "IDLE", False),
        ("gpu", {}, "DRAIN+INVALID_REG Reason=Low RealMemory (reported:60000)", False),
        ("gpu", {}, "DRAIN Reason=bad DIMM", True),
    ],
)
def test_a_node_registers_anew_when_slurms_record_of_it_is_stale(group, limits, state, current):
    shown = "NodeName=g1 CPUTot=16 AvailableFeatures=gpu Gres=gpu:a100:2(S:0) RealMemory=65536 MemSpecLimit=4096"
    wanted = {"memory": "60Gi", "nvidia.com/gpu": "2", **limits}
    assert is_current(f"{shown} ThreadsPerCore=2 State={state}", group, wanted) is current
