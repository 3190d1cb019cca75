"""Flux on one cluster: its settings, its release, its refusals, and what waiting says."""

import base64
import copy
import hashlib
import hmac
import io
import tarfile
from pathlib import Path

import pytest
from crd_schemas import validate
from flux_fixtures import AGE, HTTPS, PUBLIC, SSH, private_key, settings

from ansible_collections.kubemesh.cluster.plugins.module_utils._base._errors import KubemeshError
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._flux import _install as _flux_install
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._flux import _objects as _flux_objects
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._flux import _release as _flux_release
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._flux import _source
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._flux import _status as _flux_status
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._flux._sync import REQUESTED_AT, Sync


@pytest.mark.parametrize(
    ("base", "variables", "expected"),
    [
        ({}, {}, "flux_git_url is not set"),
        (HTTPS, {"flux_git_url": "https://me:MARKER@git.example.com/a.git"}, "holds credentials"),
        (HTTPS, {"flux_git_url": "ssh://me:MARKER@git.example.com/a.git"}, "holds credentials"),
        (HTTPS, {"flux_git_url": "http://git.example.com/a.git"}, "or https://host/path"),
        (HTTPS, {"flux_git_url": "https://git.example.com"}, "or https://host/path"),
        (HTTPS, {"flux_git_password": 12.5}, "Put it in quotes"),
        (HTTPS, {"flux_git_ssh_key": private_key()}, "flux_git_url uses HTTPS"),
        (HTTPS, {"flux_git_ca": private_key()}, "is not a certificate"),
        (HTTPS, {"flux_git_branch": "refs/heads/main"}, "the name of a branch"),
        (HTTPS, {"flux_git_path": "../other"}, "relative to the top"),
        (HTTPS, {"flux_sops_key": "age1" + "q" * 58}, "is a public key"),
        (HTTPS, {"flux_sops_key": AGE[:-6] + "MARKER!"}, "not a private key for SOPS"),
        (HTTPS, {"flux_sops_key": "keys/age.txt"}, "not a file on the controller"),
        (HTTPS, {"flux_sops_key": "MARKER" * 9}, "neither a key nor the path"),
        (HTTPS, {"flux_version": "latest"}, "an exact release"),
        (HTTPS, {"flux_version": "2.6.4"}, "from 2.7 on"),
        (HTTPS, {"flux_registry": "https://registry.lan"}, "without a scheme"),
        (HTTPS, {"flux_extra_components": "source-wacher"}, 'Did you mean "source-watcher"?'),
        (HTTPS, {"flux_toleration_keys": "gpu=true:NoSchedule"}, "the key of a taint alone"),
        (HTTPS, {"flux_timeout": "0"}, "above zero"),
        (SSH, {"flux_git_url": "ssh://git.example.com/a.git"}, 'Did you mean "ssh://git@git.example.com/a.git"?'),
        (SSH, {"flux_git_known_hosts": ""}, "ssh-keyscan git.example.com"),
        (SSH, {"flux_git_known_hosts": f"other.example.com {PUBLIC}"}, "no key for git.example.com"),
        (SSH, {"flux_git_known_hosts": f"@revoked git.example.com {PUBLIC}"}, "no key for"),
        (SSH, {"flux_git_known_hosts": f"*.example.com,!git.* {PUBLIC}"}, "no key for"),
        (SSH, {"flux_git_known_hosts": PUBLIC}, "in line 1"),
        (SSH, {"flux_git_url": "ssh://git@git.example.com:2222/a"}, "no key for [git.example.com]:2222"),
        (SSH, {"flux_git_ssh_key": None}, "flux_git_ssh_key is not set"),
        (SSH, {"flux_git_ssh_key": PUBLIC}, "is a public key"),
        (SSH, {"flux_git_ssh_key": private_key(b"word")}, "has a passphrase"),
        (SSH, {"flux_git_password": "MARKER"}, "flux_git_url uses SSH"),
    ],
)
def test_a_bad_value_is_one_problem_with_its_fix_and_no_secret(base, variables, expected):
    (problem,) = settings(base, **variables).problems
    assert expected in problem
    assert "MARKER" not in problem and "12.5" not in problem


def test_known_hosts_may_be_hashed_or_a_pattern():
    salt = b"s" * 20
    parts = (base64.b64encode(part).decode() for part in (salt, hmac.digest(salt, b"git.example.com", "sha1")))
    for hosts in (f"|1|{'|'.join(parts)}", "*.example.com", "203.0.113.9,GIT.example.com"):
        assert not settings(SSH, flux_git_known_hosts=f"# scanned\n{hosts} {PUBLIC}\n").problems


