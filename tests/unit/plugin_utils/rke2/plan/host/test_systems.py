"""The RHEL family and SUSE, SELinux, and the CIS profile."""

import configparser

import pytest
from planning import NEW, NOW, Site, due

from ansible_collections.kubemesh.cluster.plugins.module_utils._base import _errors, _paths
from ansible_collections.kubemesh.cluster.plugins.module_utils._host import _rpm

ENFORCING = {"selinux_enforcing": True}
SYSTEMS = {
    "rocky 9.5": ("rhel centos fedora", "dnf"),
    "rhel 8.10": ("fedora", "dnf"),
    "almalinux 10.0": ("rhel centos fedora", "dnf"),
    "sles 15.6": ("suse", "zypper"),
    "sles 16.0": ("suse", "zypper"),
    "opensuse-leap 15.6": ("suse opensuse", "zypper"),
    "ubuntu 24.04": ("debian", "dnf"),
}


def on(system, agents=0, machine=None, **variables):
    site = Site(1, agents, **variables)
    (name, version), (like, manager) = system.split(), SYSTEMS[system]
    for seen in site.seen.values():
        seen["machine"].update(os={"id": name, "like": like, "version": version}, package_manager=manager)
        seen["machine"].update(machine or {})
    return site


def repositories(steps):
    parsed = configparser.ConfigParser()
    parsed.read_string(steps.packages["repositories"])
    return [dict(parsed[name]) for name in parsed.sections()]


@pytest.mark.parametrize(
    ("system", "tree", "package"),
    [
        ("rocky 9.5", "centos/9", "rke2-server-1.34.3~rke2r1"),
        ("rhel 8.10", "centos/8", "rke2-server-1.34.3~rke2r1"),
        ("almalinux 10.0", "centos/10", "rke2-server-1.34.3~rke2r1"),
        ("sles 16.0", "slemicro", "rke2-server=1.34.3~rke2r1"),
    ],
)
def test_rpms_come_signed_from_repositories_that_no_system_update_uses(system, tree, package):
    steps = on(system, machine={"machine": "aarch64"}, rke2_rpm_url="https://mirror.example/").plan().hosts["s1"]
    assert (steps.release, steps.packages["turn"]) == (None, [package])
    found, base = repositories(steps), "https://mirror.example/rke2/stable"
    assert [entry["baseurl"] for entry in found] == [f"{base}/common/{tree}/noarch", f"{base}/1.34/{tree}/aarch64"]
    assert {(entry["enabled"], entry["gpgcheck"]) for entry in found} == {("0", "1")}


@pytest.mark.parametrize("system", ["sles 15.6", "opensuse-leap 15.6", "ubuntu 24.04"])
def test_other_systems_get_the_tarball(system):
    steps = on(system).plan().hosts["s1"]
    assert (bool(steps.release), steps.packages) == (True, None)


def test_a_host_keeps_its_method():
    site = on("rocky 9.5", rke2_install_method="tarball").converge()
    site.variables.update(rke2_install_method="auto", rke2_version=NEW)
    assert site.plan().hosts["s1"].packages is None
    site.variables["rke2_install_method"] = "rpm"
    assert "came by the tarball method" in site.refusal()


def test_rpms_on_a_host_that_cannot_take_them_are_refused():
    assert "neither dnf nor zypper. Set rke2_install_method to tarball" in Site(rke2_install_method="rpm").refusal()


def test_an_rpm_upgrade_installs_nothing_ahead_of_a_node_s_turn():
    site = on("rocky 9.5", agents=1).converge()
    assert not site.plan().has_work
    site.variables["rke2_version"] = NEW
    assert site.order() == [("restart", "s1"), ("restart", "a1")]
    steps = site.plan().hosts["a1"]
    assert (steps.packages["first"], steps.packages["turn"]) == ([], ["rke2-agent-1.35.7~rke2r1"])
    assert "/1.35/" in repositories(steps)[1]["baseurl"]


def test_upstream_s_enabled_repository_is_pointed_out():
    notes = on("rocky 9.5", machine={"upstream_repository": True}).converge().plan().notes
    assert "a system update would upgrade RKE2" in "".join(notes)


class TestPackageManager:
    @pytest.fixture
    def calls(self, tmp_path, monkeypatch):
        """Stand-ins that log their arguments and the variable that mutes a scriptlet's systemctl."""
        for name in ("dnf", "zypper", "systemctl"):
            script = f'#!/bin/sh\necho "${{SYSTEMD_OFFLINE:-0}} {name} $*" >> {tmp_path}/log\n'
            (tmp_path / name).write_text(script + '[ -z "$FAIL" ] || { echo "$FAIL" >&2; exit 1; }\n')
            (tmp_path / name).chmod(0o755)
        monkeypatch.setenv("PATH", str(tmp_path))
        return lambda: (tmp_path / "log").read_text().splitlines()

    @pytest.mark.parametrize("manager", ["dnf", "zypper"])
    def test_a_scriptlet_cannot_restart_the_service(self, calls, manager):
        _rpm.install(manager, ["rke2-agent"], False, {}, 10)
        install, reload = calls()
        assert install.startswith(f"1 {manager} ")
        assert reload == "0 systemctl daemon-reload"

    @pytest.mark.parametrize(("manager", "flag"), [("dnf", "--downloadonly"), ("zypper", "--download-only")])
    def test_preparing_only_downloads(self, calls, manager, flag):
        _rpm.install(manager, ["rke2-agent"], True, {}, 10)
        assert [flag in call.split() for call in calls()] == [True]

    def test_a_failure_has_the_cause_and_no_password(self, calls, monkeypatch):
        monkeypatch.setenv("FAIL", "no route through http://user:MARKER@proxy.example")
        with pytest.raises(_errors.KubemeshError, match=r"rke2_rpm_url.*no route through") as error:
            _rpm.install("dnf", ["rke2-agent"], False, {}, 10)
        assert "MARKER" not in str(error.value)


