import hashlib
import shutil
import tarfile

import pytest
from lab_driver import DATA, eventually, pod

HOSTS = {"server1": "amd64", "agent1": "arm64"}
OLD, NEW = "v1.33.9+rke2r1", "v1.34.9+rke2r1"
ARCHIVES = ("core", "cilium", "traefik")
REGISTRY = "198.18.0.2:5000"
PASSWORD = "lab-registry-password"


def archive(kind, architecture):
    return f"rke2-images-{kind}.linux-{architecture}.tar.zst"


def digest(path):
    return hashlib.sha256(path.read_bytes()).hexdigest()


def times(folder):
    return {path: path.stat().st_ctime_ns for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def folder(lab):
    return lab.scratch / "artifacts"


@pytest.fixture(scope="module")
def site(lab, folder):
    """The site's variables. Its hosts give uname's answer for their architecture, and its registry runs."""
    for name, architecture in HOSTS.items():
        machine = {"amd64": "x86_64", "arm64": "aarch64"}[architecture]
        code = f"import os; os.uname = lambda u=os.uname_result((*os.uname()[:4], {machine!r})): u\n"
        lab.sh(name, "cat > /usr/lib/python3/dist-packages/machine.pth", code)
    lab.serve("registry", "copies/library/hello:1")
    ca = lab.scratch / "registry-ca.crt"
    ca.write_text(lab.sh("mirror", "cat /run/registry/ca.crt") + "\n")
    mirror = {"endpoint": [f"https://{REGISTRY}"], "rewrite": {"^(.*)": "copies/$1"}}
    registries = {
        "mirrors": {"docker.io": mirror, "ghcr.io": dict(mirror)},
        "configs": {REGISTRY: {"auth": {"username": "puller", "password": PASSWORD}, "tls": {"ca_file": str(ca)}}},
    }
    return {"rke2_artifacts_dir": str(folder), "rke2_registries": registries, "rke2_version": OLD}


def assert_each_host_runs_its_own_files_of(lab, folder, version):
    assert lab.ready_nodes() == set(HOSTS)
    assert {node["status"]["nodeInfo"]["kubeletVersion"] for node in lab.nodes().values()} == {version}
    for name, architecture in HOSTS.items():
        wanted = sorted(digest(folder / version / archive(kind, architecture)) for kind in ARCHIVES)
        assert sorted(lab.sh(name, f"sha256sum {DATA}/agent/images/*.zst").split()[::2]) == wanted
        tarball = folder / version / f"rke2.linux-{architecture}.tar.gz"
        with tarfile.open(tarball) as release:
            program = hashlib.sha256(release.extractfile("bin/rke2").read()).hexdigest()
        assert lab.sh(name, "sha256sum /usr/local/bin/rke2").split()[0] == program
    # RKE2's own attempt to reach a public registry is all that the mirror has seen.
    assert {line.split()[2] for line in lab.sh("mirror", "cat /run/mirror.log").splitlines()} <= {"/v2/"}


def test_the_download_has_each_host_s_architecture_with_cilium_and_the_chosen_ingress(lab, folder, site):
    before = lab.disk_state(*HOSTS)
    lab.play("download", variables=site)
    lab.play("download", variables=site | {"rke2_version": NEW, "rke2_architectures": ["amd64", "arm64"]})
    for version in (OLD, NEW):
        for architecture in HOSTS.values():
            listed = (folder / version / f"sha256sum-{architecture}.txt").read_text()
            files = list((folder / version).glob(f"rke2*{architecture}.tar.*"))
            wanted = {f"rke2.linux-{architecture}.tar.gz", *(archive(kind, architecture) for kind in ARCHIVES)}
            assert {file.name for file in files} == wanted
            assert [file for file in files if f"{digest(file)}  {file.name}\n" not in listed] == []
    assert lab.disk_state(*HOSTS) == before


def test_a_second_download_fetches_only_what_is_damaged(lab, folder, site):
    before, damaged = times(folder), folder / OLD / archive("core", "arm64")
    assert not lab.play("download", variables=site).changed
    whole = damaged.read_bytes()
    damaged.write_bytes(whole[:100])
    lab.play("download", variables=site)
    assert damaged.read_bytes() == whole
    assert [path for path, time in times(folder).items() if before.get(path) != time] == [damaged]


def test_truncated_altered_and_missing_files_are_all_named_before_any_host_changes(lab, folder, site):
    """Fault 17."""
    lab.control("mirror", "off")
    lab.sh("mirror", ": > /run/mirror.log")
    copy = shutil.copytree(folder, lab.scratch / "damaged") / OLD
    truncated, altered = copy / "rke2.linux-amd64.tar.gz", copy / archive("core", "arm64")
    missing = [copy / archive("cilium", "amd64"), copy / "rke2.linux-arm64.tar.gz"]
    truncated.write_bytes(truncated.read_bytes()[:-100])
    altered.write_bytes(altered.read_bytes()[:-1] + b"x")
    for file in missing:
        file.unlink()
    before = lab.disk_state(*HOSTS)

    run = lab.site(variables=site | {"rke2_artifacts_dir": str(copy.parent)}, ok=False)

    assert [file.name for file in (truncated, altered, *missing) if str(file) not in run] == []
    assert archive("core", "amd64") not in run
    assert not run.changed
    assert lab.disk_state(*HOSTS) == before


def test_the_folder_and_the_listed_images_are_all_that_an_install_needs(lab, folder, site):
    """Fault 17."""
    listed = [line for line in (folder / "images.txt").read_text().splitlines() if not line.startswith("#")]
    lab.serve("registry", *(f"copies/{image.partition('/')[2]}" for image in listed))
    assert PASSWORD not in lab.site("--diff", variables=site)
    assert_each_host_runs_its_own_files_of(lab, folder, OLD)
    assert "198.18.0.100/" in lab.sh("server1", "ip -brief address")


def test_nothing_is_copied_twice(lab, site):
    before = lab.disk_state(*HOSTS)
    assert not lab.site(variables=site).changed
    assert lab.disk_state(*HOSTS) == before


def test_a_pod_pulls_from_the_registry_with_our_ca_and_password(lab):
    assert lab.host("agent1").run(f"curl -sS https://{REGISTRY}/v2/").rc == 60  # the host itself does not trust it
    wanted = pod("hello", "agent1")
    wanted["spec"]["containers"][0].update(image="hello:1", imagePullPolicy="Always")
    lab.apply(wanted)
    eventually(lambda: lab.get("pod hello")["status"]["phase"] == "Running")
    assert lab.sh("mirror", "grep '^198.18.0.51 .*/v2/copies/library/hello/manifests/.* 200 ' /run/registry/log")
    lab.kubectl("delete pod hello")


def test_an_upgrade_replaces_the_archives_and_needs_no_mirror_either(lab, folder, site):
    lab.site(variables=site | {"rke2_version": NEW})
    assert_each_host_runs_its_own_files_of(lab, folder, NEW)
    agents = lab.get("pods -n kube-system -l k8s-app=cilium")["items"]
    assert [item["spec"]["containers"][0]["image"].rpartition(":")[2] for item in agents] == ["v1.19.4"] * 2
    assert not lab.site(variables=site | {"rke2_version": NEW}).changed