def test_a_key_saved_on_windows_reaches_the_secret_as_ssh_needs_it(tmp_path):
    (tmp_path / "deploy").write_bytes(b"\xef\xbb\xbf" + SSH["flux_git_ssh_key"].strip().replace("\n", "\r\n").encode())
    assert settings(SSH, tmp_path, flux_git_ssh_key="deploy").credential["identity"] == SSH["flux_git_ssh_key"]


def test_the_defaults_follow_the_rke2_cluster():
    found = settings(rke2_cluster_name="lab", rke2_server_config={"cluster-domain": "lab.internal"})
    assert (found["flux_git_path"], found["flux_cluster_domain"]) == ("clusters/lab", "lab.internal")
    assert found.access == {"kubeconfig": str(Path.home() / ".kube/lab.yaml"), "context": "lab"}
    assert settings(flux_kubeconfig="/some/file").access["context"] is None


def test_the_cluster_domain_is_the_one_that_rke2_gets():
    layers = {"rke2_config": {"cluster-domain": "lab.internal"}, "rke2_host_config": {"cluster-domain": "corp.lan"}}
    assert settings(**layers)["flux_cluster_domain"] == "corp.lan"
    assert settings(**layers, rke2_server_config={"debug": True})["flux_cluster_domain"] == "corp.lan"
    assert (
        settings(**{**layers, "rke2_host_config": {"cluster-domain": None}})["flux_cluster_domain"] == "cluster.local"
    )


def test_https_gets_its_secret_and_a_public_repository_none():
    assert settings().credential == {"username": "git", "password": "MARKER"}
    public = settings(flux_git_password="", flux_sops_key="")
    source, sync = _flux_objects.sync(public)
    assert not _flux_objects.secrets(public) and "secretRef" not in source["spec"] and "decryption" not in sync["spec"]


def test_the_sync_objects_pass_the_real_crds(upstream):
    for item in _flux_objects.sync(settings(SSH, flux_sops_key=AGE)):
        validate(item, upstream / f"crds/flux-{item['kind'].lower()}.yaml")


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        ({"managed-by": "Helm"}, ["managed by Helm"]),
        ({"managed-by": "flux-operator"}, ["managed by flux-operator"]),
        ({"version": "v2.9.0"}, ["would be a downgrade"]),
        ({"version": "v2.7.3"}, []),
    ],
)
def test_another_installer_and_a_downgrade_are_refused(labels, expected):
    crd = {"metadata": {"labels": {f"app.kubernetes.io/{key}": value for key, value in labels.items()}}}
    problems = list(_flux_install.installer_problems(crd, "v2.8.8"))
    assert len(problems) == len(expected) and all(text in problem for text, problem in zip(expected, problems))


def test_objects_stored_in_a_dropped_version_must_be_migrated_first():
    wanted = {"metadata": {"name": "buckets"}, "spec": {"versions": [{"name": "v1"}]}}
    (problem,) = _flux_install.storage_problems({"status": {"storedVersions": ["v1beta2", "v1"]}}, wanted)
    assert "v1beta2" in problem and "flux migrate" in problem


@pytest.mark.parametrize(
    ("variables", "expected"),
    [
        ({"flux_git_url": "https://git.example.com/other.git"}, "Flux would delete"),
        ({"flux_git_branch": "next"}, "(branch main), not"),
        ({"flux_git_password": ""}, "Set flux_git_password"),
        ({"flux_sops_key": ""}, "Set flux_sops_key"),
    ],
)
def test_a_sync_that_works_is_not_broken_by_accident(variables, expected):
    source, sync = _flux_objects.sync(settings())
    assert not list(_source.problems(source, sync, settings(**variables))), "it has never synced"
    sync["status"] = {"inventory": {"entries": [{}]}}
    (problem,) = _source.problems(source, sync, settings(**variables))
    assert expected in problem
    assert not list(_source.problems(source, sync, settings(SSH, flux_sops_key=AGE))), "only the protocol"


@pytest.mark.parametrize("pin", _source.PINS)
def test_a_pin_counts_as_another_source_also_when_only_another_kustomization_reads_it(pin):
    source, _ = _flux_objects.sync(settings())
    source["spec"]["ref"][pin] = "v1"
    other = {"status": {"inventory": {"entries": [{"id": "a"}]}}}
    (problem,) = _source.problems(source, None, settings(), [other])
    assert f"({pin} v1), not" in problem