class TestEnforcingSelinux:
    """Fault 20."""

    @pytest.mark.parametrize("system", ["rocky 9.5", "sles 15.6"])
    def test_the_policy_is_installed_before_anything_else(self, system):
        steps = on(system, machine=ENFORCING).plan().hosts["s1"]
        assert (steps.preparation[0], steps.packages["first"]) == ("packages", ["rke2-selinux"])

    def test_a_tarball_s_containerd_is_told_to_label(self):
        site = on("sles 15.6", machine=ENFORCING | {"selinux_policy": True})
        steps = site.plan().hosts["s1"]
        assert (steps.config["selinux"], steps.packages) == (True, None)
        assert not site.converge().plan().has_work

    def test_a_policy_that_cannot_be_installed_is_refused(self, tmp_path):
        for site in (
            on("sles 15.6", machine=ENFORCING | {"transactional": True}),
            on("ubuntu 24.04", machine=ENFORCING | {"package_manager": None}),
            on("rocky 9.5", machine=ENFORCING, rke2_artifacts_dir=str(tmp_path)),
        ):
            assert "s1: SELinux is enforcing, and RKE2's policy is missing" in site.refusal()

    def test_a_data_dir_that_the_policy_does_not_label_is_refused(self):
        site = on("rocky 9.5", machine=ENFORCING, rke2_config={"data-dir": "/srv/rke2"})
        assert "semanage fcontext --add --equal /var/lib/rancher/rke2 /srv/rke2" in site.refusal()
        site.seen["s1"]["machine"]["selinux_aliases"] = ["/srv/rke2"]
        assert site.refusal() == ""

    def test_nothing_of_ours_can_turn_it_off(self, request):
        sources = [
            path for top in ("roles", "plugins") for path in (request.config.rootpath / top).rglob("*.[py][ym]*")
        ]
        assert len(sources) > 100
        words = (b"setenforce", b"posix.selinux", b"/etc/selinux/config", b"permissive")
        assert [path for path in sources if any(word in path.read_bytes() for word in words)] == []


def test_fapolicyd_passes_the_data_folder_and_the_tarball_s_programs_until_its_rules_are_in_force():
    machine = {"units": ["fapolicyd"], "prefix": "/opt/rke2"}
    site = on("rocky 9.5", machine=machine, rke2_install_method="tarball", rke2_config={"data-dir": "/srv/rke2"})
    rules = site.plan().hosts["s1"].system["fapolicyd"]
    assert {"dir=/srv/rke2/", "dir=/opt/cni/", "dir=/run/k3s/", "path=/opt/rke2/bin/rke2"} <= set(rules.split())
    site.seen["s1"]["machine"]["files"] = {_paths.FAPOLICYD: rules}
    assert site.plan().hosts["s1"].system
    site.seen["s1"]["machine"]["fapolicyd_rules"] = rules.splitlines()
    assert not site.plan().hosts["s1"].system


def test_network_manager_is_kept_off_cilium_s_links_and_the_user_s_own_list_stands():
    site = on("rocky 9.5", machine={"units": ["NetworkManager", "nm-cloud-setup.timer"]})
    system = site.plan().hosts["s1"].system
    assert "interface-name:cilium_*;interface-name:lxc*" in system["network_manager"]
    assert "unmanaged-devices" not in system["network_manager"]
    assert system["disable_units"] == ["nm-cloud-setup.timer"]


def test_wicked_is_kept_from_turning_forwarding_off():
    steps = on("sles 15.6", machine={"units": ["wicked"]}).plan().hosts["s1"]
    assert steps.kernel["sysctls"]["net.ipv4.conf.all.forwarding"] == 1


def test_a_host_with_no_writable_prefix_is_refused():
    assert "/usr/local is read-only" in on("sles 15.6", machine={"prefix_writable": False}).refusal()


def test_the_cis_profile_brings_its_sysctls_everywhere_and_the_etcd_account_on_servers():
    site = Site(1, 1, rke2_version=NOW).converge()
    site.variables["rke2_config"] = {"profile": "cis"}
    wanted = {"vm.overcommit_memory": 1, "vm.panic_on_oom": 0, "kernel.panic": 10, "kernel.panic_on_oops": 1}
    hosts = site.plan().hosts
    assert hosts["s1"].kernel["sysctls"] == hosts["a1"].kernel["sysctls"] == wanted
    assert (due(hosts["s1"].system), hosts["a1"].system) == ({"etcd_account": True}, None)
