import pytest
from lab_driver import STATE

HOSTS = ("server1", "agent1")
NEW = {"rke2_version": "v1.34.9+rke2r1"}


def packages(lab, name):
    return dict(line.split() for line in lab.sh(name, "rpm -qa --queryformat '%{NAME} %{VERSION}\\n'").splitlines())


@pytest.mark.parametrize("pattern", ["1.33/**/repomd.xml", "1.33/**/rke2-common-1.33.9*.rpm"])
def test_a_repository_that_was_tampered_with_installs_nothing(lab, pattern):
    (path,) = (STATE / "mirror/rpm/rke2/stable").glob(pattern)
    original = path.read_bytes()
    path.write_bytes(original + b"\n")
    try:
        assert "dnf cannot download rke2-server" in lab.site(ok=False)
    finally:
        path.write_bytes(original)
    assert "rke2-common" not in packages(lab, "server1")


def test_rke2_comes_from_its_packages(lab):
    lab.site()
    assert lab.ready_nodes() == set(HOSTS)
    assert packages(lab, "server1").items() >= {"rke2-server": "1.33.9~rke2r1", "rke2-common": "1.33.9~rke2r1"}.items()
    assert packages(lab, "agent1").keys() >= {"rke2-agent", "rke2-selinux"}
    assert not lab.host("agent1").file("/usr/local/bin/rke2").exists
    assert not lab.site().changed


def test_an_upgrade_restarts_each_node_once_though_the_package_would_too(lab):
    lab.site(variables=NEW)
    assert {node["status"]["nodeInfo"]["kubeletVersion"] for node in lab.nodes().values()} == {NEW["rke2_version"]}
    assert packages(lab, "agent1")["rke2-agent"] == "1.34.9~rke2r1"
    for name in HOSTS:
        assert lab.sh(name, f"journalctl -u rke2-{name[:-1]} --no-pager").count(f"Starting rke2-{name[:-1]}") == 2
    assert not lab.site(variables=NEW).changed


def test_a_patch_updates_the_system_and_leaves_rke2_even_where_its_repository_is_enabled(lab):
    repositories = {"updates": "updates", "rancher": "rke2/stable/1.35/centos/9/$basearch"}
    for name, path in repositories.items():
        text = f"[{name}]\nbaseurl=http://198.18.0.2/rpm/{path}\ngpgcheck=1\ngpgkey=http://198.18.0.2/rpm/public.key\n"
        lab.sh("agent1", f"cat > /etc/yum.repos.d/{name}.repo", text)
    lab.sh("server1", "cat > /etc/yum.repos.d/system.repo", "[system]\nbaseurl=http://198.18.0.2/rpm/system\n")
    before = lab.boot_ids(*HOSTS)
    assert "update 1 package: lab-base" in lab.play("patch", "--check", variables=NEW)
    lab.play("patch", variables=NEW)
    assert packages(lab, "agent1").items() >= {"lab-base": "2", "rke2-agent": "1.34.9~rke2r1"}.items()
    assert [name for name, boot in lab.boot_ids(*HOSTS).items() if boot != before[name]] == ["agent1"]
    assert not lab.play("patch", variables=NEW).changed


def test_a_reset_removes_the_packages_and_our_repositories(lab):
    lab.play("reset", "-e", "rke2_confirm=kubemesh", variables=NEW)
    for name in HOSTS:
        assert not [package for package in packages(lab, name) if package.startswith("rke2")]
        assert "kubemesh" not in lab.sh(name, "ls /etc/yum.repos.d")
