"""What the modules keep on a host, on real files under a temporary root."""

import errno
import io
import json
import os
import stat
import tarfile
import time
from pathlib import Path

import pytest

from ansible_collections.kubemesh.cluster.plugins.module_utils._base import _paths, _process, _systemd
from ansible_collections.kubemesh.cluster.plugins.module_utils._base._errors import KubemeshError
from ansible_collections.kubemesh.cluster.plugins.module_utils._host import _network
from ansible_collections.kubemesh.cluster.plugins.module_utils._kube import _nodes
from ansible_collections.kubemesh.cluster.plugins.module_utils._rke2 import _config_store, _inputs, _lock, _release

OURS = _paths.HEADER


def binary(version):
    return f"#!/bin/sh\necho 'rke2 version {version} (abc)'\n"


class Machine:
    def __init__(self):
        self.unit = _systemd.Unit(True, "inactive", True, "", 0, None)

    def write(self, path, text):
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        Path(path).write_text(text)
        Path(path).chmod(0o700 if text.startswith("#!") else 0o600)

    def start(self):
        time.sleep(0.02)  # file times are coarser than the clock
        self.unit = self.unit._replace(state="active", invocation=self.unit.invocation + "x", started=time.time())
        time.sleep(0.02)

    def running(self):
        return _inputs.running(self.unit, _inputs.on_disk(), _inputs.installed_version())


@pytest.fixture
def machine(tmp_path, monkeypatch):
    for name, value in list(vars(_paths).items()):
        if name.isupper() and isinstance(value, str) and value.startswith("/"):
            monkeypatch.setattr(_paths, name, f"{tmp_path}{value}")
    monkeypatch.setattr(_paths, "BINARIES", (f"{_paths.PREFIX}/bin/rke2",))
    machine = Machine()
    monkeypatch.setattr(_systemd, "unit", lambda name: machine.unit)
    monkeypatch.setattr(_process, "run", lambda argv, timeout: None)
    machine.write(_paths.BINARIES[0], binary("v1.33.4+rke2r1"))
    machine.write(_paths.CONFIG, OURS + "v: 1\n")
    machine.start()
    return machine


def release(tmp_path, files):
    with tarfile.open(tmp_path / "release.tar.gz", "w:gz") as archive:
        for name, text in files.items():
            member = tarfile.TarInfo(name)
            member.size, member.mode = len(text), 0o755
            archive.addfile(member, io.BytesIO(text.encode()))
    return str(tmp_path / "release.tar.gz")


def test_the_running_files_are_known_through_any_number_of_writes_until_a_restart(machine):
    for text in ("v: 2\n", "v: 3\n"):
        _config_store.store("rke2-agent", {_paths.CONFIG: OURS + text})
    assert machine.running()["files"] == {_paths.CONFIG: OURS + "v: 1\n"}
    assert stat.S_IMODE(os.stat(_paths.RUNNING_RECORD).st_mode) == 0o600
    machine.start()
    assert machine.running()["files"] == {_paths.CONFIG: OURS + "v: 3\n"}


def test_an_edit_by_hand_with_no_record_leaves_the_running_files_unknown(machine):
    machine.write(f"{_paths.DROP_IN_DIR}/99.yml", "debug: true\n")
    assert machine.running() is None


def test_rolling_back_restores_our_files_and_keeps_the_credentials(machine):
    _config_store.store("s", {_paths.CONFIG: OURS + "v: 2\n", _paths.SECRETS: OURS, _paths.CREDENTIALS: OURS})
    machine.unit = machine.unit._replace(state="activating")
    _config_store.roll_back("s")
    assert _inputs.on_disk() == {_paths.CONFIG: OURS + "v: 1\n", _paths.CREDENTIALS: OURS}


def test_rolling_back_works_also_when_the_unit_stays_active_on_the_bad_files(machine):
    _config_store.store("s", {_paths.CONFIG: OURS + "v: 2\n"})
    machine.start()
    _config_store.roll_back("s")
    assert Path(_paths.CONFIG).read_text() == OURS + "v: 1\n"


def test_a_foreign_config_is_kept_aside_and_comes_back_in_a_rollback(machine):
    machine.write(_paths.CONFIG, "theirs: 1\n")
    machine.start()
    _config_store.store("s", {_paths.CONFIG: OURS})
    assert Path(_paths.ADOPTED_DIR, "config.yaml").read_text() == "theirs: 1\n"
    _config_store.roll_back("s")
    assert Path(_paths.CONFIG).read_text() == "theirs: 1\n"


def test_a_new_binary_is_a_pending_restart_and_is_never_rolled_back(machine, tmp_path):
    _config_store.store("s", {_paths.CONFIG: OURS + "v: 2\n"})
    _release.install(release(tmp_path, {"./bin/rke2": binary("v1.34.3+rke2r1")}), "v1.34.3+rke2r1")
    assert (_inputs.installed_version(), machine.running()["version"]) == ("v1.34.3+rke2r1", "v1.33.4+rke2r1")
    assert _config_store.roll_back("s") == []


