"""From a host's files, through the real observation, to its plan."""

import os

import pytest
from gpu_hosts import CONTAINERD, GB10, GH200, GT_710, GTX_1080, H100, KERNEL, RTX_3060, Host, row, settings

from ansible_collections.kubemesh.cluster.plugins.module_utils._gpu._host import NOUVEAU_FILE, observe
from ansible_collections.kubemesh.cluster.plugins.modules import nvidia_gpu_host
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._gpu._host import (
    HostPlan,
    host_problem,
    plan_host,
    unused_gpus,
)

NVIDIA = "https://developer.download.nvidia.com/compute/cuda/repos"
MISMATCH = "Failed to initialize NVML: Driver/library version mismatch\n"


@pytest.fixture
def make(tmp_path_factory, monkeypatch):
    return lambda *args, **kwargs: Host(tmp_path_factory.mktemp("host"), monkeypatch, *args, **kwargs)


def plan(running=False, **overrides):
    return plan_host(settings(**overrides), observe(True), running=running)


def names(planned):
    return [name for batch in planned.batches for name in batch]


def user_space(branch):
    libraries = (f"libnvidia-{part}-{branch}-server" for part in ("decode", "encode", "extra", "gl"))
    return [f"nvidia-utils-{branch}-server", *libraries]


def refusal(**overrides):
    planned = plan(**overrides)
    assert not planned.tasks
    (text,) = planned.refusals
    return text


def test_a_gtx_1080_and_a_gb10_get_their_own_driver_from_the_same_variables(make):
    """Fault 31."""
    make().card(GTX_1080)
    assert ["nvidia-headless-580-server", *user_space(580)] in plan().batches
    make(machine="aarch64").card(GB10, "000f:01:00.0")
    assert ["nvidia-headless-595-server-open", *user_space(595)] in plan().batches
    assert plan().repositories[0].url.endswith("/stable/deb/arm64")


@pytest.mark.parametrize(
    ("system", "machine", "device", "url", "key", "stream", "wanted"),
    [
        ("debian12", "x86_64", GTX_1080, "debian12/x86_64", "3bf863cc", [], "nvidia-kernel-dkms"),
        ("debian13", "aarch64", GB10, "debian13/sbsa", "8793F200", [], "nvidia-kernel-open-dkms"),
        ("rocky9", "x86_64", GTX_1080, "rhel9/x86_64", "D42D0685", ["580-dkms"], "kmod-nvidia-latest-dkms-580.*"),
        ("rocky9", "aarch64", GH200, "rhel9/sbsa", "D42D0685", ["595-open"], "kmod-nvidia-open-dkms-595.*"),
        ("rhel10", "x86_64", H100, "rhel10/x86_64", "CDF6BA43", [], "kmod-nvidia-open-dkms-595.*"),
    ],
)
def test_driver_comes_from_the_repository_of_the_hosts_system(make, system, machine, device, url, key, stream, wanted):
    make(system, machine).card(device)
    planned = plan()
    assert (planned.repositories[0].url, planned.repositories[0].key_url) == (
        f"{NVIDIA}/{url}",
        f"{NVIDIA}/{url}/{key}.pub",
    )
    assert planned.streams == [f"nvidia-driver:{name}" for name in stream]
    assert wanted in planned.batches[1]
    assert planned.tasks == ["apt" if system.startswith("debian") else "dnf", "nouveau", "activate", "services"]
    assert (planned.hold, planned.load, planned.reboot, planned.restart) == (True, True, "", "")


@pytest.mark.parametrize("name", ["amd64-dbg", "extra-virtual", f"unsigned-{KERNEL}", "amd64-signed-template"])
def test_a_kernel_package_that_is_no_series_gets_no_headers(make, name):
    make().card(GTX_1080).debs("linux-image-generic-hwe-24.04 ii", f"linux-image-{name} ii")
    assert plan().batches[0] == [f"linux-headers-{KERNEL}", "linux-headers-generic-hwe-24.04"]


@pytest.mark.parametrize(("system", "command"), [("debian12", "`openssl req "), ("debian13", "`dkms generate_mok`")])
def test_the_refusal_under_secure_boot_has_a_command_that_the_system_knows(make, system, command):
    make(system).card(H100).secure_boot()
    assert command in refusal()


def test_headers_and_the_branch_pin_are_installed_before_the_driver(make):
    make("debian12").card(GTX_1080).debs("linux-image-cloud-amd64 ii", f"linux-image-{KERNEL} ii")
    assert plan().batches[0] == [f"linux-headers-{KERNEL}", "linux-headers-cloud-amd64", "nvidia-driver-pinning-580"]


