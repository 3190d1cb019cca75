"""The causes that the lab cannot plant, and what a bundle may not hold."""

import base64

import pytest
from planning import Site

from ansible_collections.kubemesh.cluster.plugins.plugin_utils._diagnose import _bundle, _case, _causes, _redaction

WELL = {"files": {}, "disks": [], "free_memory": 0.5, "kubelet": "", "blocked": [], "etcd": ""}


def causes(site, **evidence):
    case = _case.Case(site.cluster())
    case.take({name: {"host": WELL | evidence.get(name, {}), "cluster": None} for name in case.questions()})
    return _causes.find(case)


@pytest.mark.parametrize(
    ("variables", "noted"),
    [({}, False), ({"rke2_job": True}, True), ({"rke2_job": True, "rke2_diagnose_dir": "/mnt/bundles"}, False)],
)
def test_a_job_is_told_when_its_bundle_would_be_lost(variables, noted):
    written, *notes = _bundle.closing_lines(_case.Case(Site(**variables).cluster()), "/bundle.tar.gz")
    assert written.startswith("The support bundle is /bundle.tar.gz.")
    assert ["rke2_diagnose_dir is ~/kubemesh-diagnosis, in the job's own home" in note for note in notes] == [
        True
    ] * noted


def test_a_clock_that_is_off():
    site = Site(1, 1).converge()
    assert causes(site) == []
    site.seen["a1"]["clock"] = [600, 601]
    assert causes(site) == ["a1: its clock is 600 s off s1's, which breaks certificates. Turn on NTP."]


def test_a_lost_quorum_names_the_missing_servers_and_does_not_blame_the_one_that_is_left():
    site = Site(3, 0).converge()
    for name in ("s2", "s3"):
        site.stop(name)
        site.unreachable.add(name)
    first, second = causes(site)
    assert first.startswith("The API is down: etcd has no quorum without s2, s3.")
    assert second.startswith("s2, s3: it cannot be reached")


@pytest.mark.parametrize(
    ("evidence", "said"),
    [
        ({"files": {"kernel.log": "kernel: NVRM: Xid (PCI:0000:01:00): 79, GPU has fallen off the bus."}}, "79, GPU"),
        ({"files": {"kernel.log": "kernel: Out of memory: Killed process 7 (etcd) total-vm:1kB"}}, "7 (etcd)"),
        ({"disks": [{"path": "/", "free": 9, "size": 10, "free_inodes": 0.001}]}, "out of inodes"),
        ({"kubelet": "kubelet.log: unknown flag"}, "its kubelet is not running. kubelet.log: unknown flag"),
    ],
)
def test_what_only_the_host_knows(evidence, said):
    (found,) = causes(Site(1, 1).converge(), a1=evidence)
    assert said in found


def test_a_pod_that_passes_its_own_memory_limit_is_no_fault_of_the_host():
    log = "kernel: Memory cgroup out of memory: Killed process 7 (job) total-vm:1kB"
    assert causes(Site(1, 1).converge(), a1={"files": {"kernel.log": log}}) == []


@pytest.mark.parametrize(
    "line",
    [
        "prefixMARKER/known+1suffix",
        "https://host/?key=MARKER%2Fknown%2B1",
        base64.b64encode(b"MARKER/known+1").decode(),
        'level=info msg="sent {\\"password\\":\\"MARKER-other\\"}"',
        "Authorization: Bearer MARKER0123456789",
        "EnvVar{Name:KEY,Value:MARKER, with a comma,ValueFrom:nil,}",
        "&Container{Command:[run --key MARKER],Args:[MARKER],WorkingDir:,",
        "postgres://app:MARKER@db/app",
        "Adding secrets-encryption key: [{aescbckey MARKER" + "A" * 37 + "=}]",
    ],
)
def test_a_secret_is_blanked_in_any_of_its_forms(line):
    blanked = _redaction.redactor(["MARKER/known+1"])(line)
    assert "<secret>" in blanked
    assert "MARKER" not in blanked


@pytest.mark.parametrize(
    "text",
    [
        "configs:\n  r:\n    auth:\n      password: 'MARKER, of r'\n",
        "configs: {r: {auth: {auth: 'MARKER-of-r'}}}",
        '{"configs": {"r": {"auth": {"identity_token": "MARKER-of-r"}}}}',
        "configs: [\n  password: MARKER-of-r\n",
    ],
)
def test_a_registrys_login_is_known_however_its_file_is_written(text):
    site = Site(1, 0).converge()
    site.seen["s1"]["rke2"]["files"]["/etc/rancher/rke2/registries.yaml"] = text
    redact = _redaction.redactor(_redaction.known_secrets(_case.Case(site.cluster())))
    secret = "MARKER, of r" if "of r" in text else "MARKER-of-r"
    assert redact(f"tried x{secret}x") == "tried x<secret>x"
