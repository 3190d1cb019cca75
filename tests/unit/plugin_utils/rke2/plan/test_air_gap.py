"""Installing from a folder on the controller, and what download.yml puts there."""

import hashlib

import pytest
from planning import NEW, NOW, OLD, Site

from ansible_collections.kubemesh.cluster.plugins.plugin_utils._addons import ADDONS
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._rke2.plan import _air_gap
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._rke2.plan._state import Findings
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._rke2.plan.host import _artifacts
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._rke2.settings import _version


def fill(folder, version, *architectures):
    release = folder / version
    release.mkdir(exist_ok=True)
    for architecture in architectures:
        archives = [f"rke2-images-{kind}.linux-{architecture}.tar.zst" for kind in ("core", "cilium", "traefik")]
        lines = []
        for name in (f"rke2.linux-{architecture}.tar.gz", *archives):
            content = f"{version} {name}".encode()
            (release / name).write_bytes(content)
            lines.append(f"{hashlib.sha256(content).hexdigest()}  {name}\n")
        (release / f"sha256sum-{architecture}.txt").write_text("".join(lines))
    return release


def copied(steps):
    return sorted(path.rpartition("/")[2] for path in (steps.images or {}).get("copy", {}).values())


@pytest.fixture
def site(tmp_path):
    site = Site(1, 1, rke2_artifacts_dir=str(tmp_path))
    site.seen["a1"]["machine"]["machine"] = "aarch64"
    fill(tmp_path, NOW, "amd64", "arm64")
    return site


def test_each_host_gets_the_files_of_its_own_architecture_and_downloads_nothing(site, tmp_path):
    """Fault 17."""
    plan = site.plan()
    for name, architecture in (("s1", "amd64"), ("a1", "arm64")):
        assert plan.hosts[name].release["file"] == str(tmp_path / NOW / f"rke2.linux-{architecture}.tar.gz")
        assert plan.hosts[name].release["url"] == ""
        assert copied(plan.hosts[name]) == [f"rke2-images-{k}.linux-{architecture}.tar.zst" for k in ("cilium", "core")]


def test_every_missing_truncated_and_altered_file_is_named_at_once(site, tmp_path):
    """Fault 17."""
    release = tmp_path / NOW
    missing = [release / "rke2.linux-arm64.tar.gz", release / "rke2-images-cilium.linux-amd64.tar.zst"]
    damaged = [release / "rke2.linux-amd64.tar.gz", release / "rke2-images-core.linux-arm64.tar.zst"]
    for path in missing:
        path.unlink()
    damaged[0].write_bytes(damaged[0].read_bytes()[:-1])
    damaged[1].write_bytes(damaged[1].read_bytes()[:-1] + b"!")

    plan = site.plan()

    refusal = "\n".join(plan.refusals)
    assert [path for path in missing if f"{path} is missing" not in refusal] == []
    assert [path for path in damaged if f"{path} does not match its checksum" not in refusal] == []
    assert (len(plan.refusals), plan.hosts) == (4, {})
    assert f"playbooks/download.yml -i <inventory> -e rke2_version={NOW}" in refusal


def test_a_file_that_no_checksum_covers_is_not_trusted(site, tmp_path):
    (tmp_path / NOW / "sha256sum-arm64.txt").unlink()
    (tmp_path / NOW / "sha256sum-amd64.txt").write_text(f"{'0' * 64}  rke2.linux-amd64.tar.gz.sig\n")
    refusal = site.refusal()
    assert "sha256sum-arm64.txt is missing" in refusal
    assert "sha256sum-amd64.txt does not list rke2.linux-amd64.tar.gz" in refusal


def test_nothing_is_copied_or_read_twice(site, monkeypatch):
    site.converge()
    monkeypatch.setattr(_artifacts._download, "digest", lambda path: pytest.fail(f"{path} was read"))
    assert not site.plan().has_work


def test_an_archive_that_was_cut_short_on_the_host_is_copied_again_with_no_restart(site):
    site.converge()
    images = site.rke2("a1")["images"]
    images[next(name for name in images if "core" in name)] -= 1
    plan = site.plan()
    assert (copied(plan.hosts["a1"]), plan.waves) == (["rke2-images-core.linux-arm64.tar.zst"], [])