@pytest.mark.parametrize(
    ("kernel", "package"),
    [
        ("5.14.0-570.el9.x86_64", "kernel-devel-5.14.0-570.el9.x86_64"),
        ("5.14.0-570.el9.aarch64+64k", "kernel-64k-devel-5.14.0-570.el9.aarch64"),
        ("6.12.0-1.el9uek.x86_64", "kernel-uek-devel-6.12.0-1.el9uek.x86_64"),
    ],
)
def test_rhel_headers_match_the_running_kernel(make, kernel, package):
    make("rocky9", kernel=kernel).card(H100)
    assert plan().batches[0] == [package]


def test_epel_is_added_only_where_it_is_missing(make):
    host = make("rocky9").card(H100)
    assert "kubemesh-epel" in [repository.name for repository in plan().repositories]
    host.write("etc/yum.repos.d/epel.repo", "[epel]\nmetalink=https://mirror.example/?repo=epel-9\nenabled=1\n")
    assert "kubemesh-epel" not in [repository.name for repository in plan().repositories]


@pytest.mark.parametrize(
    ("path", "text", "key"),
    [
        ("sources.list", "deb http://mirror.example/debian/ trixie main non-free-firmware # non-free", ""),
        (
            "sources.list.d/debian.sources",
            "Types: deb deb-src\nURIs: http://mirror.example/debian\nSuites: trixie trixie-updates\n"
            "Components: main non-free-firmware\nSigned-By: /usr/share/keyrings/debian-archive-keyring.gpg\n",
            "/usr/share/keyrings/debian-archive-keyring.gpg",
        ),
    ],
)
def test_pascal_on_debian_13_uses_the_hosts_own_mirror(make, path, text, key):
    host = make("debian13").card(GTX_1080)
    host.write("etc/apt/sources.list.d/a.list", "deb [signed-by=/etc/other.gpg] https://other.example trixie main")
    host.write(f"etc/apt/{path}", text)
    planned = plan()
    added = planned.repositories[0]
    assert (added.url, added.suite, added.key_file) == ("http://mirror.example/debian", "trixie", key)
    assert added.components == ("contrib", "non-free")
    assert "nvidia-kernel-dkms=550.*" in names(planned)


def test_repository_that_the_host_already_has_is_not_listed_under_a_second_key(make):
    host = make().card(GTX_1080).working()
    source = "deb [signed-by=/k.gpg] https://nvidia.github.io/libnvidia-container/stable/deb/$(ARCH) /"
    host.write("etc/apt/sources.list.d/nvidia.list", f"#{source}")
    assert len(plan().repositories) == 1
    host.write("etc/apt/sources.list.d/nvidia.list", source)
    assert plan().repositories == []


def test_password_in_a_hosts_source_is_not_observed(make):
    make().card(GTX_1080).write("etc/apt/sources.list", "deb https://me:hunter2@mirror.example/ubuntu noble main")
    assert "mirror.example" in str(observe(True))
    assert "hunter2" not in str(observe(True))


def test_mirrors_replace_every_default_url(make):
    make("rocky9").card(H100)
    planned = plan(driver_repo_url="http://m/cuda/", toolkit_repo_url="http://m/ctk", epel_url="http://m/epel")
    assert len(planned.repositories) == 3
    assert all(url.startswith("http://m/") for item in planned.repositories for url in (item.url, item.key_url))


def test_old_and_new_gpu_in_one_host_share_the_proprietary_legacy_driver(make):
    make().card(GTX_1080).card(RTX_3060, "0000:02:00.0")
    assert "nvidia-headless-580-server" in names(plan())


@pytest.mark.parametrize(
    ("system", "devices", "overrides", "said"),
    [
        ("ubuntu", [], {}, "no NVIDIA GPU is on its PCI bus"),
        ("ubuntu", [GT_710], {}, "no maintained driver"),
        ("ubuntu", [GTX_1080, GB10], {}, "can load one flavour"),
        ("ubuntu", [GTX_1080], {"driver_branch": "595"}, "580 is the last that supports the Pascal GPU"),
        ("ubuntu", [GTX_1080], {"driver_flavour": "open"}, "do not support the Pascal GPU"),
        ("ubuntu", [GB10], {"driver_branch": "570"}, "580 is the first"),
        ("ubuntu", [GB10], {"driver_flavour": "proprietary"}, "do not support the Blackwell GPU"),
        ("ubuntu", [GH200], {"driver_flavour": "proprietary"}, "do not support the Hopper GPU"),
        ("ubuntu", [H100], {"install_driver": False}, "nvidia_gpu_install_driver is false"),
        ("ubuntu", [H100], {"install_toolkit": False}, "nvidia_gpu_install_toolkit is false"),
        ("debian13", [H100], {"driver_branch": "580"}, "590 and later only"),
        ("suse", [H100], {}, '"sles 15.6"'),
    ],
)
def test_refusal_names_the_cause(make, system, devices, overrides, said):
    host = make(system)
    for slot, device in enumerate(devices):
        host.card(device, f"0000:0{slot}:00.0")
    assert said in refusal(**overrides)