def test_a_post_quantum_key_needs_a_flux_that_can_read_it():
    key = AGE.replace("KEY-", "KEY-PQ-")
    assert "2.9.0 or later" in settings(flux_sops_key=key).problems[0]
    assert settings(flux_sops_key=key, flux_version="2.9.4").problems == []


class Answering:
    """An API whose controllers answer every request at once."""

    def __init__(self, url, message, applied):
        def item(spec, **status):
            ready = {"type": "Ready", "status": str(not message), "reason": "Why", "message": message}
            return {"metadata": {"generation": 1}, "spec": spec, "status": {"conditions": [ready], **status}}

        self.objects = {
            _flux_objects.ROOT_SOURCE.path: item({"url": url}, artifact={"revision": "main@sha1:new"}),
            _flux_objects.ROOT_SYNC.path: item({}, lastAppliedRevision=applied),
        }

    def get(self, path):
        return copy.deepcopy(self.objects[path])

    def merge(self, path, patch):
        self.objects[path]["metadata"].update(patch["metadata"])
        self.objects[path]["status"]["lastHandledReconcileAt"] = patch["metadata"]["annotations"][REQUESTED_AT]


@pytest.mark.parametrize("applied", ["main@sha1:old", "main@sha1:new"])
def test_ready_counts_only_after_our_request_and_at_the_newest_revision(applied):
    sync = Sync(Answering("https://git.example.com/fleet.git", "", applied))
    looks = [[sync.source().ready, sync.kustomization(_flux_objects.ROOT_SYNC).ready] for _ in range(3)]
    assert looks == [[False, False], [True, False], [True, applied.endswith("new")]]


def test_a_repository_that_a_plain_ssh_server_lacks_comes_with_a_word_on_its_path():
    sync = Sync(Answering("ssh://git@git.example.com/fleet.git", "repository not found", ""), ask=False)
    assert "give the whole path" in sync.source().message


def status(*conditions, **spec):
    item = {"metadata": {"generation": 2}, "spec": spec, "status": {"conditions": list(conditions)}}
    return _flux_status.of(_flux_objects.ROOT_SYNC, item)


def test_ready_counts_only_for_the_present_generation_and_stalling_ends_the_wait():
    ready = {"type": "Ready", "status": "True", "observedGeneration": 2}
    failing = {**ready, "status": "False", "reason": "URLInvalid", "message": "bad port"}
    assert status(ready).ready and not status({**ready, "observedGeneration": 1}).ready
    assert str(status(failing)).endswith("URLInvalid: bad port") and not _flux_status.settled([status(failing)])
    assert _flux_status.settled([status(failing, {"type": "Stalled", "status": "True"})])
    assert _flux_status.settled([status(suspend=True)])


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    """Settings whose mirror is a folder, with no flux on PATH and an empty cache."""
    monkeypatch.setenv("PATH", "")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    (tmp_path / "v2.8.8").mkdir()
    archive, checksums = (tmp_path / "v2.8.8" / name for name in _flux_release.file_names("v2.8.8"))
    with tarfile.open(archive, "w:gz") as tar:
        member = tarfile.TarInfo("flux")
        member.size = 7
        tar.addfile(member, io.BytesIO(b"program"))
    checksums.write_text(f"{hashlib.sha256(archive.read_bytes()).hexdigest()}  {archive.name}\n")
    found = settings(flux_version="2.8.8")
    found.values["flux_download_url"] = tmp_path.as_uri()
    return found, archive


def test_the_release_is_downloaded_once_and_not_kept_in_check_mode(mirror, tmp_path):
    found, archive = mirror
    for check_mode in (True, False):
        with _flux_release.program(found, check_mode):
            assert (tmp_path / "cache").exists() != check_mode
    archive.unlink()
    with _flux_release.program(found, False) as program:
        assert Path(program).read_text() == "program"


def test_an_altered_archive_is_never_run(mirror, monkeypatch):
    found, archive = mirror
    monkeypatch.setattr(_flux_release._download, "PAUSES", ())
    archive.write_bytes(archive.read_bytes() + b"\0")
    with pytest.raises(KubemeshError, match="its checksum is"), _flux_release.program(found, False):
        pass


def test_an_air_gap_never_uses_the_mirror(mirror, tmp_path):
    found, _ = mirror
    found.artifacts = str(tmp_path / "air-gap")
    assert "Run playbooks/download.yml" in _flux_release.air_gap_problems(found)[0]
    with pytest.raises(KubemeshError, match="is missing"), _flux_release.program(found, False):
        pass
    for expected in (True, False):
        with _flux_release.fetched(found, found.artifacts, keep=True) as (_, downloaded):
            assert downloaded == expected
    assert not _flux_release.air_gap_problems(found)