def test_a_release_s_folder_may_go_once_every_host_has_it(site, tmp_path):
    site.converge()
    (tmp_path / NOW).rename(tmp_path / "elsewhere")
    plan = site.plan()
    assert (plan.refusals, plan.has_work) == ([], False)


def test_an_upgrade_replaces_the_archives(site, tmp_path):
    old = set(site.converge().rke2("a1")["images"])
    fill(tmp_path, NEW, "amd64", "arm64")
    assert not site.plan().has_work
    site.variables["rke2_version"] = NEW
    new = set(site.converge().rke2("a1")["images"])
    assert (len(new), new & old) == (2, set())


def test_the_user_s_own_archives_follow_the_folder(site, tmp_path):
    site.converge()
    own = tmp_path / "images/arm64/team.tar"
    own.parent.mkdir(parents=True)
    own.write_bytes(b"layers")
    own.with_name("README").write_text("not an archive")
    plan = site.plan()
    assert (copied(plan.hosts["a1"]), copied(plan.hosts["s1"])) == (["team.tar"], [])
    site.converge()
    own.unlink()
    assert not [name for name in site.converge().rke2("a1")["images"] if "team" in name]


def test_a_new_cluster_takes_the_newest_release_in_the_folder_and_asks_no_channel(site, tmp_path):
    fill(tmp_path, OLD, "amd64", "arm64")
    del site.variables["rke2_version"]
    plan = site.plan()
    assert (plan.version, plan.ask_channel) == (NOW, None)


def test_an_empty_folder_is_refused(tmp_path):
    assert "holds no release" in Site(rke2_version="", rke2_artifacts_dir=str(tmp_path)).refusal()


def test_a_host_with_no_default_route_is_pointed_out(site):
    site.seen["a1"]["machine"]["default_route"] = False
    assert [note for note in site.plan().notes if "default route" in note and note.startswith("a1")]


@pytest.mark.parametrize(
    ("version", "config", "charts", "kinds"),
    [
        (NOW, {"cni": ["cilium"]}, [], "core cilium"),
        (NOW, {"cni": ["cilium"], "ingress-controller": ["traefik"]}, [], "core cilium traefik"),
        (NOW, {"cni": ["multus", "calico"], "cloud-provider-name": "harvester"}, [], "core multus calico harvester"),
        (NOW, {"cni": ["none"]}, [], "core"),
        ("v1.36.3+rke2r1", {"cni": ["cilium"]}, [], "core cilium"),
        ("v1.36.3+rke2r1", {"cni": ["cilium"]}, ["rke2-ingress-nginx"], "core cilium ingress-nginx"),
    ],
)
def test_the_archives_are_those_of_the_network_plugin_and_the_ingress(version, config, charts, kinds):
    names = _artifacts.archive_names(config, _version.read(version), "arm64", charts)
    assert names == [f"rke2-images-{kind}.linux-arm64.tar.zst" for kind in kinds.split()]


def test_the_download_covers_every_architecture_and_names_a_host_that_cannot_tell_its_own(site):
    assert _air_gap.architectures(site.cluster(), Findings()) == ["amd64", "arm64"]
    site.unreachable.add("a1")
    _air_gap.architectures(site.cluster(), findings := Findings())
    assert [host for host, text in findings.refusals if "rke2_architectures" in text] == ["a1"]
    site.host_variables["a1"] = {"rke2_architectures": "arm64"}
    assert _air_gap.architectures(site.cluster(), findings := Findings()) == ["amd64", "arm64"]
    assert findings.refusals == []


def test_the_download_lists_the_images_and_charts_that_no_archive_holds(site):
    pod = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "a"}}
    pod["spec"] = {"containers": [{"name": "main", "image": "registry.example/app:1"}]}
    chart = {"apiVersion": "helm.cattle.io/v1", "kind": "HelmChart", "metadata": {"name": "b"}}
    chart["spec"] = {"repo": "https://charts.example", "chart": "db", "version": "2.0.0"}
    site.variables.update(rke2_api_vip="203.0.113.99", rke2_api_vip_image="registry.example/kube-vip:v1")
    site.variables["rke2_manifests"] = [{"name": "app", "content": pod}, {"name": "db", "content": chart}]
    needs = _air_gap.needs(site.cluster(), ADDONS)
    assert needs.images == {"registry.example/app:1", "registry.example/kube-vip:v1"}
    assert needs.charts == {"https://charts.example db 2.0.0"}