def test_gpu_newer_than_the_table_gets_the_current_open_driver(make):
    make().card("0x4000")
    assert "nvidia-headless-595-server-open" in names(plan())


def test_own_package_list_replaces_the_choice(make):
    make("debian13").card(GT_710)
    planned = plan(driver_packages=["nvidia-tesla-470-driver"])
    assert planned.batches[1] == ["nvidia-tesla-470-driver"]
    assert [repository.name for repository in planned.repositories] == ["kubemesh-nvidia-toolkit"]


def test_secure_boot_is_refused_until_the_dkms_key_is_enrolled(make):
    host = make("debian13").card(H100).secure_boot()
    assert "mokutil --import" in refusal()
    host.write("var/lib/dkms/mok.pub")
    host.says("mokutil", "/var/lib/dkms/mok.pub is already in the enrollment request\n", 1)
    assert "Secure Boot" in refusal()
    host.says("mokutil", "/var/lib/dkms/mok.pub is already enrolled\n", 1)
    assert not plan().refusals


def test_secure_boot_on_ubuntu_takes_the_signed_modules_and_holds_nothing(make):
    make().card(H100).secure_boot().debs("linux-image-virtual ii")
    planned = plan()
    assert planned.batches[0] == [
        f"linux-modules-nvidia-595-server-open-{KERNEL}",
        "linux-modules-nvidia-595-server-open-generic",
        "nvidia-headless-no-dkms-595-server-open",
        *user_space(595),
    ]
    assert not planned.hold


def test_finished_host_has_nothing_to_do(make):
    make().card(GTX_1080).working().toolkit("1.17.8").debs("nvidia-utils-580 hi", "nvidia-container-toolkit ii")
    assert plan(running=True) == HostPlan()
    assert host_problem(settings(), observe(True)) == ""


def test_working_driver_is_left_alone_even_if_another_is_asked_for(make):
    make().card(RTX_3060).working().toolkit()
    planned = plan(driver_branch="595")
    assert planned.tasks == []
    assert "left alone" in planned.notes[0]


def test_dgx_os_keeps_its_own_packages(make):
    host = make(machine="aarch64").card(GB10)
    host.write("etc/dgx-release")
    assert "DGX OS" in refusal()
    host.working().toolkit("1.17.8").debs("nvidia-driver-580-open ii")
    assert plan(running=True, toolkit_version="1.20.0") == HostPlan()


def test_exact_toolkit_version_moves_all_four_packages_with_no_restart(make):
    make().card(GTX_1080).working().toolkit("1.17.8")
    planned = plan(running=True, toolkit_version="1.19.1")
    assert [name.partition("=")[2] for name in names(planned)] == ["1.19.1-1"] * 4
    assert not planned.restart


def test_nouveau_needs_a_reboot_and_an_interrupted_blacklist_is_finished(make):
    host = make().card(GTX_1080, driver="nouveau").toolkit()
    host.says("update-initramfs", "")
    image = host.write(f"boot/initrd.img-{KERNEL}")
    assert (plan().reboot, plan().load, plan().initramfs[0]) == ("nouveau holds the GPU", False, "update-initramfs")

    host.module()
    host.says("nvidia-smi", "", 9)
    blacklist = host.write(NOUVEAU_FILE)
    os.utime(image, (0, 0))
    assert plan().tasks == ["nouveau"]

    os.utime(image, (blacklist.stat().st_mtime + 1,) * 2)
    assert (plan().tasks, plan().reboot) == ([], "nouveau holds the GPU")


def test_new_kernel_gets_headers_and_a_rebuild(make):
    host = make().card(GTX_1080).toolkit().debs("nvidia-dkms-580-server hi")
    host.says("nvidia-smi", "", 9)
    planned = plan()
    assert (planned.batches, planned.build, planned.load) == ([[f"linux-headers-{KERNEL}"]], True, True)


def test_installation_that_stopped_before_the_module_is_finished(make):
    host = make().card(GTX_1080).toolkit()
    host.says("nvidia-smi", "", 9)
    assert (plan().tasks, "no module for the running kernel" in plan().notes[0]) == ([], True), "not from packages"
    host.debs("nvidia-utils-580-server ii", "nvidia-dkms-580-server iF")
    assert "nvidia-headless-580-server" in names(plan())


def test_lost_gpu_does_not_block_the_other_hosts(make):
    host = make().card(GTX_1080).working().toolkit()
    host.says("nvidia-smi", "GPU is lost.", 15)
    planned = plan(running=True)
    assert (planned.refusals, planned.tasks, planned.reboot) == ([], [], "")
    assert "GPU is lost" in host_problem(settings(), observe(True))