@pytest.mark.parametrize(
    "files",
    [{"bin/rke2": binary("v1.99.0+rke2r1")}, {"README": ""}, {"bin/rke2": binary("v1.34.3+rke2r1"), "../x": ""}],
)
def test_a_tarball_that_is_not_the_release_replaces_nothing(machine, tmp_path, files):
    with pytest.raises(KubemeshError, match="Check rke2_download_url"):
        _release.install(release(tmp_path, files), "v1.34.3+rke2r1")
    assert (os.listdir(f"{_paths.PREFIX}/bin"), _inputs.installed_version()) == (["rke2"], "v1.33.4+rke2r1")


def test_a_record_from_a_newer_release_is_refused(machine):
    machine.write(_paths.RUNNING_RECORD, json.dumps({"format": 2}))
    with pytest.raises(KubemeshError, match="format 2"):
        machine.running()


def test_secrets_are_blanked_in_journal_lines(monkeypatch):
    log = f'token "K10{"a" * 64}::node:MARKER1" then MARKER2\n'
    monkeypatch.setattr(_process, "attempt", lambda argv: _process.Finished(0, log, ""))
    secrets = _inputs.secrets({"x": "etcd-s3-secret-key: 'MARKER2'\nnode-name: then\n"})
    assert _systemd.journal("rke2-agent", 0, secrets) == ['token "<token>" then <secret>']


def test_a_closed_port_proves_the_path_only_while_nothing_should_listen():
    closed = {
        "address": "127.0.0.1",
        "port": next(p for p in range(40000, 41000) if p not in _network.listening_ports()),
    }
    _network.require_paths("127.0.0.1", [{**closed, "listening": False}])
    with pytest.raises(KubemeshError, match="connection refused"):
        _network.require_paths("127.0.0.1", [{**closed, "listening": True}])


def test_a_taint_that_the_kubelet_registered_is_ours_to_remove_and_others_are_not():
    taints = [{"key": "ours", "effect": "NoSchedule"}, {"key": "theirs", "effect": "NoSchedule"}]
    node = _nodes.summary({"metadata": {"name": "n", "labels": {"theirs": "1"}}, "spec": {"taints": taints}})
    assert _nodes.metadata_patch(node, {}, [], ["ours:NoSchedule"]) == {"spec": {"taints": taints[1:]}}
    assert _nodes.metadata_patch(node, {}, [], []) == {}


@pytest.mark.parametrize("text", ["{}", "null", "[1]", '{"format": 1}', '{"format": "1"}', '{"format": 1, "fil'])
def test_a_damaged_record_is_as_good_as_none(machine, text):
    machine.write(_paths.RUNNING_RECORD, text)
    assert machine.running()["files"] == {_paths.CONFIG: OURS + "v: 1\n"}


@pytest.mark.parametrize("text", ["{", "null", '{"format": "1"}', '{"labels": [{}]}'])
def test_a_damaged_annotation_is_named(text):
    node = _nodes.summary({"metadata": {"name": "n", "annotations": {_nodes.MANAGED: text}}})
    with pytest.raises(KubemeshError, match="managed on n is damaged"):
        _nodes.metadata_patch(node, {}, [], [])


def test_a_full_disk_is_reported_with_the_file_and_leaves_the_old_one(machine, monkeypatch):
    def full(_handle):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    _inputs.record("s")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match=f"No space left on device: '{_paths.CONFIG}'"):
        _config_store.store("s", {_paths.CONFIG: OURS})
    assert _inputs.on_disk() == {_paths.CONFIG: OURS + "v: 1\n"}


def test_a_tls_file_with_a_space_in_its_path_is_read(machine, tmp_path):
    machine.write(tmp_path / "my ca.pem", "PEM")
    machine.write(_paths.REGISTRIES, f"configs: {{r: {{tls: {{ca_file: {tmp_path}/my ca.pem}}}}}}  # ours")
    assert _inputs.on_disk()[f"{tmp_path}/my ca.pem"] == "PEM"


def test_a_file_that_another_run_has_changed_is_not_replaced(machine):
    seen, wanted = {_paths.CONFIG: OURS + "v: 1\n"}, {_paths.CONFIG: OURS + "v: 2\n"}
    machine.write(_paths.CONFIG, wanted[_paths.CONFIG])
    _config_store.require_unchanged(seen, wanted)
    os.unlink(_paths.CONFIG)
    with pytest.raises(KubemeshError, match="has changed since this run looked"):
        _config_store.require_unchanged(seen, wanted)


def test_the_lock_has_one_holder_until_it_is_released_replaced_or_expired(machine):
    machine.write(_paths.LOCK, "damaged, and longer than a record " * 9)
    _lock.hold("ann", 60, None)
    _lock.release("bob")
    with pytest.raises(KubemeshError, match="ann holds"):
        _lock.hold("bob", 60, None)
    _lock.hold("bob", 0, "ann")
    _lock.hold("cy", 60, None)
    _lock.release("cy")
    assert _lock.holder() is None