def test_a_foreign_template_is_left_alone_with_a_warning(make):
    """Fault 28."""
    host = make().card(GTX_1080).working().toolkit(handler=False)
    host.write(f"{CONTAINERD}/config-v3.toml.tmpl", "version = 3\n")
    planned = plan(running=True)
    assert "config-v3.toml.tmpl is your own file and is left alone" in planned.notes[0]
    assert (planned.tasks, planned.restart) == ([], ""), "no restart could bring the handler"
    assert "config-v3.toml.tmpl" in host_problem(settings(), observe(True))

    host.write(f"{CONTAINERD}/config-v3.toml.tmpl", '{{ template "base" . }}\n')
    assert plan(running=True).restart
    assert "left alone" in plan(running=True).notes[0]


def test_a_toolkit_that_came_after_rke2_needs_a_restart(make):
    """Fault 29."""
    host = make().card(GTX_1080).working()
    assert (plan(running=False).restart, plan(running=True).restart) == ("", "containerd has no nvidia handler yet")
    host.toolkit(handler=False)
    assert (plan(running=True).tasks, plan(running=True).restart) == ([], "containerd has no nvidia handler yet")


def test_libraries_upgraded_under_the_module_need_a_reboot_and_are_held(make, run_module):
    """Fault 32."""
    host = make().card(GTX_1080).working().toolkit()
    host.says("nvidia-smi", MISMATCH, 18)
    host.debs(
        *("libnvidia-compute-580 ii", "libcuda1 ii", "nvidia-utils-580 hi", "nvidia-utils-535 rc"),
        *("libnvidia-container1 ii", "linux-image-nvidia ii", "bash ii"),
    )
    planned = plan(running=True)
    assert "changed under the loaded module" in planned.reboot
    assert (planned.tasks, planned.hold, planned.manager) == (["activate"], True, "apt")
    assert plan(hold_driver=False).tasks == []

    seen = run_module(nvidia_gpu_host, {})["gpu"]
    assert seen["facts"]["state"] == "reboot_needed"
    assert seen["driver_packages"] == {"libcuda1": False, "libnvidia-compute-580": False, "nvidia-utils-580": True}


def test_rpm_packages_are_locked_once(make, run_module):
    host = make("rocky9").card(H100).working().toolkit()
    host.says("rpm", "kmod-nvidia-open-dkms\nnvidia-driver-cuda\nnvidia-gpu-firmware\n")
    host.write("etc/dnf/plugins/versionlock.list", "# Added\nnvidia-driver-cuda-3:595.91.07-1.el9.*\n")
    assert plan().batches == [["python3-dnf-plugin-versionlock"]]
    assert plan().manager == "dnf"
    held = run_module(nvidia_gpu_host, {})["gpu"]["driver_packages"]
    assert held == {"kmod-nvidia-open-dkms": False, "nvidia-driver-cuda": True}


def test_module_that_will_not_build_or_load_fails_with_the_cause(make, run_module):
    host = make().card(H100).secure_boot()
    host.says("dkms", "nothing to do")
    assert "make.log" in run_module(nvidia_gpu_host, {"build": True})["msg"]
    host.says("modprobe", "Key was rejected by service", 1)
    message = run_module(nvidia_gpu_host, {"load": True})["msg"]
    assert "Key was rejected by service" in message
    assert "mokutil --import" in message


def test_loaded_and_built_module_is_no_change(make, run_module):
    make().card(GTX_1080).working()
    assert run_module(nvidia_gpu_host, {"build": True, "load": True})["changed"] is False


def test_gpu_outside_the_group_gets_a_note_and_no_program_runs(make):
    host = make()
    assert unused_gpus(settings(), observe(False)) == ""
    host.card(GTX_1080).loaded()
    host.script("nvidia-smi", f"touch {host.root}/ran")
    assert "has an NVIDIA GPU but is not in gpu_nodes" in unused_gpus(settings(), observe(False))
    assert not (host.root / "ran").exists()


def test_mig_layout_that_the_plugin_would_reject_is_refused(make):
    listing = "GPU 0: H100 (UUID: GPU-1)\n  MIG 3g.40gb Device 0: (UUID: MIG-1)\n  MIG 1g.10gb Device 1: (UUID: MIG-2)"
    host = make().card(H100).working(row(mig="Enabled"), listing=listing).toolkit()
    assert "is in MIG mode" in refusal()
    assert "one profile" in refusal(mig_strategy="single")
    assert not plan(mig_strategy="mixed").refusals
    host.working(row(mig="Enabled"), listing="GPU 0: H100 (UUID: GPU-1)")
    assert "has no MIG device" in refusal(mig_strategy="mixed")
